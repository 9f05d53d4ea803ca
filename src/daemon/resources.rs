//! Fits the process's memory and limits to a daemon's work.

/// glibc gives each thread a heap of its own, which stays as large as it ever was. The daemon's work moves
/// between the threads of a pool, so each of those heaps would grow to hold all of it.
pub(super) fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the servers would inherit `MALLOC_ARENA_MAX`")]
    let _ = unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

/// macOS watches a file only while it is open, and by default allows a process 256.
pub(super) fn allow_more_open_files() {
    #[cfg(target_os = "macos")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.map(|it| it.max(1 << 17).min(maximum.unwrap_or(u64::MAX)));
        // If this fails, fewer projects are small enough to be watched.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
