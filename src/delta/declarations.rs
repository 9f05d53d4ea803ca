//! Narrows a scope by the declarations that a compiler emits for the changed files.
//!
//! By its text alone, a change to the body of a function with no stated type may alter that type.
//! Most do not, and the compiler can show that for the price of checking one file.

use std::collections::HashSet;
use std::path::PathBuf;

use super::scope::Scope;
use crate::checkers::discovery::linkage::may_be_narrowed;
use crate::checkers::spec::Spec;
use crate::disk;
use crate::files::Snapshot;
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::model::text::{Text, identifiers, lines};
use crate::pool::{Assignment, Context, Declarations, Lease, Slot, assign};

/// Each costs a check of its file in both snapshots.
const MAX_FILES: usize = 16;

/// The files that can notice some changes, as far as their declarations show.
pub(crate) struct Reach {
    files: HashSet<PathBuf>,
    /// Their types are not emitted, yet `object["member"]` can get at them.
    private_members: Vec<String>,
}

impl Reach {
    /// `None` if no running compiler says more than the texts do. It blocks between its awaits.
    pub(crate) async fn of(cx: &Context, slot: &Slot, changes: &ChangeSet) -> Option<Self> {
        let files = changes.iter().filter(|(path, change)| may_be_narrowed(path, change));
        let files: Vec<_> = files.map(|(path, _)| path).take(MAX_FILES).collect();
        let mut emitted = ChangeSet::new();
        for compiler in assign(cx, files, |spec, path| is_a_compiler(spec) && spec.claims(path)) {
            emitted.extend(declarations(cx, &compiler, changes).await.unwrap_or_default());
        }
        if emitted.is_empty() {
            return None;
        }
        let texts =
            emitted.values().flat_map(|it| [&it.before, &it.after]).filter_map(Content::text);
        let private_members = texts.flat_map(|it| private_members(it)).collect();
        let declared = changes.clone().into_iter().chain(emitted).collect();
        let Scope { first, likely, rest, .. } = Scope::of_changes(cx, slot, &declared);
        Some(Self { files: [first, likely, rest].into_iter().flatten().collect(), private_members })
    }

    /// It may read the file.
    pub(crate) fn has(&self, path: &PathBuf) -> bool {
        let uses_one = |text: Text| self.private_members.iter().any(|it| is_indexed_by(&text, it));
        self.files.contains(path)
            || (!self.private_members.is_empty() && disk::read_text(path).is_ok_and(uses_one))
    }
}

fn is_a_compiler(spec: &Spec) -> bool {
    spec.can_look_up() && !spec.is_a_linter && spec.previews.is_none()
}

/// For each of the compiler's files that it can say so of: its declarations without `changes`, and with them.
async fn declarations(
    cx: &Context,
    Assignment { slot, files }: &Assignment,
    changes: &ChangeSet,
) -> Option<ChangeSet> {
    slot.checker().filter(|it| slot.is_warm() && it.emits_declarations())?;
    let mut lease = Lease::take(cx, slot).await;
    let after = lease.snapshot(files).await.ok()?;
    let before = after.without(changes);
    lease.sees_all_of(&before).then_some(())?;
    // The present comes last, since the next question will be about that.
    let earlier = emit(&mut lease, &before, files).await?;
    let mut later = emit(&mut lease, &after, files).await?;
    lease.confirm(&after)?;
    lease.cache().keep_declarations(&before, earlier.clone());
    lease.cache().keep_declarations(&after, later.clone());
    let change = |(path, before): (PathBuf, Option<Text>)| {
        let [before, after] = [before?, later.remove(&path)??].map(Content::Text);
        Some((path, Change { before, after }))
    };
    Some(earlier.into_iter().filter_map(change).collect())
}

async fn emit(
    lease: &mut Lease<'_>,
    snapshot: &Snapshot,
    files: &[PathBuf],
) -> Option<Declarations> {
    let (checker, overlays) = (lease.slot.checker()?, lease.overlays(snapshot));
    let mut all = Declarations::new();
    for path in files {
        let text = match lease.cache().declarations(snapshot, path) {
            Some(known) => known.clone(),
            None => lease
                .with_hang_limit(&*checker, checker.declarations(path, &overlays))
                .await
                .ok()?,
        };
        all.insert(path.clone(), text);
    }
    Some(all)
}

fn private_members(declarations: &str) -> impl Iterator<Item = String> {
    let private =
        lines(declarations).into_iter().filter_map(|it| it.trim().strip_prefix("private "));
    private.filter_map(|it| identifiers(it.split('(').next()?).last()).map(str::to_owned)
}

fn is_indexed_by(text: &str, member: &str) -> bool {
    ['"', '\'', '`'].iter().any(|quote| text.contains(&format!("[{quote}{member}{quote}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_members_are_found_behind_any_modifier() {
        let class = "class A {\n    private a;\n    private static readonly b?;\n    private get c();\n    d: 1;\n}";
        assert_eq!(private_members(class).collect::<Vec<_>>(), ["a", "b", "c"]);
    }
}
