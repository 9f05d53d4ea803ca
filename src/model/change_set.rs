//! What differs between two states of the files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::text::Text;
use super::{digest, line_diff};

/// A line that more deleted files than this share says nothing of where a file went.
const MAX_FILES_WITH_A_LINE: usize = 16;

/// What a path holds in one state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    Absent,
    Text(Text),
    /// Not source text, or not kept. The number tells one version from another.
    Opaque(u64),
}

impl Content {
    pub(crate) fn text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn id(&self) -> u64 {
        match self {
            Self::Absent => 0,
            Self::Text(text) => digest(text),
            Self::Opaque(id) => *id,
        }
    }
}

impl From<Option<Text>> for Content {
    fn from(text: Option<Text>) -> Self {
        text.map_or(Self::Absent, Self::Text)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub(crate) before: Content,
    pub(crate) after: Content,
}

impl Change {
    /// The earlier text and the later, if the file has both.
    pub(crate) fn texts(&self) -> Option<(&Text, &Text)> {
        self.before.text().zip(self.after.text())
    }

    /// What the file would hold without this change, given that it now holds `current`.
    pub(crate) fn undone_from(&self, current: &Content) -> Content {
        match (&self.before, &self.after, current) {
            _ if *current == self.after => self.before.clone(),
            (Content::Text(before), Content::Text(after), Content::Text(current)) => {
                Content::Text(line_diff::undo(before, after, current).into())
            }
            (before, Content::Text(_), Content::Text(_)) => before.clone(),
            // Someone else has since created or deleted it.
            _ => current.clone(),
        }
    }
}

pub(crate) type ChangeSet = BTreeMap<PathBuf, Change>;

/// Makes `changes` cover later changes by the same author too. Those that cancel out are dropped.
pub(crate) fn extend<'a>(
    changes: &mut ChangeSet,
    later: impl IntoIterator<Item = (&'a PathBuf, &'a Change)>,
) {
    for (path, Change { before, after }) in later {
        let before =
            changes.remove(path).map_or_else(|| before.clone(), |it| it.undone_from(before));
        if before != *after {
            changes.insert(path.clone(), Change { before, after: after.clone() });
        }
    }
}

/// For each moved file, where it came from: the deleted file that it shares most lines with, if that
/// is at least half of its own.
pub(crate) fn moves(changes: &ChangeSet) -> HashMap<PathBuf, PathBuf> {
    let deleted = changes.iter().filter(|(_, change)| change.after == Content::Absent);
    let mut unmoved: HashMap<&Path, HashSet<&str>> = HashMap::new();
    // By each of their lines, their whole text and their name, so that no pair is tried in vain.
    let mut holders: HashMap<&str, Vec<&Path>> = HashMap::new();
    for (path, text) in deleted.filter_map(|(path, it)| Some((path, it.before.text()?))) {
        let lines = distinct_lines(text);
        for key in lines.iter().copied().chain([&**text, name(path)]) {
            holders.entry(key).or_default().push(path);
        }
        unmoved.insert(path, lines);
    }
    let origin = |(path, change): (&PathBuf, &Change)| {
        let text = change.after.text().filter(|_| change.before == Content::Absent)?;
        let lines = distinct_lines(text);
        let copies = holders.get_mut(&**text).and_then(|copies| {
            while copies.pop_if(|copy| !unmoved.contains_key(*copy)).is_some() {}
            copies.last().copied()
        });
        let mut candidates: HashSet<_> = copies.into_iter().collect();
        let sharing = lines.iter().copied().chain([name(path)]).filter_map(|key| holders.get(key));
        candidates.extend(sharing.filter(|all| all.len() <= MAX_FILES_WITH_A_LINE).flatten());
        let likeness = |old: &'_ Path| {
            let shared = unmoved.get(old)?.intersection(&lines).count();
            Some((shared, name(old) == name(path), old.to_owned()))
        };
        let (shared, _, old) = candidates.into_iter().filter_map(likeness).max()?;
        (shared > 0 && shared * 2 >= lines.len()).then(|| {
            unmoved.remove(&*old);
            (path.clone(), old)
        })
    };
    changes.iter().filter_map(origin).collect()
}

fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// From rows of a path, its earlier text and its later one, where `-` is no file.
#[cfg(test)]
pub(crate) fn change_set(rows: &[(&str, &str, &str)]) -> ChangeSet {
    let content = |text: &str| Content::from((text != "-").then(|| text.into()));
    let change = |before, after| Change { before: content(before), after: content(after) };
    rows.iter().map(|&(path, before, after)| (path.into(), change(before, after))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_moved_if_half_of_it_comes_from_a_deleted_one() {
        for (created, origin) in
            [("a\nb\nc", Some("old")), ("a\nx", Some("old")), ("a\nx\ny", None), ("", None)]
        {
            let rows = [("old", "a\nb\nc", "-"), ("other", "c\nd", "-"), ("new", "-", created)];
            let found = moves(&change_set(&rows)).remove(Path::new("new"));
            assert_eq!(found, origin.map(PathBuf::from), "{created}");
        }
    }

    #[test]
    fn each_of_thousands_of_alike_files_finds_its_origin() {
        let names: Vec<_> = (0..30_000).map(|n| [format!("a/{n}"), format!("b/{n}")]).collect();
        let rows = names.iter().flat_map(|[a, b]| [(&**a, "same", "-"), (&**b, "-", "same")]);
        let found = moves(&change_set(&rows.collect::<Vec<_>>()));
        assert_eq!(found.iter().filter(|(to, from)| name(to) == name(from)).count(), names.len());
    }
}
