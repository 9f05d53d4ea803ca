//! Which checkers the whole project gets, and whether they work.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::roots::Root;
use crate::checkers::discovery::router::Reason;
use crate::checkers::language;
use crate::checkers::spec::Spec;
use crate::delta::{Baselines, Scope, compare};
use crate::files::Snapshot;
use crate::model::diagnostic::{Diagnostic, SeverityFilter};
use crate::pool::{Assignment, Context, Slot, assign};

/// A file may be one that the checker leaves out, or in which it gives up early.
const FILES_TRIED: usize = 4;

/// The checker that some files of the project get, and why.
pub(super) struct Choice {
    pub(super) slot: Arc<Slot>,
    pub(super) files: Vec<PathBuf>,
    pub(super) root: Root,
    /// Why this checker, to follow "as".
    pub(super) reason: String,
    /// The checker that is wanted here, which may be another one.
    pub(super) wanted: (Arc<Spec>, Candidates),
    /// Whether the project or the configuration asks for that one.
    pub(super) is_asked_for: bool,
}

pub(super) fn choices(cx: &Context) -> Vec<Choice> {
    let assigned = assign(cx, cx.refresh(&[]).files_under(cx.setup.root()), Spec::claims);
    assigned.into_iter().filter_map(|it| Choice::new(cx, it)).collect()
}

impl Choice {
    fn new(cx: &Context, Assignment { slot, files }: Assignment) -> Option<Self> {
        let spec = Arc::clone(&slot.spec);
        let route = cx.setup.router().route(&spec, files.first()?)?;
        let (wanted, why) = match &route.reason {
            Reason::InsteadOf(wanted, why) => (*wanted, &**why),
            why => (&spec, why),
        };
        let reason = match &route.reason {
            Reason::Configured(file) => format!("{} calls for it", cx.setup.name(file)),
            Reason::Default if !spec.has_chosen_command() => "it is the default".to_owned(),
            Reason::Default | Reason::Demanded => "your configuration names it".to_owned(),
            Reason::InsteadOf(wanted, _) => format!("{} cannot run", wanted.name),
        };
        Some(Self {
            wanted: (Arc::clone(wanted), Candidates::find(wanted, &cx.setup.site, &slot.root)),
            is_asked_for: !matches!(why, Reason::Default),
            root: route.root.clone(),
            slot,
            files,
            reason,
        })
    }

    pub(super) fn languages(&self) -> BTreeSet<&str> {
        self.files.iter().map(|file| language::name(file)).collect()
    }

    /// Breaks a file in memory, and returns the error that the checker then finds in it.
    pub(super) async fn prove(&self, cx: &Context) -> Result<Diagnostic, String> {
        let mut files = self.files.clone();
        // Scripts at the top of a project are the likeliest to be outside its build.
        files.sort_by_key(|file| !file.iter().any(|part| part == "src"));
        files.truncate(FILES_TRIED);
        let mut failure = "it found nothing wrong with a broken file".to_owned();
        for file in files {
            let batch = Scope::of_files(&self.slot.spec, vec![file.clone()]).into_one_batch();
            let path = file.clone();
            let snapshots = move |saved: Snapshot| {
                let line = language::broken_line(&path);
                let broken = saved.text(&path).map(|text| format!("{}\n{line}\n", &*text).into());
                (saved.clone(), saved.with(&[(path.clone(), broken)].into()))
            };
            let compared =
                compare(cx, &self.slot, batch, Baselines::All, SeverityFilter::Errors, snapshots);
            let comparison = compared.await.map_err(|note| note.message)?;
            if let Some(error) = comparison.introduced().find(|found| found.path == file) {
                return Ok(error.clone());
            }
            if let Some(gap) = comparison.gaps().get(&file) {
                failure = format!("{}: {}", cx.setup.name(&file), gap.reason);
            }
        }
        Err(failure)
    }
}
