//! What some changes would break and fix, with the disk untouched.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::Workspace;
use super::check::Part;
use super::compare::moves;
use super::pool::Slot;
use super::question::{Response, text_under};
use super::routes::Assignment;
use crate::checkers::Overlays;
use crate::checkers::spec::Spec;
use crate::config::bounded;
use crate::files::content::{Change, Changes, Content};
use crate::model::count;
use crate::model::diagnostic::Diagnostic;
use crate::model::line_diff::LineDiff;
use crate::model::matching::pair;
use crate::model::report::{Note, NoteKind};

/// Each round switches the checker between the two states, which costs it its analysis.
const FILES_IN_A_ROUND: usize = 64;

struct States {
    before: Overlays,
    after: Overlays,
    changes: Arc<Changes>,
    /// Where each moved file came from.
    origins: HashMap<PathBuf, PathBuf>,
}

impl Workspace {
    pub(super) async fn what_if(
        &self,
        drafts: &Overlays,
        texts: &Overlays,
        limit: Duration,
    ) -> Response {
        let deadline = Instant::now() + bounded(limit);
        let (states, mut response) = (States::new(drafts, texts), Response::default());
        let paths: Vec<_> = states.changes.keys().cloned().collect();
        let concerned = self.look(paths.clone(), move |this, tree| {
            let mut assigned = this.assign(paths.iter(), Spec::reads);
            assigned.retain(|(slot, _)| !slot.spec.optional || slot.can_start());
            Self::take_supplements(&mut assigned);
            this.add_users(tree, &mut assigned);
            assigned
        });
        let Ok(assigned) = timeout_at(deadline, concerned).await else {
            response
                .checked
                .note(Note::new(NoteKind::Incomplete, "time ran out while listing the files"));
            return response;
        };
        let is_read = |path: &&PathBuf| assigned.iter().any(|(_, files)| files.contains(path));
        for path in states.changes.keys().filter(|path| !is_read(path)) {
            let is_missed = assigned.is_empty() || self.is_essential(path);
            let kind = if is_missed { NoteKind::Unavailable } else { NoteKind::Info };
            response.checked.note(Note::new(kind, format!("no server checks {}", self.name(path))));
        }
        for part in
            join_all(assigned.iter().map(|it| self.compare_states(it, &states, deadline))).await
        {
            response.add(part);
        }
        response
    }

    /// The changed files and their likely dependents first, so that time runs out on the others.
    async fn compare_states(
        &self,
        (slot, changed): &Assignment,
        states: &States,
        deadline: Instant,
    ) -> Response {
        let rings = self.outer_rings(slot, &states.changes).await;
        let mut first: Vec<_> =
            changed.iter().filter(|path| slot.spec.claims(path)).cloned().collect();
        first.extend(rings.likely);
        first.sort();
        let (mut response, mut left) = (Response::default(), first.len() + rings.rest.len());
        for files in [&first[..]].into_iter().chain(rings.rest.chunks(FILES_IN_A_ROUND)) {
            if let Err(mut note) =
                self.compare_round(slot, files, states, deadline, &mut response).await
            {
                if Instant::now() >= deadline {
                    note.message =
                        format!("{}, with {} unchecked", slot.activity(), count(left, "file"));
                }
                response.checked.note(note);
                break;
            }
            left -= files.len();
        }
        let of_the_changes =
            states.after.iter().filter(|(path, _)| states.changes.contains_key(*path));
        let of_the_changes =
            of_the_changes.map(|(path, text)| (path.clone(), text.clone())).collect();
        self.limits_of_memory(slot, &of_the_changes)
            .into_iter()
            .for_each(|note| response.checked.note(note));
        response
    }

    async fn compare_round(
        &self,
        slot: &Slot,
        files: &[PathBuf],
        states: &States,
        deadline: Instant,
        response: &mut Response,
    ) -> Result<(), Note> {
        let check = async |overlays: &Overlays| {
            let mut existing = files.to_vec();
            existing.retain(|path| text_under(overlays, path).is_some());
            let mut part = self.check_part(slot, &existing, overlays, deadline, &|_| ()).await;
            part.files.append(&mut part.unasked);
            part.failure.take().map_or(Ok(part), Err)
        };
        let (before, mut after) = (check(&states.before).await?, check(&states.after).await?);
        let (new, gone) = states.difference(&before, &after);
        // What an error hides is not thereby fixed.
        let is_hidden = |old: &Diagnostic| {
            let hides =
                |new: &Diagnostic| new.masks && (slot.spec.whole_project || new.path == old.path);
            after.gaps.contains_key(&old.path) || new.iter().any(hides)
        };
        response.fixed.extend(gone.into_iter().filter(|old| !is_hidden(old)));
        let stops = |old: &&Diagnostic| old.masks && !new.contains(old);
        let obstacle = after
            .files
            .values()
            .flatten()
            .find(stops)
            .filter(|_| !new.iter().any(Diagnostic::is_error));
        if let Some(old) =
            obstacle.filter(|old| slot.spec.whole_project || states.changes.contains_key(&old.path))
        {
            let place = format!("{}:{}", self.name(&old.path), old.line);
            response.checked.note(Note::incomplete(
                &slot.spec.name,
                format!("an old error at {place} may hide others"),
            ));
        }
        response.checked.diagnostics.extend(new.into_iter().filter(|new| self.includes(&new.path)));
        response.checked.verdict = response.checked.verdict.max(before.verdict).max(after.verdict);
        after.gaps.retain(|path, gap| !gap.is_lasting || states.changes.contains_key(path));
        self.gap_notes(slot, &after.gaps).for_each(|(_, note)| response.checked.note(note));
        Ok(())
    }
}

impl States {
    fn new(drafts: &Overlays, texts: &Overlays) -> Self {
        let content = |text: Option<_>| text.map_or(Content::Absent, Content::Text);
        let mut after = drafts.clone();
        let mut changes = Changes::new();
        for (path, text) in texts {
            let change =
                Change { before: content(text_under(drafts, path)), after: content(text.clone()) };
            if change.before != change.after {
                changes.insert(path.clone(), change);
                after.insert(path.clone(), text.clone());
            }
        }
        Self { before: drafts.clone(), after, origins: moves(&changes), changes: Arc::new(changes) }
    }

    /// The problems that only the later state has, and those that only the earlier one has.
    fn difference(&self, before: &Part, after: &Part) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        let (mut new, mut gone) = (Vec::new(), Vec::new());
        let paths: BTreeSet<_> = before.files.keys().chain(after.files.keys()).collect();
        for path in
            paths.into_iter().filter(|path| self.origins.values().all(|origin| origin != *path))
        {
            let origin = self.origins.get(path).unwrap_or(path);
            let old: Vec<_> = before.files.get(origin).into_iter().flatten().collect();
            let now: Vec<_> = after.files.get(path).into_iter().flatten().collect();
            if old.is_empty() && now.is_empty() {
                continue;
            }
            let [from, to] = [(&self.before, origin), (&self.after, path)]
                .map(|(state, path)| text_under(state, path).unwrap_or_default());
            let pairs = pair(&old, &now, &LineDiff::new(&from, &to));
            let is_paired = |index: &usize| pairs.contains(&Some(*index));
            gone.extend(
                (0..old.len()).filter(|index| !is_paired(index)).map(|index| old[index].clone()),
            );
            new.extend(
                now.into_iter()
                    .zip(&pairs)
                    .filter(|(_, old)| old.is_none())
                    .map(|(it, _)| it.clone()),
            );
        }
        (new, gone)
    }
}
