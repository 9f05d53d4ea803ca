//! Which checkers the whole project gets, and whether they work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use super::lease::Lease;
use super::pool::Slot;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::roots::Root;
use crate::checkers::discovery::router::Reason;
use crate::checkers::spec::Spec;
use crate::checkers::{Answer, language};
use crate::disk;
use crate::model::diagnostic::Diagnostic;

/// A file may be one that the checker leaves out, or in which it gives up early.
const FILES_TRIED: usize = 4;

/// One checker at one root.
pub(crate) struct Post {
    pub(crate) slot: Arc<Slot>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) root: Root,
    /// Why this checker, to follow "as".
    pub(crate) reason: String,
    /// The checker that is wanted here, which may be another one.
    pub(crate) wanted: (Arc<Spec>, Candidates),
    /// Whether the project or the configuration asks for that one.
    pub(crate) is_asked_for: bool,
}

impl Post {
    pub(crate) fn languages(&self) -> BTreeSet<&str> {
        self.files.iter().map(|file| language::name(file)).collect()
    }
}

impl Workspace {
    pub(crate) async fn posts(&self) -> Vec<Post> {
        let survey = |this: &Self, tree: &mut super::tree::Tree| {
            let assigned = this.assign(tree.timeline.files_under(this.root()), Spec::claims);
            assigned.into_iter().filter_map(|(slot, files)| this.post(slot, files)).collect()
        };
        self.look(Vec::new(), survey).await
    }

    fn post(&self, slot: Arc<Slot>, files: Vec<PathBuf>) -> Option<Post> {
        let spec = Arc::clone(&slot.spec);
        let route = self.router().route(&spec, files.first()?)?;
        let (wanted, why) = match &route.reason {
            Reason::InsteadOf(wanted, why) => (*wanted, &**why),
            why => (&spec, why),
        };
        let reason = match &route.reason {
            Reason::Configured(file) => format!("{} calls for it", self.name(file)),
            Reason::Default if spec.has_chosen_command() => {
                "your configuration names it".to_owned()
            }
            Reason::Demanded => "your configuration names it".to_owned(),
            Reason::Default => "it is the default".to_owned(),
            Reason::InsteadOf(wanted, _) => format!("{} cannot run", wanted.name),
        };
        Some(Post {
            wanted: (Arc::clone(wanted), Candidates::find(wanted, self.site(), &slot.root)),
            is_asked_for: !matches!(why, Reason::Default),
            root: route.root.clone(),
            slot,
            files,
            reason,
        })
    }

    /// Breaks a file in memory, and returns the error that the checker then finds in it.
    pub(crate) async fn prove(&self, post: &Post) -> Result<Diagnostic, String> {
        let mut lease = Lease::take(self, &post.slot).await;
        let mut files: Vec<_> = post.files.iter().collect();
        // Scripts at the top of a project are the likeliest to be outside its build.
        files.sort_by_key(|file| !file.iter().any(|part| part == "src"));
        let mut failure = "it found nothing wrong with a broken file".to_owned();
        for file in files.into_iter().take(FILES_TRIED) {
            let Ok(text) = disk::read_text(file) else { continue };
            let asked = std::slice::from_ref(file);
            let saved = lease.read(asked).await.map_err(|note| note.message)?;
            let broken = format!("{}\n{}\n", &*text, language::broken_line(file));
            let overlays = [(file.clone(), Some(broken.into()))].into();
            let answer = saved.checker.ask(asked, &overlays).await.map_err(|it| it.to_string())?;
            let is_new = |error: &&Diagnostic| errors(&saved.answer, file).all(|old| old != *error);
            if let Some(error) = errors(&answer, file).find(is_new) {
                return Ok(error.clone());
            }
            if let Some(gap) = answer.gaps.get(file) {
                failure = format!("{}: {}", self.name(file), gap.reason);
            }
        }
        Err(failure)
    }
}

fn errors<'a>(answer: &'a Answer, file: &Path) -> impl Iterator<Item = &'a Diagnostic> + use<'a> {
    answer.files.get(file).into_iter().flatten().filter(|found| found.is_error())
}
