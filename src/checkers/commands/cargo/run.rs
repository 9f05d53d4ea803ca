//! One run of cargo, on the saved files or on a private copy of them.

mod command;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::watch;

pub(super) use self::command::stdout;
use super::ending::{Ending, Facts};
use super::implied_features::{self, Implied};
use super::links::SymbolicLinks;
use super::manifest_errors::{self, Workspace};
use super::messages::{self, Messages, STALE_LOCK_FILE};
use super::outcome::{Outcome, Read};
use super::private_build::{OpenBuild, PrivateBuild};
use super::progress::Progress;
use super::selection::{Selection, argument};
use super::selector::{ALL_TARGETS, Selector};
use super::targets::{self, Targets, paths_beyond};
use super::{bar, seed, units};
use crate::checkers::Overlays;
use crate::checkers::commands::process::{self, Finished, unhealthy};
use crate::checkers::discovery::cargo::{LOCK_FILE, MANIFEST};
use crate::checkers::discovery::program::Program;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::spec::Spec;
use crate::disk;
use crate::lsp::ServerError;
use crate::model::uri::normalize;

pub(super) struct Cargo {
    pub(super) spec: Arc<Spec>,
    pub(super) program: Program,
    pub(super) root: PathBuf,
    /// The workspace's root, below which its path dependencies may lie.
    pub(super) top: PathBuf,
    /// The target folder for the saved files.
    pub(super) target: PathBuf,
    pub(super) private: PrivateBuild,
    /// The two target folders of `cargo check`. A linter's start as copies of them.
    pub(super) compilers_target: PathBuf,
    pub(super) compilers_private_target: PathBuf,
    /// Whether the lock file may have changed since the last run on the saved files.
    pub(super) has_a_new_lock_file: AtomicBool,
    /// Whether it runs beside `cargo check` of the active configuration.
    pub(super) is_secondary: bool,
    /// Whether even a lock file that being offline makes no difference to must stay as it is.
    pub(super) must_not_write: AtomicBool,
    /// When a run last began or printed a line, and its process.
    pub(super) last_output: Mutex<(Instant, Option<u32>)>,
    /// Those with which the project runs it, or that select its configuration.
    pub(super) arguments: Vec<String>,
    /// Of the latest run on the saved files.
    pub(super) progress: watch::Sender<Progress>,
    /// `None` once they may have changed. If cargo could not list them, they are empty until the next run.
    pub(super) targets: Mutex<Option<Arc<Targets>>>,
    /// All that runs have shown since a manifest last changed.
    pub(super) implied_features: Mutex<Implied>,
}

/// Where a run takes place.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The workspace, or a copy of it.
    tree: &'a Path,
    target: &'a Path,
    /// Whether all texts in it are the saved ones.
    is_saved: bool,
}

impl Cargo {
    /// Checks the saved files, all targets or a `selection`.
    pub(super) async fn check_saved(
        &self,
        subject: Option<PathBuf>,
        selection: Option<&Selection>,
    ) -> Result<Outcome, ServerError> {
        let is_behind = self.progress.borrow().is_behind() && !self.is_secondary;
        self.progress
            .send_modify(|it| it.begin(subject.clone(), selection.is_some(), Instant::now()));
        self.targets.lock().take_if(|it| it.all.is_empty());
        let targets = self.targets().await;
        // Without it, the run only takes longer.
        let _ = self.seed(&targets);
        if !self.is_secondary {
            self.progress.send_modify(|it| it.expect(targets.always_checked().map(targets::root)));
        }
        // A leaf that holds the subject goes before whatever the last run left undone.
        let goes_first = is_behind && selection.is_none() && self.words().contains(&ALL_TARGETS);
        let first = match subject.filter(|_| goes_first).map(|it| targets.holding(&it)).as_deref() {
            Some([own]) => argument(own).map(|it| [it]),
            _ => None,
        };
        let check = async |tree: &Path, target: &Path| {
            let place = Place { tree, target, is_saved: true };
            if let Some(first) = &first {
                self.run(place, Some(first), None).await?;
            }
            self.check(place, selection).await
        };
        let outcome = match check(&self.top, &self.target).await {
            // Offline, cargo would lock whatever old versions it has. In the copy, that does no harm.
            Err(ServerError::Unhealthy(why))
                if why.starts_with(STALE_LOCK_FILE) && !self.is_only_a_user() =>
            {
                match self.copy_with(&Overlays::new(), false).await {
                    Ok(copy) => check(copy.folder.path(), &copy.target).await,
                    Err(error) => Err(error),
                }
            }
            outcome => outcome,
        };
        let has_succeeded = outcome.as_ref().is_ok_and(|it| it.succeeded);
        self.progress.send_modify(|it| it.end(has_succeeded, Instant::now()));
        outcome
    }

