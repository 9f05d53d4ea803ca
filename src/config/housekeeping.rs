//! Keeps the state folder from growing for ever.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::private_file;

const EXPIRY: Duration = Duration::from_hours(14 * 24);
const BETWEEN_ROUNDS: Duration = Duration::from_hours(1);
/// The lock file in each build folder. Its modification time says when a checker last started
/// there.
const IN_USE: &str = "in-use";

/// A shared lock on a build folder, which keeps the folder from being removed.
pub(crate) struct BuildLock(#[expect(dead_code, reason = "held for its lock")] File);

impl BuildLock {
    pub(super) fn take(build_folder: &Path) -> Option<Self> {
        let file = private_file(&build_folder.join(IN_USE)).ok()?;
        file.try_lock_shared().ok()?;
        let _ = file.set_modified(SystemTime::now());
        Some(Self(file))
    }
}

pub(super) fn tidy_in_background(state: &Path, build_budget_mb: u64) {
    let (state, last_round) = (state.to_owned(), state.join("tidied"));
    if state.is_dir() && age(&last_round).is_none_or(|age| age > BETWEEN_ROUNDS) {
        let _ = private_file(&last_round).and_then(|it| it.set_modified(SystemTime::now()));
        let _ = std::thread::Builder::new()
            .spawn(move || tidy(&state, build_budget_mb.saturating_mul(1 << 20)));
    }
}

fn tidy(state: &Path, budget: u64) {
    let workspaces = entries(&state.join("workspaces"));
    let sessions: Vec<_> = workspaces.map(|folder| folder.join("sessions")).collect();
    for folder in
        ["run", "visits", "workspaces"].map(|name| state.join(name)).iter().chain(&sessions)
    {
        entries(folder).filter(|entry| is_expired(entry)).for_each(|entry| remove(&entry));
    }
    let mut builds: Vec<_> = entries(&state.join("build")).collect();
    builds.sort_by_cached_key(|build| age(&build.join(IN_USE)).unwrap_or(Duration::MAX));
    let (mut room, trash) = (budget, state.join("trash"));
    for build in builds {
        // A folder without a lock file holds only links, which a running server may need.
        let Ok(lock) = File::options().write(true).open(build.join(IN_USE)) else { continue };
        let size = size(&build);
        if (size > room || is_expired(&build)) && lock.try_lock().is_ok() {
            remove(&trash);
            // The folder is moved before it is emptied, so that no checker finds half a folder.
            let _ = fs::rename(&build, &trash);
        } else {
            room = room.saturating_sub(size);
        }
    }
    remove(&trash);
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn age(path: &Path) -> Option<Duration> {
    Some(fs::symlink_metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// A folder's entries count too, since writing to a file does not change its folder's time.
fn is_expired(path: &Path) -> bool {
    entries(path).chain([path.to_owned()]).filter_map(|it| age(&it)).all(|age| age > EXPIRY)
}

/// The bytes in a folder, without following links.
fn size(folder: &Path) -> u64 {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    walk.filter_map(|entry| entry.metadata().ok())
        .filter(fs::Metadata::is_file)
        .map(|it| it.len())
        .sum()
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

// Windows does not let a folder be opened to set its time.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn build_folders_go_when_old_or_past_the_budget_but_not_while_in_use() {
        let scratch = tempfile::tempdir().unwrap();
        let state = scratch.path();
        let builds = ["new", "older", "in use", "expired"].map(|it| state.join("build").join(it));
        let mut locks = Vec::new();
        for (days, build) in [0, 1, 2, 15].into_iter().zip(&builds) {
            locks.push(BuildLock::take(build).filter(|_| days == 2));
            fs::write(build.join("output"), if days == 15 { "" } else { "ten bytes." }).unwrap();
            for path in entries(build).chain([build.clone()]) {
                let time = SystemTime::now() - Duration::from_hours(24 * days);
                File::open(path).unwrap().set_modified(time).unwrap();
            }
        }
        tidy(state, 15);
        assert_eq!(builds.map(|build| build.exists()), [true, false, true, false]);
        assert!(!scratch.path().join("trash").exists());
    }
}
