//! Seeded edits, each with what the batch compiler found and how long it took. Every checker is
//! then given the same ones.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use fastrand::Rng;

use super::edits::{self, Edit, IN_A_BODY, Texts};
use super::judge::{History, Truth};
use super::subject::{Error, Subject};

const MOST_EDITS_IN_A_PILE: usize = 4;
const RENAMES_TO_TRY: usize = 40;

#[derive(Clone, Copy, Default)]
pub struct Plan {
    pub random_edits: usize,
    pub breaking_renames: usize,
    pub with_old_errors: bool,
}

/// From a fresh checkout and cold servers. Its first pile is one typo, which warms them up.
pub struct Run {
    pub planting: Edit,
    /// Each is a few edits, one upon the other, and then the undoing of them all.
    pub piles: Vec<Vec<Step>>,
}

pub struct Step {
    pub edit: Edit,
    pub is_command: bool,
    pub truth: Truth,
    /// The compiler's. `None` for a step that returns to a known state.
    pub batch_time: Option<Duration>,
}

impl Step {
    pub fn is_in_a_body(&self) -> bool {
        IN_A_BODY.contains(&self.edit.kind.as_str())
    }

    pub fn breaks_others(&self) -> bool {
        let is_edited = |path| self.edit.files.iter().any(|(edited, _)| edited == path);
        self.edit.kind != "syntax" && !self.truth.must_name.iter().all(is_edited)
    }
}

struct Recorder<'a> {
    subject: &'a Subject,
    root: &'a Path,
    rng: &'a mut Rng,
    original: Vec<Error>,
}

impl Run {
    /// Whether the edited file has a planted error.
    pub fn has_old_errors_in(&self, step: &Step) -> bool {
        self.planting.files.iter().any(|(path, _)| *path == step.edit.files[0].0)
    }

    pub fn record(subject: &Subject, plan: Plan, rng: &mut Rng) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let root = &scratch.path().canonicalize()?.join("project");
        subject.check_out(root)?;
        let mut planting = edits::planting(subject, root, rng)?;
        planting.files.retain(|_| plan.with_old_errors);
        planting.apply(root)?;
        let original = subject.compile(root)?;
        ensure!(
            planting.files.is_empty() || !original.is_empty(),
            "the compiler does not see the planted errors"
        );
        let mut recorder = Recorder { subject, root, rng, original };
        let mut piles = vec![recorder.pile(1, Some("typo"))?];
        let mut edits = plan.random_edits;
        while edits > 0 {
            let size = recorder.rng.usize(1..=MOST_EDITS_IN_A_PILE).min(edits);
            piles.push(recorder.pile(size, None)?);
            edits -= size;
        }
        for _ in 0..plan.breaking_renames {
            piles.push(recorder.breaking_rename()?);
        }
        Ok(Self { planting, piles })
    }
}

impl Recorder<'_> {
    fn breaking_rename(&mut self) -> Result<Vec<Step>> {
        for _ in 0..RENAMES_TO_TRY {
            let pile = self.pile(1, Some("rename"))?;
            if pile[0].breaks_others() {
                return Ok(pile);
            }
        }
        bail!("no rename broke another file of {}; try another seed", self.subject.name)
    }

    fn pile(&mut self, size: usize, kind: Option<&str>) -> Result<Vec<Step>> {
        let (mut history, mut errors) = (History::new(&self.original), self.original.clone());
        let (mut steps, mut originals) = (Vec::new(), BTreeMap::new());
        for _ in 0..size {
            let edit = match kind {
                Some(kind) => Edit::of_kind(kind, self.subject, self.root, self.rng)?,
                None => Edit::random(self.subject, self.root, self.rng)?,
            };
            let (step, replaced, after) = self.step(edit, &mut history, None)?;
            let needs_repair = step.edit.kind == "syntax";
            steps.push(step);
            if needs_repair {
                let repair = Edit { kind: "repair".to_owned(), files: replaced };
                steps.push(self.step(repair, &mut history, Some(errors.clone()))?.0);
                continue;
            }
            errors = after;
            for (path, text) in replaced {
                originals.entry(path).or_insert(text);
            }
        }
        let undo = Edit { kind: "undo".to_owned(), files: originals.into_iter().collect() };
        if !undo.files.is_empty() {
            steps.push(self.step(undo, &mut history, Some(self.original.clone()))?.0);
        }
        Ok(steps)
    }

    /// `known` spares the compiler a state that it has seen.
    fn step(
        &mut self,
        edit: Edit,
        history: &mut History,
        known: Option<Vec<Error>>,
    ) -> Result<(Step, Texts, Vec<Error>)> {
        let is_command = !matches!(edit.files[..], [(_, Some(_))]) || self.rng.usize(..4) == 0;
        let (replaced, began, is_new) = (edit.apply(self.root)?, Instant::now(), known.is_none());
        let errors = known.map_or_else(|| self.subject.compile(self.root), Ok)?;
        let batch_time = is_new.then(|| began.elapsed());
        let mut truth = history.advance(&errors);
        truth.has_stopped_early = self.subject.has_stopped_early(&errors)? || edit.kind == "syntax";
        truth.created = replaced
            .iter()
            .filter(|(_, text)| text.is_none())
            .map(|(path, _)| path.clone())
            .collect();
        Ok((Step { edit, is_command, truth, batch_time }, replaced, errors))
    }
}
