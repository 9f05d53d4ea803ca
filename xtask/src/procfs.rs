//! What Linux knows of a process.

use std::fs;
use std::path::Path;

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

fn field(status: &str, name: &str) -> Option<u32> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
