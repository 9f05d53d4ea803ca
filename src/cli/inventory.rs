//! Which checkers the whole project gets, and whether they work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::roots::Root;
use crate::checkers::discovery::router::Reason;
use crate::checkers::discovery::standing::{Standing, standing};
use crate::checkers::discovery::unsupported;
use crate::checkers::discovery::usage::Usage;
use crate::checkers::spec::Spec;
use crate::checkers::{Gap, language};
use crate::delta::{Baselines, Scope, compare};
use crate::disk;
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

/// The checkers that the project has adopted and that none of `choices` is, each with the file that shows it.
pub(super) fn not_run(cx: &Context, choices: &[Choice]) -> BTreeMap<&'static str, PathBuf> {
    let folders = choices.iter().flat_map(|it| it.slot.root.ancestors()).chain([cx.setup.root()]);
    let folders: BTreeSet<_> = folders.filter(|it| it.starts_with(cx.setup.root())).collect();
    let specs: Vec<_> = choices.iter().flat_map(|it| [&*it.slot.spec, &*it.wanted.0]).collect();
    unsupported::not_run(&Vec::from_iter(folders), &specs)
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

    /// Each standing that the checker has, in words, with the files for which it has that.
    pub(super) fn standings(&self, cx: &Context) -> BTreeMap<String, Vec<&PathBuf>> {
        let (mut router, mut standings) = (cx.setup.router(), BTreeMap::<_, Vec<_>>::new());
        let spec = &self.slot.spec;
        for file in &self.files {
            let text = (!spec.foreign.is_empty()).then(|| disk::read_text(file).ok()).flatten();
            let words = match standing(&mut router, spec, file, &text.unwrap_or_default()) {
                Standing::Adopted => "adopted, so all new errors count".to_owned(),
                Standing::StandIn if spec.stands_in => {
                    "stand-in, as no type checker that can run is adopted, so only what is certain counts".to_owned()
                }
                Standing::StandIn => "stand-in, as there are no build settings, so only what is certain counts".to_owned(),
                Standing::Preview(main) => format!("stand-in, asked only while {} is late", main.name),
                Standing::Foreign(dialect) => format!("foreign, as written for {dialect}, so nothing counts"),
                Standing::LeftOut => "not asked, as the project does not give it these".to_owned(),
            };
            standings.entry(words).or_default().push(file);
        }
        standings
    }

    /// Breaks a file in memory, and returns the error that the checker then finds in it. That is `None`
    /// for a linter that ran, but that has no rule against the line.
    pub(super) async fn prove(&self, cx: &Context) -> Result<Option<Diagnostic>, String> {
        // A checker of scripts needs more for components, so those are what shows that it works.
        let mut files = self.files.clone();
        if self.slot.spec.plugin.is_some() && files.iter().any(|it| language::is_a_component(it)) {
            files.retain(|it| language::is_a_component(it));
        }
        // Scripts at the top of a project are the likeliest to be outside its build.
        let own = cx.setup.files_of(&self.slot.spec, &self.slot.root, &files);
        files = if own.is_empty() { files } else { own };
        let coverage = Usage::of(&self.slot.spec, &self.slot.root, cx.setup.root()).coverage;
        files.sort_by_key(|file| (!coverage.has(file), !file.iter().any(|part| part == "src")));
        files.truncate(FILES_TRIED);
        let mut failure = "it found nothing wrong with a broken file".to_owned();
        // A project need not fail on a linter's findings.
        let severity = if self.slot.spec.is_a_linter {
            SeverityFilter::Warnings
        } else {
            SeverityFilter::Errors
        };
        for file in files {
            let batch = Scope::of_files(&self.slot.spec, vec![file.clone()]).into_one_batch();
            let (path, spec) = (file.clone(), Arc::clone(&self.slot.spec));
            let snapshots = move |saved: Snapshot| {
                let line = spec.broken.as_deref().unwrap_or(language::broken_line(&path));
                let broken = saved.text(&path).map(|text| format!("{}\n{line}\n", &*text).into());
                (saved.clone(), saved.with(&[(path.clone(), broken)].into()))
            };
            let compared = compare(cx, &self.slot, batch, Baselines::All, severity, snapshots);
            let comparison = compared.await.map_err(|note| note.message)?;
            // Bad syntax is found even where packages are missing.
            let has_a_remedy =
                |gap: &Gap| gap.has_a_remedy() && self.slot.spec.leaves_out.is_none();
            if let Some(gap) = comparison.gaps().remove(&file).filter(has_a_remedy) {
                return Err(format!("{}: {}", cx.setup.name(&file), gap.reason));
            }
            if let Some(error) = comparison.introduced().find(|found| found.path == file) {
                return Ok(Some(error.clone()));
            }
            // A project may have turned off the rule that the line breaks.
            if (self.slot.spec.has_chosen_output() || self.slot.spec.broken.is_some())
                && comparison.gaps().is_empty()
            {
                return Ok(None);
            }
            if let Some(gap) = comparison.gaps().get(&file) {
                failure = format!("{}: {}", cx.setup.name(&file), gap.reason);
            }
        }
        Err(failure)
    }
}
