//! How much memory the servers get where no setting says so.

use std::fs;

/// The limit of a container, under version 2 and version 1 of Linux's control groups.
const CONTAINER_LIMITS: [&str; 2] =
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

/// A third of the memory of the machine or container, in megabytes. `None` outside Linux.
pub(super) fn share_mb() -> Option<u64> {
    let limits = CONTAINER_LIMITS.map(|file| fs::read_to_string(file).unwrap_or_default());
    share_of(&fs::read_to_string("/proc/meminfo").ok()?, &limits)
}

fn share_of(meminfo: &str, limits: &[String]) -> Option<u64> {
    let total = meminfo.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    let kilobytes: u64 = total.trim().strip_suffix(" kB")?.parse().ok()?;
    let limits = limits.iter().filter_map(|bytes| bytes.trim().parse::<u64>().ok());
    Some(limits.fold(kilobytes >> 10, |least, bytes| least.min(bytes >> 20)) / 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_counts_for_no_more_than_its_limit() {
        let meminfo = "MemTotal:       25165824 kB\nMemFree:         1024 kB\n";
        for (limit, expected) in
            [("", 8192), ("max\n", 8192), ("9223372036854771712\n", 8192), ("6442450944\n", 2048)]
        {
            assert_eq!(share_of(meminfo, &[limit.to_owned()]), Some(expected), "{limit}");
        }
    }
}
