//! Adds to errors what is needed to mend them. What the texts show comes first, and costs no request.
//! Then the checkers are asked about the first few, until a deadline.

mod ask;
mod c;
mod candidates;
mod causes;
mod changes;
mod context;
mod imports;
mod problem;
mod python;
mod trial;

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::ask::Asker;
pub(crate) use self::ask::Deadlines;
pub(crate) use self::changes::Changes;
use self::changes::Hunks;
use self::problem::Problem;
use self::trial::Inquiry;
use crate::blocking::{unblock, unblock_future};
use crate::checkers::Overlays;
use crate::model::diagnostic::Diagnostic;
use crate::pool::{Context, Slot};

/// The checker that found each problem. Without one, a problem gets only what the texts show.
pub(crate) type Finders = HashMap<Diagnostic, Arc<Slot>>;

pub(crate) fn found_by<'a>(
    slot: &Arc<Slot>,
    all: impl IntoIterator<Item = &'a Diagnostic>,
) -> Finders {
    all.into_iter().filter(|it| it.is_error()).map(|it| (it.clone(), Arc::clone(slot))).collect()
}

pub(crate) struct Explainer {
    pub(crate) cx: Context,
    pub(crate) finders: Finders,
    /// The texts in which the problems were found, where those are not saved.
    pub(crate) drafts: Arc<Overlays>,
    pub(crate) changes: Changes,
    pub(crate) effort: Effort,
    pub(crate) deadlines: Deadlines,
}

/// About which errors the checkers are asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// The first so many that have different causes.
    First(usize),
    /// Each one, but only for its fix.
    FixAll,
}

pub(crate) struct Explained {
    /// In the order in which they were given.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The trial that the deadline has overtaken. The first one of a checker may have to build a copy of
    /// the project, and the next is quick only if this one is left to end. It gives way to any caller.
    pub(crate) unfinished: Option<AbortOnDropHandle<()>>,
}

impl Explainer {
    pub(crate) async fn explain(self, mut diagnostics: Vec<Diagnostic>) -> Explained {
        if diagnostics.is_empty()
            || !(self.cx.setup.config.explain || self.effort == Effort::FixAll)
        {
            return Explained { diagnostics, unfinished: None };
        }
        let (deadline, caller_left) = (self.deadlines.unknown_names, CancellationToken::new());
        let _leave = caller_left.clone().drop_guard();
        let left = caller_left.clone();
        let (asker, mut diagnostics) =
            unblock(move || (self.read(&mut diagnostics, left), diagnostics)).await;
        if asker.problems.is_empty() || Instant::now() >= deadline {
            return Explained { diagnostics, unfinished: None };
        }
        let (sender, mut updates) = mpsc::unbounded_channel();
        let asking = AbortOnDropHandle::new(tokio::spawn(unblock_future(asker.run(sender))));
        loop {
            tokio::select! {
                biased;
                update = updates.recv() => match update {
                    Some((index, details)) => diagnostics[index].details = details,
                    None => break,
                },
                () = caller_left.cancelled() => break,
                () = sleep_until(deadline) => break,
            }
        }
        Explained { diagnostics, unfinished: Some(asking) }
    }

    /// Adds what the texts show, and returns what is left to ask.
    fn read(self, diagnostics: &mut [Diagnostic], caller_left: CancellationToken) -> Asker {
        let Self { cx, finders, drafts, changes, effort, deadlines } = self;
        let hunks = Hunks::of(&changes);
        let mut problems = Problem::all(diagnostics, &drafts, &hunks);
        if effort != Effort::FixAll {
            causes::link(&mut problems, &hunks);
            context::add(&mut problems, &hunks, &drafts);
        }
        for problem in &problems {
            diagnostics[problem.index].details = problem.error.details.clone();
        }
        let with_finder = |mut problem: Problem| {
            let is_wanted = problem.error.is_error() && problem.error.details.same_as.is_none();
            let finder = finders.get(&problem.error).filter(|_| is_wanted)?;
            problem.from_changes = candidates::from_changes(&problem, &hunks);
            Some((problem, Arc::clone(finder)))
        };
        let most = if let Effort::First(most) = effort { most } else { usize::MAX };
        Asker {
            problems: problems.into_iter().filter_map(with_finder).take(most).collect(),
            wants_declarations: effort != Effort::FixAll,
            deadlines,
            inquiry: Inquiry { cx, drafts, caller_left, deadline: deadlines.unknown_names },
        }
    }
}
