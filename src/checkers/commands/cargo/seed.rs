//! Fills a target folder from another, so that dependencies are built once. Cargo's fingerprints
//! then decide what of it is still fresh.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::units::hash;
use crate::config::create_private_dir;
use crate::disk;

const PROFILE: &str = "debug";
/// A build holds this while it is under way, and its units are half written.
const BUILD_LOCK: &str = ".cargo-lock";
/// The folders of a profile whose entries each belong to one unit, and end in its hash.
const FINGERPRINTS: &str = ".fingerprint";
const UNIT_FOLDERS: [&str; 3] = [FINGERPRINTS, "build", "deps"];
/// A folder that has grown past this holds mostly the units of earlier toolchains.
const MAX_BYTES: u64 = 4 << 30;

/// Copies all of one of our own target folders.
pub(super) fn from_own(from: &Path, to: &Path) -> io::Result<()> {
    copy(from, &contents(from), to)
}

/// The names of the units that a target folder has.
pub(super) fn units(target: &Path) -> HashSet<OsString> {
    let all = entries(&target.join(PROFILE).join(FINGERPRINTS));
    all.filter_map(|it| it.file_name().map(OsString::from)).collect()
}

pub(super) fn lacks_most_of(target: &Path, other: &Path) -> bool {
    let wanted = units(other);
    wanted.difference(&units(target)).count() * 2 > wanted.len()
}

/// Copies only the units of registry and git packages. Where someone else has built, or built other
/// texts, those of the project's own packages may be stale in ways that cargo does not notice.
pub(super) fn from_fetched(from: &Path, lock_file: &Path, to: &Path) -> io::Result<()> {
    let profile = from.join(PROFILE);
    let build_lock = File::open(profile.join(BUILD_LOCK))?;
    build_lock.try_lock_shared()?;
    File::open(to.join(PROFILE).join(BUILD_LOCK)).map_or(Ok(()), |it| it.try_lock_shared())?;
    let packages = fetched_packages(&fs::read_to_string(lock_file)?);
    let is_fetched = |unit: &PathBuf| {
        let name = unit.file_name().and_then(|it| it.to_str()?.rsplit_once('-'));
        name.is_some_and(|(package, _)| packages.contains(package))
    };
    let units: Vec<_> = entries(&profile.join(FINGERPRINTS)).filter(is_fetched).collect();
    let hashes: HashSet<_> = units.iter().filter_map(|unit| hash(unit)).collect();
    let all = UNIT_FOLDERS.iter().flat_map(|name| entries(&profile.join(name)));
    let wanted = all.filter(|entry| hash(entry).is_some_and(|it| hashes.contains(it)));
    let paths: Vec<_> = wanted.flat_map(|entry| contents(&entry)).collect();
    let bytes: u64 = paths.iter().filter_map(|it| Some(it.metadata().ok()?.len())).sum();
    if bytes > MAX_BYTES { Ok(()) } else { copy(from, &paths, to) }
}

/// The names in a `Cargo.lock` under which there is no package of the project's own.
fn fetched_packages(lock_file: &str) -> HashSet<String> {
    #[derive(Default, Deserialize)]
    struct Lock {
        package: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        source: Option<String>,
    }
    let all = toml::from_str::<Lock>(lock_file).unwrap_or_default().package;
    let own: HashSet<_> = all.iter().filter(|it| it.source.is_none()).map(|it| &it.name).collect();
    all.iter().map(|it| &it.name).filter(|name| !own.contains(name)).cloned().collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// `path` and all below it, each folder before what it holds. Links are left out, since they may lead
/// into the project.
fn contents(path: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(path);
    walk.standard_filters(false);
    walk.filter_entry(|entry| entry.file_name() != "incremental" && !entry.path_is_symlink());
    walk.build().flatten().map(ignore::DirEntry::into_path).collect()
}

/// Makes `to` anew, whole or not at all. Keeps the files' times, by which cargo knows what is fresh.
fn copy(from: &Path, paths: &[PathBuf], to: &Path) -> io::Result<()> {
    let partial = to.with_file_name("partial");
    let _ = fs::remove_dir_all(&partial);
    create_private_dir(&partial)?;
    for path in paths {
        let copy = partial.join(path.strip_prefix(from).map_err(io::Error::other)?);
        // Cargo builds anew a unit that lacks a file.
        let Ok(metadata) = path.metadata() else { continue };
        if metadata.is_dir() {
            create_private_dir(&copy)?;
        } else if metadata.is_file() {
            copy.parent().map_or(Ok(()), create_private_dir)?;
            match fs::copy(path, &copy) {
                Ok(_) => disk::set_modified(&copy, metadata.modified()?)?,
                Err(_) => _ = fs::remove_file(&copy),
            }
        }
    }
    let _ = fs::remove_dir_all(to);
    fs::rename(partial, to)
}
