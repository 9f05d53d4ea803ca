//! Which other build configurations a change needs to be checked in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::checkers::configurations::{BuildConfiguration, Elsewhere, Passage};
use crate::checkers::discovery::likely::impact;
use crate::checkers::{Gap, Gaps, language};
use crate::files::Snapshot;
use crate::model::change_set::{ChangeSet, Content};
use crate::model::impact::{Impact, Name};
use crate::model::line_diff::LineDiff;
use crate::model::text::{identifiers, lines, mentions};
use crate::pool::{Lease, Results};

/// Each is a checker of its own.
const MAX_CONFIGURATIONS: usize = 4;
/// Each is a search of every file.
const MAX_NAMES: usize = 64;
/// A name that is spelt in more files, and is still declared, would call for every configuration that there is.
const MAX_USERS: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct OtherBuilds {
    pub(crate) configurations: Vec<BuildConfiguration>,
    /// Whether any of the changed lines is compiled only in those.
    pub(crate) have_the_edit: bool,
    /// The lines that none of those compiles either.
    pub(crate) unchecked: Vec<(PathBuf, Gap)>,
}

/// For the changed lines, and those that use a changed name.
pub(super) async fn for_changes(
    lease: &Lease<'_>,
    after: &Snapshot,
    changes: &ChangeSet,
    results: &mut Results,
) -> OtherBuilds {
    let spec = &lease.slot.spec;
    if !spec.has_other_builds() || changes.is_empty() {
        return OtherBuilds::default();
    }
    let sources = || changes.iter().filter(|(path, _)| spec.claims(path));
    let names = sources().flat_map(|(path, change)| {
        let was_there =
            move |it: &Name| change.before.text().is_some_and(|text| mentions(text, &it.word));
        let Impact { names, removed, .. } = impact(path, change);
        let before = change.before.text().map_or("", |it| it);
        names.into_iter().filter(was_there).map(move |name| Changed {
            is_removed: removed.contains(&name),
            reach: private_to(path, before, &name),
            name,
            path,
        })
    });
    let mut names: Vec<_> = names.take(MAX_NAMES).collect();
    let mut files: BTreeSet<_> = results.files.keys().cloned().collect();
    if results.covers_root {
        files.extend(sources().map(|(path, _)| path.clone()));
        if !names.is_empty() {
            files.extend(lease.cx.tracker().files_under(&lease.slot.root).cloned());
        }
    }
    let files = lease.cx.setup.files_of(spec, &lease.slot.root, &files).into_iter();
    let texts: Vec<_> = files.filter_map(|path| Some((after.text(&path)?, path))).collect();
    names.retain(|it| {
        let mut users = texts.iter().filter(|(text, path)| it.is_used_in(path, text));
        it.is_removed || users.nth(MAX_USERS).is_none()
    });
    let passages = texts.into_iter().map(|(text, path)| {
        let written = match changes.get(&path).map(|it| &it.before) {
            None => Vec::new(),
            Some(Content::Text(before)) => changed_lines(before, &text),
            Some(_) => (0..lines(&text).len()).collect(),
        };
        let passage = |lines, is_direct, uses| Passage {
            path: path.clone(),
            text: text.clone(),
            lines,
            is_direct,
            uses,
            inactive: Vec::new(),
        };
        let (used, declarers): (Vec<_>, _) = names
            .iter()
            .filter(|it| it.is_used_in(&path, &text))
            .map(|it| (&it.name, it.path.to_owned()))
            .unzip();
        [passage(written, true, Vec::new()), passage(lines_using(&used, &text), false, declarers)]
    });
    // A dependent that is compared may have broken in any configuration, though it mentions no name.
    let passages = passages
        .flatten()
        .filter(|it| !it.lines.is_empty() || (!it.is_direct && !results.covers_root));
    place(lease, passages.collect(), |_| true, results).await
}

/// For all lines of `files`. Only those in `named` get another configuration: with no state before to compare,
/// a project whose build passes would be charged with every branch that nobody has ever compiled.
pub(crate) async fn for_files(
    lease: &Lease<'_>,
    files: &[PathBuf],
    named: &BTreeSet<PathBuf>,
    results: &mut Results,
) -> OtherBuilds {
    let whole = |path: &PathBuf| {
        let text =
            results.files.get(path).filter(|_| lease.slot.spec.has_other_builds())?.text.clone();
        Some(Passage {
            path: path.clone(),
            lines: (0..lines(&text).len()).collect(),
            text,
            is_direct: true,
            uses: Vec::new(),
            inactive: Vec::new(),
        })
    };
    place(lease, files.iter().filter_map(whole).collect(), |it| named.contains(it), results).await
}

/// Also takes from `results` the gaps of the files that belong to another configuration.
async fn place(
    lease: &Lease<'_>,
    mut passages: Vec<Passage>,
    is_wanted: impl Fn(&Path) -> bool,
    results: &mut Results,
) -> OtherBuilds {
    let Some(checker) = lease.slot.checker().filter(|_| !passages.is_empty()) else {
        return OtherBuilds::default();
    };
    for passage in &mut passages {
        passage.inactive = results.inactive.get(&passage.path).cloned().unwrap_or_default();
    }
    let all = checker.other_configurations(&passages).await;
    choose(all, &lease.slot.spec.build, is_wanted, &mut results.gaps)
}