    /// Checks a copy of the workspace. If it `starts_over`, that takes the dependencies built since it was made.
    pub(super) async fn check_unsaved(
        &self,
        overlays: &Overlays,
        selection: Option<&Selection>,
        starts_over: bool,
    ) -> Result<Outcome, ServerError> {
        let copy = self.copy_with(overlays, starts_over).await?;
        self.check(
            Place { tree: copy.folder.path(), target: &copy.target, is_saved: false },
            selection,
        )
        .await
    }

    async fn copy_with(
        &self,
        overlays: &Overlays,
        starts_over: bool,
    ) -> Result<OpenBuild, ServerError> {
        let seeds = vec![self.compilers_private_target.clone(), self.target.clone()];
        let mut copy = self.private.open(seeds, starts_over).await.map_err(unhealthy)?;
        let mut required = units::all_sources(&self.target, &self.root);
        required.retain(|path| path.starts_with(&self.top) && !path.starts_with(&self.target));
        copy.folder.show(overlays, &required).map_err(unhealthy)?;
        Ok(copy)
    }

    /// Gives the target folder for the saved files the dependencies that have been compiled elsewhere.
    fn seed(&self, targets: &Targets) -> io::Result<()> {
        let (lock_file, private) = (self.root.join(LOCK_FILE), self.private.target());
        let is_new = self.has_a_new_lock_file.swap(false, Ordering::Relaxed);
        // All runs so far may have been in the copy, for want of a lock file.
        if is_new && seed::lacks_most_of(&self.target, &private) {
            seed::from_fetched(&private, &lock_file, &self.target)
        } else if self.target.exists() {
            Ok(())
        } else if self.is_secondary {
            seed::from_own(&self.compilers_target, &self.target)
        } else {
            seed::from_fetched(&targets.build_folder, &lock_file, &self.target)
        }
    }

    /// The workspace's targets, if a run can leave some of them out.
    pub(super) async fn selectable_targets(&self) -> Option<Arc<Targets>> {
        self.selector()?;
        Some(self.targets().await)
    }

