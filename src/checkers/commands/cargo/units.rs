//! What rustc's dep-info (`.d`) files say of each unit: which files it read and which it wrote.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use crate::config::create_private_dir;
use crate::disk::Stamp;
use crate::model::uri::normalize;

struct Unit {
    dep_info: PathBuf,
    written: SystemTime,
    outputs: Vec<PathBuf>,
    sources: Vec<PathBuf>,
}

/// Cargo skips a unit whose sources are no newer than its last build, even if they were replaced
/// since, as by `mv` or `cp -p`. Removes the outputs of such units, and returns when this run
/// began.
pub(super) fn forget_backdated(target: &Path, root: &Path, top: &Path) -> io::Result<SystemTime> {
    let marker = target.join("aftercheck-last-run");
    let last_run = Stamp::of(&marker).map_or(SystemTime::UNIX_EPOCH, |stamp| stamp.modified);
    create_private_dir(target)?;
    fs::write(&marker, "The time of this file is when the last check began.\n")?;
    for unit in units(target, root) {
        let is_backdated =
            |stamp: Stamp| stamp.touched >= last_run && stamp.modified <= unit.written;
        let own = unit.sources.iter().filter(|source| source.starts_with(top));
        if own.filter_map(|source| Stamp::of(source)).any(is_backdated) {
            for output in unit.outputs.iter().filter(|output| output.starts_with(target)) {
                let _ = fs::remove_file(output);
            }
        }
    }
    fs::metadata(&marker)?.modified()
}

/// The files of each unit that made one of these artifacts, or was tried since `began`. Its root comes first.
pub(super) fn sources_read(
    target: &Path,
    root: &Path,
    artifacts: &[PathBuf],
    began: SystemTime,
) -> impl Iterator<Item = Vec<PathBuf>> {
    // A build script's hash is in its folder's name.
    let hashes: HashSet<_> = artifacts
        .iter()
        .flat_map(|artifact| artifact.ancestors().take(2))
        .filter_map(hash)
        .collect();
    let is_current = move |unit: &Unit| {
        unit.written >= began || hash(&unit.dep_info).is_some_and(|hash| hashes.contains(hash))
    };
    units(target, root).filter(is_current).map(|unit| unit.sources)
}

/// The files that any run has read.
pub(super) fn all_sources(target: &Path, root: &Path) -> Vec<PathBuf> {
    let sources: HashSet<_> = units(target, root).flat_map(|unit| unit.sources).collect();
    sources.into_iter().collect()
}

pub(super) fn hash(path: &Path) -> Option<&str> {
    Some(path.file_stem()?.to_str()?.rsplit_once('-')?.1).filter(|hash| hash.len() == 16)
}

fn units(target: &Path, root: &Path) -> impl Iterator<Item = Unit> {
    let mut walk = ignore::WalkBuilder::new(target);
    // The deepest is `TARGET/debug/build/PACKAGE/HASH/out/NAME.d`, in the newer layout.
    walk.standard_filters(false).max_depth(Some(8));
    walk.filter_entry(|entry| {
        !matches!(entry.file_name().to_str(), Some("incremental" | ".fingerprint"))
    });
    let files = walk.build().flatten().map(ignore::DirEntry::into_path);
    files
        .filter(|path| path.extension() == Some(OsStr::new("d")))
        .filter_map(|path| read(path, root))
}

/// Reads Makefile rules: `output: sources…`, and then `source:` for each source.
fn read(dep_info: PathBuf, root: &Path) -> Option<Unit> {
    let text = fs::read_to_string(&dep_info).ok()?;
    let rules = || text.lines().filter(|line| !line.starts_with('#'));
    let unescaped = |name: &str| normalize(&root.join(name.replace("\\ ", " ")));
    let sources = rules().filter_map(|line| line.strip_suffix(':')).map(unescaped);
    Some(Unit {
        written: Stamp::of(&dep_info)?.modified,
        outputs: rules()
            .filter_map(|line| line.split_once(": "))
            .map(|(output, _)| unescaped(output))
            .collect(),
        sources: sources.collect(),
        dep_info,
    })
}