fn choose(
    mut all: Vec<Elsewhere>,
    own: &BuildConfiguration,
    is_wanted: impl Fn(&Path) -> bool,
    gaps: &mut Gaps,
) -> OtherBuilds {
    all.retain(|it| it.is_left_out || is_wanted(&it.path));
    all.sort_by_key(|it| (!it.is_direct, !it.is_left_out));
    let have_the_edit =
        all.iter().any(|it| it.is_direct && it.is_left_out && it.configuration.is_ok());
    let (mut configurations, mut unchecked) = (Vec::new(), BTreeMap::new());
    for Elsewhere { path, lines, is_whole_file, configuration, .. } in all {
        if is_whole_file {
            gaps.remove(&path);
        }
        let why = match configuration {
            // It was asked in order to turn these lines on.
            Ok(it) if it == *own && it.is_another_build() => {
                format!("not checked, since `{it}` does not turn that code on")
            }
            _ if !own.is_active() => continue,
            Ok(it) if !is_wanted(&path) => {
                format!("not checked, since that code needs `{it}`; name the file to check it so")
            }
            Ok(it) if configurations.contains(&it) => continue,
            Ok(it) if configurations.len() < MAX_CONFIGURATIONS => {
                configurations.push(it);
                continue;
            }
            Ok(_) => format!(
                "not checked, since only {MAX_CONFIGURATIONS} other build configurations are tried at once"
            ),
            Err(condition) => format!(
                "not checked, since that code needs `{condition}`, which cannot be built here"
            ),
        };
        unchecked.entry((path, why)).or_insert(lines);
    }
    let gap = |((path, why), lines): ((_, String), std::ops::Range<usize>)| {
        (path, Gap { lines: Some((lines.start + 1, lines.end)), ..Gap::deliberate(&why) })
    };
    OtherBuilds {
        configurations,
        have_the_edit,
        unchecked: unchecked.into_iter().map(gap).collect(),
    }
}

/// Where lines were only removed, the one that follows them counts.
fn changed_lines(before: &str, after: &str) -> Vec<usize> {
    let hunks = LineDiff::new(before, after).hunks.into_iter();
    hunks.flat_map(|it| it.after.start..it.after.end.max(it.after.start + 1)).collect()
}

/// A name whose declaration has changed.
struct Changed<'a> {
    name: Name,
    path: &'a Path,
    is_removed: bool,
    /// The folder outside which no other file can use it.
    reach: Option<PathBuf>,
}

impl Changed<'_> {
    /// A member counts only in a file that mentions its type too, as many share a name.
    fn is_used_in(&self, path: &Path, text: &str) -> bool {
        let Name { word, owner } = &self.name;
        (path == self.path || self.reach.as_ref().is_none_or(|it| path.starts_with(it)))
            && mentions(text, word)
            && owner
                .as_ref()
                .is_none_or(|it| !it.starts_with(char::is_uppercase) || mentions(text, it))
    }
}

/// For a Rust item without `pub`, the folder of the modules below its own.
fn private_to(path: &Path, text: &str, name: &Name) -> Option<PathBuf> {
    let is_private = |line: &str| {
        let mut words = identifiers(line);
        words
            .next()
            .is_some_and(|it| ["fn", "struct", "enum", "const", "static", "type"].contains(&it))
            && words.next() == Some(&name.word)
    };
    let is_named_after_its_module =
        !["mod.rs", "lib.rs", "main.rs"].iter().any(|it| path.ends_with(it));
    let folder =
        if is_named_after_its_module { path.with_extension("") } else { path.with_file_name("") };
    let mut public = text.lines().filter(|it| it.trim_start().starts_with("pub"));
    (language::name(path) == "rust"
        && name.owner.is_none()
        && text.lines().any(is_private)
        && !public.any(|it| mentions(it, &name.word)))
    .then_some(folder)
}

fn lines_using(used: &[&Name], text: &str) -> Vec<usize> {
    let all = if used.is_empty() { Vec::new() } else { lines(text) };
    let is_using = |line: &str| {
        let line = line.trim();
        // Words such as `windows` and `any` mean something else in a condition.
        let is_a_condition = line.starts_with("#[cfg(") && line.ends_with(")]");
        !line.starts_with("//") && !is_a_condition && used.iter().any(|it| mentions(line, &it.word))
    };
    all.into_iter().enumerate().filter(|it| is_using(it.1)).map(|it| it.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_in_a_comment_or_a_condition_is_no_use_of_a_name() {
        let name = Name { word: "windows".to_owned(), owner: None };
        let text = "// windows\n#[cfg(windows)]\nfn f() {}\n#[cfg(unix)] use a::windows;\n";
        assert_eq!(lines_using(&[&name], text), [3]);
    }

    #[test]
    fn a_private_item_reaches_only_the_modules_below_its_own() {
        let name = Name { word: "area".to_owned(), owner: None };
        let reach = |path: &str, text| private_to(path.as_ref(), text, &name);
        assert_eq!(reach("src/a.rs", "fn area() {}"), Some("src/a".into()));
        assert_eq!(reach("src/a/mod.rs", "struct area;"), Some("src/a".into()));
        assert_eq!(reach("src/a.rs", "pub(crate) fn area() {}"), None);
        assert_eq!(reach("src/a.go", "type area int"), None);
    }
}
