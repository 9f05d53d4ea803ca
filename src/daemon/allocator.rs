//! Keeps the daemon's memory near what it uses.

/// glibc gives each thread a heap of its own, which stays as large as it ever was. The daemon's work moves
/// between the threads of a pool, so each of those heaps would grow to hold all of it.
pub(super) fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the servers would inherit `MALLOC_ARENA_MAX`")]
    let _ = unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}
