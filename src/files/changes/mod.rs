//! Which paths may have changed since the last time that this was asked.
//!
//! The answer holds every change that was made before the question. So a system's events are used only
//! where they are queued before the write returns.

#[cfg(unix)]
mod git_monitor;
#[cfg(target_os = "linux")]
mod inotify;
#[cfg(target_os = "macos")]
mod kqueue;
mod sweeper;
#[cfg(windows)]
mod windows;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub(crate) use self::sweeper::Extent;
use self::sweeper::{Sweeper, Watcher};
use super::git::Repository;

/// The variable for a file system that loses events, and is not known for it.
const NO_WATCHER: &str = "AFTERCHECK_NO_WATCHER";

/// A sweep may be reused for so many times as long as it took. In a small tree that is next to never.
const REUSE_OF_A_SWEEP: u32 = 3;

pub(super) struct Changes {
    source: Source,
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only inotify is ever replaced")
    )]
    repository: Option<Repository>,
    /// Until when the last sweep of all folders may be taken for current.
    sweep_expires: Option<Instant>,
}

enum Source {
    /// It names each path itself.
    #[cfg(target_os = "linux")]
    Inotify(inotify::Inotify),
    Sweeper(Sweeper),
}

impl Changes {
    pub(super) fn new(root: &Path, repository: Option<&Repository>) -> Self {
        if std::env::var_os(NO_WATCHER).is_some_and(|it| !it.is_empty()) {
            return Self::by_sweeping(None);
        }
        let source = Source::best_for(root, repository);
        Self { source, repository: repository.cloned(), sweep_expires: None }
    }

    /// Without the system's watcher. Git's monitor is used if `repository` has one.
    pub(super) fn by_sweeping(repository: Option<&Repository>) -> Self {
        let source = Source::sweeper(None, repository);
        Self { source, repository: repository.cloned(), sweep_expires: None }
    }

    /// Watches at least the first entries of one folder, and none below it.
    pub(super) fn watch(&mut self, folder: &Path, max_entries: usize) {
        match &mut self.source {
            #[cfg(target_os = "linux")]
            Source::Inotify(inotify) => inotify.watch(folder),
            Source::Sweeper(sweeper) => sweeper.watch(folder, max_entries),
        }
    }

    /// `None` if anything may have changed, and all folders must be watched anew.
    pub(super) fn take(&mut self, extent: Extent<'_>) -> Option<BTreeSet<PathBuf>> {
        self.sweep_expires = None;
        match &mut self.source {
            #[cfg(target_os = "linux")]
            Source::Inotify(inotify) => {
                let paths = inotify.drain();
                if inotify.has_blind_spot() {
                    *self = Self::by_sweeping(self.repository.as_ref());
                }
                paths
            }
            Source::Sweeper(sweeper) => {
                let (began, sweep) = (Instant::now(), sweeper.sweep(extent)?);
                self.sweep_expires =
                    sweep.is_of_all.then(|| Instant::now() + began.elapsed() * REUSE_OF_A_SWEEP);
                Some(sweep.changed)
            }
        }
    }

    /// Whether the last answer took so long, and is so recent, that asking again is not worth its time.
    pub(super) fn has_a_fresh_sweep(&self) -> bool {
        self.sweep_expires.is_some_and(|at| Instant::now() < at)
    }
}

impl Source {
    fn best_for(root: &Path, repository: Option<&Repository>) -> Self {
        #[cfg(target_os = "linux")]
        return inotify::Inotify::new(root)
            .map_or_else(|| Self::sweeper(None, repository), Self::Inotify);
        #[cfg(target_os = "macos")]
        return Self::sweeper(kqueue::Kqueue::watcher(root), repository);
        #[cfg(windows)]
        return Self::sweeper(windows::DirectoryChanges::watcher(root), repository);
        #[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
        return Self::sweeper(None, repository);
    }

    #[cfg_attr(not(unix), expect(unused_variables, reason = "git's monitor has a Unix socket"))]
    fn sweeper(of_the_system: Option<Box<dyn Watcher>>, repository: Option<&Repository>) -> Self {
        let watchers = of_the_system.into_iter();
        #[cfg(unix)]
        let watchers = watchers.chain(repository.and_then(git_monitor::GitMonitor::watcher));
        Self::Sweeper(Sweeper::new(watchers.collect()))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    impl Changes {
        pub(in crate::files) fn has_swept_all(&self) -> bool {
            self.sweep_expires.is_some()
        }
    }

    /// It needs no shell, so that it runs wherever there is a watcher to be tested.
    #[test]
    fn the_systems_watcher_has_each_change_at_once() {
        let scratch = tempfile::tempdir().unwrap();
        let root = crate::disk::real_path(scratch.path());
        // Its files are past the length at which Windows spells a path differently.
        let (folder, spare) = (root.join("f".repeat(250)), root.join("spare"));
        fs::create_dir(&folder).unwrap();
        let mut changes = Changes::new(&root, None);
        for it in [&root, &folder] {
            changes.watch(it, usize::MAX);
        }
        for round in 0..200 {
            let file = folder.join(format!("{round}.x"));
            let steps: [&dyn Fn() -> std::io::Result<()>; 5] = [
                &|| fs::write(&file, "new"),
                &|| fs::write(&file, "written in place"),
                &|| fs::write(&spare, "replaced").and_then(|()| fs::rename(&spare, &file)),
                &|| fs::write(&file, "written again"),
                &|| fs::remove_file(&file),
            ];
            for (number, step) in steps.into_iter().enumerate() {
                step().unwrap();
                let paths = changes.take(Extent::All).unwrap();
                assert!(paths.contains(&file), "round {round}, step {number}");
                // Where a folder has no time of birth, it is named too, and is then no longer watched.
                if paths.contains(&folder) {
                    changes.watch(&folder, usize::MAX);
                }
                assert!(!changes.has_swept_all());
            }
        }
    }
}
