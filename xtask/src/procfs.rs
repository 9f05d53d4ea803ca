//! What Linux knows of a process.

use std::fs;
use std::path::Path;
use std::time::Duration;

/// The live processes with this folder in their environment or as their working directory, and
/// their command lines.
pub fn started_in(folder: &Path) -> Vec<(u32, String)> {
    let process = |entry: fs::DirEntry| {
        let read = |name| {
            Some(
                String::from_utf8_lossy(&fs::read(entry.path().join(name)).ok()?)
                    .replace('\0', " "),
            )
        };
        let is_ours = read("environ")?.contains(folder.to_str()?)
            || fs::read_link(entry.path().join("cwd")).is_ok_and(|it| it.starts_with(folder));
        Some((entry.file_name().to_str()?.parse().ok()?, read("cmdline")?)).filter(|_| is_ours)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(process).collect()
}

pub fn resident_kilobytes(id: u32) -> Option<u32> {
    field(&fs::read_to_string(format!("/proc/{id}/status")).ok()?, "VmRSS:")
}

pub fn open_handles(id: u32) -> Option<u32> {
    fs::read_dir(format!("/proc/{id}/fd")).ok()?.count().try_into().ok()
}

/// How often its threads have been put on a processor.
pub fn wake_ups(id: u32) -> u32 {
    let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let statuses =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
    statuses
        .flat_map(|it| {
            ["voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"].map(|name| field(&it, name))
        })
        .flatten()
        .sum()
}

/// What the processes of a folder have used, with their children that have ended.
pub fn processor_time(folder: &Path) -> Duration {
    let ticks = |(id, _): (u32, String)| {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let times = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4);
        Some(times.flat_map(str::parse::<u64>).sum::<u64>())
    };
    Duration::from_millis(10 * started_in(folder).into_iter().filter_map(ticks).sum::<u64>())
}

/// Waits, for at most a minute, until the processes of a folder have all but stopped computing.
pub fn wait_for_rest(folder: &Path) {
    let mut last = None;
    for _ in 0..120 {
        let now = processor_time(folder);
        if last.replace(now).is_some_and(|last| last.abs_diff(now) < Duration::from_millis(30)) {
            return;
        }
        std::thread::sleep(Duration::from_millis(500));
    }
}

fn field(status: &str, name: &str) -> Option<u32> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