    fn selector(&self) -> Option<Selector<'_>> {
        Selector::of(&self.words()).filter(|_| !self.spec.has_chosen_command())
    }

    fn words(&self) -> Vec<&str> {
        self.spec.command.iter().skip(1).chain(&self.arguments).map(String::as_str).collect()
    }

    /// The outcome names files by their paths in the workspace.
    async fn check(
        &self,
        place @ Place { tree, target, is_saved }: Place<'_>,
        selection: Option<&Selection>,
    ) -> Result<Outcome, ServerError> {
        let root = self.root_in(tree);
        if !root.join(MANIFEST).exists() {
            return Err(unhealthy("the file belongs to no crate; add a Cargo.toml"));
        }
        let began = units::forget_backdated(target, &root, tree).map_err(unhealthy)?;
        let selection = selection.cloned().map(Mutex::new);
        let Finished { status, stdout: mut output, stderr: log } =
            self.run_for(selection.as_ref(), place).await?;
        let selection = selection.map(Mutex::into_inner);
        let has_implied_features = self.take_implied_features(&mut output, tree).await;

        // An error must read the same in both trees, or it would count as new.
        let as_saved = |text: &str| {
            text.replace(&*tree.to_string_lossy(), &self.top.to_string_lossy())
                .replace(&*target.to_string_lossy(), &self.target.to_string_lossy())
        };
        let mut messages = self.messages(&output, tree).await;
        messages.files.values_mut().flatten().for_each(|it| it.message = as_saved(&it.message));
        let log = as_saved(&log);
        let has_passed = selection.as_ref().map_or(status.success(), |it| {
            !it.has_failed() && (it.is_through() || status.success())
        });
        let targets = self.targets().await;
        let facts = Facts {
            has_passed,
            has_implied_features,
            is_in_a_copy: tree != self.top,
            can_spare_a_member: self.spec.build.is_active()
                && targets.members().nth(1).is_some()
                && !self.is_only_a_user(),
        };
        let (succeeded, obstacle) = match Ending::of(facts, &mut messages, &log) {
            Ending::Passed => (true, None),
            Ending::Rejected => (false, None),
            Ending::Obstructed(cause) => (false, Some(cause)),
            Ending::Failed => return self.failure(&log, tree, &targets),
        };
        let can_be_narrowed = self.selector().is_some() && targets.can_be_narrowed();
        let is_narrow = selection.is_some();
        // After a failure, the next run may leave out what this one did not reach. A build script may have
        // stopped only a library's unit tests, which nothing but a selection tells apart from it.
        let needs_a_selection = (can_be_narrowed && !succeeded) || obstacle.is_some();
        let selection = selection.or_else(|| {
            let mut all = needs_a_selection.then(|| Selection::all(&targets))?;
            output.lines().for_each(|line| all.read(line.as_bytes(), tree, &self.top));
            Some(all)
        });
        let artifacts = std::mem::take(&mut messages.artifacts);
        let units = units::sources_read(target, &root, &artifacts, began);
        let read: Vec<_> = units.map(|it| self.in_the_workspace(&it, tree, &targets)).collect();
        let inputs = self.inputs_among(&read, target);
        let mut outcome = match &selection {
            Some(selection) => Outcome::of_some(selection, is_narrow, messages, read, succeeded),
            None => Outcome::of_all(&targets, messages, read, succeeded),
        };
        outcome.answer.inputs = inputs;
        if let Some(cause) = obstacle {
            outcome.put_gaps_down_to(cause);
        } else if !is_saved || self.is_secondary {
            outcome.answer.gaps.clear();
        }
        Ok(outcome)
    }

    /// Reads the output of a run in `tree`.
    pub(super) async fn messages(&self, output: &str, tree: &Path) -> Messages {
        let (root, targets) = (self.root_in(tree), self.targets().await);
        let saved = |file: &Path| self.saved(&normalize(&root.join(file)), tree);
        Messages::read(output, saved, &targets.links)
    }

    /// A target's root file keeps the name that cargo knows it by, beside its real one.
    fn in_the_workspace(&self, sources: &[PathBuf], tree: &Path, targets: &Targets) -> Read {
        let root = sources.first().and_then(|it| self.saved(it, tree));
        let files = sources.iter().filter_map(|it| self.saved(it, tree));
        (root.clone(), files.map(|it| targets.links.resolve(it)).chain(root).collect())
    }

    /// The workspace's file for one in `tree`.
    fn saved(&self, path: &Path, tree: &Path) -> Option<PathBuf> {
        Some(self.top.join(path.strip_prefix(tree).ok()?))
    }

    /// The files that are no Rust, such as those of `include_str!`, each with the root file of its reader.
    fn inputs_among(&self, read: &[Read], target: &Path) -> Vec<(PathBuf, PathBuf)> {
        let all = read.iter().flat_map(|(root, files)| files.iter().zip(root.iter().cycle()));
        let inputs = all.filter(|(it, _)| !self.spec.reads(it) && !it.starts_with(target));
        inputs.map(|(input, root)| (input.clone(), root.clone())).collect()
    }

    /// Takes the leaves with [implied features](implied_features) out of the output of a run in `tree`.
    /// Returns whether there were any.
    pub(super) async fn take_implied_features(&self, output: &mut String, tree: &Path) -> bool {
        let targets = self.targets().await;
        let applies = LazyCell::new(|| {
            self.spec.build.is_active()
                && !self.spec.has_chosen_command()
                && implied_features::are_always_named(&self.root, &self.top)
        });
        let can_require = |root: &Path, feature: &str| {
            let saved = self.saved(root, tree)?;
            (targets.has_feature(&saved, feature) && *applies).then_some(saved)
        };
        let found = implied_features::take(output, can_require);
        let has_any = !found.is_empty();
        self.implied_features.lock().extend(found);
        has_any
    }

    /// What a run comes to that has failed with no error of the compiler's.
    fn failure(&self, log: &str, tree: &Path, targets: &Targets) -> Result<Outcome, ServerError> {
        let read =
            |path: &Path| disk::read_text(&tree.join(path.strip_prefix(&self.top).ok()?)).ok();
        let has_package = |name: &str| targets.members().any(|it| it == name);
        let workspace = Workspace { root: &self.root, has_package: &has_package, read: &read };
        let error = manifest_errors::read(log, &workspace).filter(|_| !self.is_only_a_user());
        error
            .map(Outcome::of_a_rejected_manifest)
            .ok_or_else(|| unhealthy(messages::explain_failure(log, &self.root_in(Path::new("")))))
    }

    async fn run_for(
        &self,
        selection: Option<&Mutex<Selection>>,
        place: Place<'_>,
    ) -> Result<Finished, ServerError> {
        let targets = self.targets().await;
        let by_name =
            selection.zip(self.selector()).filter(|(it, _)| it.lock().names_its_leaves(&targets));
        let Some((selected, selector)) = by_name else {
            return self.run(place, None, selection).await;
        };
        let run = async |arguments: Option<Vec<String>>| match arguments {
            Some(it) => self.run(place, Some(&it), selection).await,
            None => Ok(Finished::default()),
        };
        let first = selected.lock().first_arguments(&targets);
        let first = run(first).await?;
        // Cargo has not got as far as compiling, and would fail in the same way again.
        if !first.status.success() && first.stdout.is_empty() {
            return Ok(first);
        }
        let last = selected.lock().last_arguments(&targets, &selector);
        Ok(first.followed_by(&run(last).await?))
    }

    pub(super) fn root_in(&self, tree: &Path) -> PathBuf {
        tree.join(self.root.strip_prefix(&self.top).unwrap_or(&self.root))
    }

    /// `only` has the arguments that select targets, in place of the command's own.
    async fn run(
        &self,
        place: Place<'_>,
        only: Option<&[String]>,
        selection: Option<&Mutex<Selection>>,
    ) -> Result<Finished, ServerError> {
        let root = self.root_in(place.tree);
        let saved = |path: &Path| Some(self.root.join(path.strip_prefix(&root).ok()?));
        if place.is_saved {
            let own_units = self.targets().await.most_units();
            self.progress.send_modify(|it| it.begin_a_command(place.tree, own_units));
        }
        let watch = |line: &[u8]| {
            self.last_output.lock().0 = Instant::now();
            let drawn = String::from_utf8_lossy(line);
            let line = bar::remove(&drawn);
            let line = line.as_bytes();
            if place.is_saved {
                self.progress.send_modify(|it| {
                    it.bar.read(&drawn, Instant::now());
                    it.read(line, saved, Instant::now());
                });
            }
            let Some(mut selection) = selection.map(Mutex::lock) else {
                return ControlFlow::Continue(());
            };
            selection.read(line, place.tree, &self.top);
            if selection.is_through() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let process = process::spawn(self.command(place, only).await)?;
        *self.last_output.lock() = (Instant::now(), process.0.id());
        let finished = process::follow(process, &watch).await?;
        Ok(Finished { stderr: bar::remove(&finished.stderr).into_owned(), ..finished })
    }

    /// Whether it is an example or the like, none of whose sources is asked about.
    pub(super) fn is_only_a_user(&self) -> bool {
        is_aside(&self.root, &self.top) && self.progress.borrow().subject.is_none()
    }

    pub(super) async fn targets(&self) -> Arc<Targets> {
        if let Some(known) = &*self.targets.lock() {
            return Arc::clone(known);
        }
        let Some(own) = self.metadata(&self.root).await else {
            return Arc::clone(self.targets.lock().insert(Arc::default()));
        };
        let (mut outside, mut tried) = (Vec::new(), HashSet::new());
        loop {
            let paths = paths_beyond(&own.packages.iter().chain(&outside).collect::<Vec<_>>());
            let Some(path) = paths.into_iter().find(|it| tried.insert(it.clone())) else { break };
            outside.extend(self.metadata(&path).await.into_iter().flat_map(|it| it.packages));
        }
        let links = SymbolicLinks::find(&self.root, &self.top);
        Arc::clone(self.targets.lock().insert(Arc::new(Targets::new(&own, &outside, links))))
    }
}
