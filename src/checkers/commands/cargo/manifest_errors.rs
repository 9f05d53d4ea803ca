//! Finds the `Cargo.toml` that cargo rejects. It says that only in its log, and not in JSON.

use std::path::{Path, PathBuf};

use super::messages::is_a_search_on_disk;
use crate::checkers::discovery::cargo::MANIFEST;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::position::{Position, one_based};
use crate::model::text::{Text, lines, mentions};
use crate::model::uri::normalize;

const PARSING: &str = "failed to parse manifest at `";
const LOADING: &str = "failed to load manifest for ";
const MEMBER: &str = "failed to load manifest for workspace member `";
const SELECTING: &str = "failed to select a version for ";
/// Lines that say nothing about the mistake.
const FILLERS: [&str; 5] = ["Caused by:", "referenced by", "As a reminder", "...", "|"];
const MAX_CAUSES: usize = 4;

pub(super) struct Workspace<'a> {
    pub(super) root: &'a Path,
    pub(super) has_package: &'a dyn Fn(&str) -> bool,
    /// `None` for a manifest that is not the project's.
    pub(super) read: &'a dyn Fn(&Path) -> Option<Text>,
}

/// `None` for any other failure, and for one that may come of being offline.
pub(super) fn read(log: &str, workspace: &Workspace<'_>) -> Option<Diagnostic> {
    let mut rest = log.lines().map(str::trim).skip_while(|it| !it.starts_with("error: "));
    let first = rest.next()?.strip_prefix("error: ")?;
    let others = rest.take_while(|it| !it.starts_with("error: "));
    let all: Vec<_> = [first].into_iter().chain(others).filter(|it| !it.is_empty()).collect();

    let (path, position, causes) = match all.get(1).and_then(|it| pointer(it)) {
        Some((path, position)) => (path.to_owned(), position, &all[..1]),
        None => unpointed(&all, workspace).map(|(path, causes)| (path, None, causes))?,
    };
    let path = normalize(&workspace.root.join(path));
    let text = (workspace.read)(&path)?;
    let causes = causes.iter().filter(|line| !FILLERS.iter().any(|it| line.starts_with(it)));
    let message = causes.take(MAX_CAUSES).copied().collect::<Vec<_>>().join("; ");
    let position = position.unwrap_or_else(|| likeliest_line(&message, &text));
    let message = message.replace(&*workspace.root.to_string_lossy(), ".");
    Some(Diagnostic {
        source: Some("cargo".to_owned()),
        masks: true,
        ..Diagnostic::new(path, position, Severity::Error, message)
    })
}

/// The manifest in a line such as `--> a/Cargo.toml:7:14`.
fn pointer(line: &str) -> Option<(&Path, Option<Position>)> {
    let place = line.strip_prefix("--> ")?;
    let (path, numbers) = place.split_at(place.rfind(MANIFEST)? + MANIFEST.len());
    let mut numbers = numbers.split(':').filter_map(|it| it.parse().ok());
    let position = numbers.next().zip(numbers.next());
    Some((path.as_ref(), position.map(|(line, column)| Position::new(line, column))))
}

/// The manifest that is at fault, and the lines that say why.
fn unpointed<'a>(
    all: &'a [&'a str],
    workspace: &Workspace<'_>,
) -> Option<(PathBuf, &'a [&'a str])> {
    let last = |start: &str| {
        let at = all.iter().rposition(|it| it.starts_with(start))?;
        Some((PathBuf::from(quoted(all[at]).next()?), &all[at + 1..]))
    };
    if let Some(found) = last(PARSING) {
        return Some(found);
    }
    if all[0].starts_with(LOADING) {
        // A member that is missing has no manifest to blame.
        let member = last(MEMBER).map(|(folder, causes)| (folder.join(MANIFEST), causes));
        let member = member.filter(|(path, _)| (workspace.read)(path).is_some());
        return Some(member.unwrap_or((MANIFEST.into(), all)));
    }
    let mut folders = all.iter().flat_map(|it| quoted(it)).filter_map(package_folder);
    let manifest = folders.next()?.join(MANIFEST);
    is_among_own_packages(all, workspace).then_some((manifest, all))
}

/// Whether dependencies do not fit for a reason that no download can change.
fn is_among_own_packages(all: &[&str], workspace: &Workspace<'_>) -> bool {
    let lacks_a_feature = all[0].starts_with(SELECTING)
        && quoted(all[0]).any(workspace.has_package)
        && all.iter().any(|it| it.contains("does not have"));
    all[0].starts_with("cyclic package dependency")
        || all.iter().copied().any(is_a_search_on_disk)
        || lacks_a_feature
}

/// The folder in `a v0.1.0 (/a)`.
fn package_folder(package: &str) -> Option<&Path> {
    Some(Path::new(package.split_once(" (")?.1.strip_suffix(')')?)).filter(|it| it.is_absolute())
}

fn quoted(line: &str) -> impl Iterator<Item = &str> {
    line.split('`').skip(1).step_by(2)
}

/// The line that has the most of the names which a message quotes, best as its key.
fn likeliest_line(message: &str, text: &str) -> Position {
    let names = quoted(message).filter(|it| package_folder(it).is_none());
    let names: Vec<_> = names.filter_map(|it| it.split(' ').next()).collect();
    let score = |line: &str| {
        let key = line.split(['.', '=']).next().unwrap_or_default().trim();
        names.iter().filter(|name| mentions(line, name)).count() + usize::from(names.contains(&key))
    };
    let all = lines(text);
    let best = (0..all.len()).rev().max_by_key(|it| score(all[*it]));
    Position::new(one_based(best.unwrap_or_default()), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_that_a_download_or_another_toolchain_may_end_is_no_mistake() {
        let root = std::env::temp_dir();
        let read_own = |path: &Path| path.starts_with(&root).then(Text::default);
        let workspace = Workspace { root: &root, has_package: &|it| it == "b", read: &read_own };
        let user = format!("required by package `a v0.1.0 ({})`", root.display());
        let lacks = |name| format!("{SELECTING}`{name}`.\n{user}\n`{name}` does not have that");
        let is_a_mistake = |log: &str| read(&format!("error: {log}"), &workspace).is_some();
        assert!(is_a_mistake(&lacks("b")));
        for log in [
            lacks("serde"),
            format!("no matching package named `c` found\nlocation searched: an index\n{user}"),
            format!("failed to download `c`\n{PARSING}/elsewhere/Cargo.toml`\nedition2024"),
            "rustc 1.70.0 is not supported by the following packages".to_owned(),
            "linker `cc` not found".to_owned(),
        ] {
            assert!(!is_a_mistake(&log), "{log}");
        }
    }
}
