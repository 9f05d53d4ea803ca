//! Keeps the state folder from growing for ever.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{StateDir, private_file};

const EXPIRY: Duration = Duration::from_hours(14 * 24);
const BETWEEN_ROUNDS: Duration = Duration::from_hours(1);
/// Locked by whoever uses a build folder. Its time is that of the last start.
const IN_USE: &str = "in-use";

/// While one exists, its build folder is not removed.
pub(crate) struct Claim(#[expect(dead_code, reason = "held for its lock")] File);

impl StateDir {
    /// `None` if the folder cannot be written, which its checker will find for itself.
    pub(crate) fn claim_build(&self, root: &Path) -> Option<Claim> {
        let file = private_file(&self.build(root).join(IN_USE)).ok()?;
        file.try_lock_shared().ok()?;
        let _ = file.set_modified(SystemTime::now());
        Some(Claim(file))
    }

    /// At most once an hour, on a thread that nobody waits for.
    pub(crate) fn tidy_in_background(&self, build_budget_mb: u64) {
        let (state, last_round) = (self.clone(), self.path().join("tidied"));
        let is_due =
            self.path().is_dir() && age(&last_round).is_none_or(|age| age > BETWEEN_ROUNDS);
        if is_due {
            let _ = private_file(&last_round).and_then(|it| it.set_modified(SystemTime::now()));
            let _ = std::thread::Builder::new()
                .spawn(move || state.tidy(build_budget_mb.saturating_mul(1 << 20)));
        }
    }

    fn tidy(&self, budget: u64) {
        let workspaces = entries(&self.path().join("workspaces"));
        let sessions: Vec<_> = workspaces.map(|folder| folder.join("sessions")).collect();
        for folder in ["run", "visits", "workspaces"]
            .map(|name| self.path().join(name))
            .iter()
            .chain(&sessions)
        {
            entries(folder).filter(|entry| is_expired(entry)).for_each(|entry| remove(&entry));
        }
        let mut builds: Vec<_> = entries(&self.path().join("build")).collect();
        builds.sort_by_cached_key(|build| age(&build.join(IN_USE)).unwrap_or(Duration::MAX));
        let (mut room, trash) = (budget, self.path().join("trash"));
        for build in builds {
            // One that no checker has claimed holds only links, which a running server may need.
            let Ok(claim) = File::options().write(true).open(build.join(IN_USE)) else { continue };
            let size = size(&build);
            if (size > room || is_expired(&build)) && claim.try_lock().is_ok() {
                remove(&trash);
                // Moved first, so that no checker finds half a folder.
                let _ = fs::rename(&build, &trash);
            } else {
                room = room.saturating_sub(size);
            }
        }
        remove(&trash);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn age(path: &Path) -> Option<Duration> {
    Some(fs::symlink_metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Writing to a file does not change its folder's time.
fn is_expired(path: &Path) -> bool {
    entries(path).chain([path.to_owned()]).filter_map(|it| age(&it)).all(|age| age > EXPIRY)
}

/// Links are not followed.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_folders_go_when_old_or_past_the_budget_but_not_while_in_use() {
        let scratch = tempfile::tempdir().unwrap();
        let state = StateDir::at(scratch.path());
        let projects = ["/new", "/older", "/in use", "/expired"].map(Path::new);
        let mut claims = Vec::new();
        for (days, root) in [0, 1, 2, 15].into_iter().zip(projects) {
            claims.push(state.claim_build(root).filter(|_| days == 2));
            let build = state.build(root);
            fs::write(build.join("output"), if days == 15 { "" } else { "ten bytes." }).unwrap();
            for path in entries(&build).chain([build.clone()]) {
                let time = SystemTime::now() - Duration::from_hours(24 * days);
                File::open(path).unwrap().set_modified(time).unwrap();
            }
        }
        state.tidy(15);
        assert_eq!(projects.map(|root| state.build(root).exists()), [true, false, true, false]);
        assert!(!scratch.path().join("trash").exists());
    }
}
