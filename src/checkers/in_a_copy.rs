//! A checker that runs in a private copy of the workspace, and answers by the workspace's own paths.
//!
//! Most servers read their settings, and look for imported files, only on disk. This is how they are
//! shown a state that differs from the disk in those.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::discovery::compile_commands;
use super::discovery::program::Program;
use super::discovery::python::{self, Environment};
use super::discovery::site::Site;
use super::spec::Spec;
use super::start::start;
use super::{Answer, Checker, Overlays};
use crate::config::claim_folder;
use crate::config::housekeeping::BuildLock;
use crate::disk::DiskChange;
use crate::files::private_folder::{PrivateFolder, Reader};
use crate::files::snapshot::text_under;
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::diagnostic::Diagnostic;

/// It shows the overlays with which it was started, and ignores those of a question.
pub(crate) struct InACopy {
    checker: Arc<dyn Checker>,
    to_the_copy: Relocation,
    to_the_workspace: Relocation,
    _locks: (File, [Option<BuildLock>; 2]),
}

struct Relocation {
    from: PathBuf,
    to: PathBuf,
}

impl InACopy {
    pub(crate) fn start(
        spec: &Arc<Spec>,
        mut program: Program,
        (root, site): (&Path, &Site),
        mut overlays: Overlays,
    ) -> Result<Self, ServerError> {
        let Site { workspace, state, .. } = site;
        let unwritable = |error| {
            ServerError::CannotStart(format!("its copy of the project cannot be written: {error}"))
        };
        let in_use = state.claim_build(workspace);
        let (home, lock) =
            claim_folder(&state.build(workspace).join("copies")).map_err(unwritable)?;
        // Some tools take a project's name from its folder.
        let top = home.join(workspace.file_name().unwrap_or_default());
        let to_the_copy = Relocation { from: workspace.clone(), to: top.clone() };

        for script in program.scripts(spec, root, workspace) {
            overlays.remove(&script);
        }
        let mut site_there = Site { workspace: top.clone(), ..site.clone() };
        let (linked, mut with_paths) = if spec.checks_python() {
            share_the_environment((root, site), &to_the_copy, (&mut program, &mut site_there))
        } else {
            Default::default()
        };
        if spec.is_project_file(compile_commands::NAME.as_ref()) {
            with_paths.extend(compile_commands::of(root));
        }
        // Their absolute paths would lead the checker back into the workspace.
        for path in with_paths {
            let text = text_under(&overlays, &path).map(|it| to_the_copy.text(&it).into());
            overlays.insert(path, text);
        }
        PrivateFolder::new(workspace, state.path(), &top, Reader::Linter)
            .linking_to(linked)
            .show(&overlays, &[])
            .map_err(unwritable)?;

        let root = to_the_copy.path(root);
        Ok(Self {
            _locks: (lock, [in_use, state.claim_build(&root)]),
            checker: start(spec, program, &root, &site_there, &[])?,
            to_the_copy,
            to_the_workspace: Relocation { from: top, to: workspace.clone() },
        })
    }
}

/// Gives the copy the project's Python environment, in which the packages that are installed in editable mode
/// are the copy's. Returns the [parts](Environment::parts) of one that lies in the workspace.
fn share_the_environment(
    (root, site): (&Path, &Site),
    to_the_copy: &Relocation,
    (program, site_there): (&mut Program, &mut Site),
) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let text = |path: &OsStr| path.to_string_lossy().into_owned();
    if !site.is_restricted {
        let mut folders = python::import_path(root, site, program);
        folders.retain(|it| !it.ends_with("site-packages"));
        let path = std::env::join_paths(folders.iter().map(|it| to_the_copy.path(it)));
        for variables in [&mut program.env, &mut site_there.toolchain.0] {
            variables.insert("PYTHONPATH".to_owned(), text(path.as_deref().unwrap_or_default()));
        }
    }
    let Some(environment) = Environment::of(root, site) else { return Default::default() };
    site_there.toolchain.0.insert("VIRTUAL_ENV".to_owned(), text(environment.prefix.as_ref()));
    // The project's settings may name it by a relative path.
    if environment.prefix.starts_with(&site.workspace) {
        environment.parts()
    } else {
        Default::default()
    }
}

impl Relocation {
    fn path(&self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(&self.from);
        inside.map_or_else(|_| path.to_owned(), |it| self.to.iter().chain(it).collect())
    }

    fn paths<C: FromIterator<PathBuf>>(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> C {
        paths.into_iter().map(|it| self.path(it.as_ref())).collect()
    }

    fn keys<T>(&self, map: BTreeMap<PathBuf, T>) -> BTreeMap<PathBuf, T> {
        map.into_iter().map(|(path, value)| (self.path(&path), value)).collect()
    }

    fn text(&self, text: &str) -> String {
        text.replace(&*self.from.to_string_lossy(), &self.to.to_string_lossy())
    }

    /// An error must read the same in both places, or it would count as new.
    fn diagnostic(&self, found: &mut Diagnostic) {
        (found.path, found.message) = (self.path(&found.path), self.text(&found.message));
        let details = found.details.get_mut();
        let related = details.related.iter_mut().map(|it| &mut it.path);
        let edits = details.suggestions.iter_mut().flat_map(|it| &mut it.edits);
        for path in related.chain(edits.map(|it| &mut it.path)) {
            *path = self.path(path);
        }
    }

    fn answer(&self, mut answer: Answer) -> Answer {
        answer.files.values_mut().flatten().for_each(|it| self.diagnostic(it));
        answer.gaps.values_mut().for_each(|it| it.reason = self.text(&it.reason));
        Answer {
            files: self.keys(answer.files),
            gaps: self.keys(answer.gaps),
            unbuilt: self.paths(answer.unbuilt),
            inactive: self.keys(answer.inactive),
            // These are facts about the saved files.
            outdates_earlier_ones: false,
            inputs: Vec::new(),
            ..answer
        }
    }
}

impl Checker for InACopy {
    fn notice(&self, _: Vec<DiskChange>) {}

    fn ask<'a>(
        &'a self,
        files: &'a [PathBuf],
        _: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        Box::pin(async move {
            let files: Vec<_> = self.to_the_copy.paths(files);
            Ok(self.to_the_workspace.answer(self.checker.ask(&files, &Overlays::new()).await?))
        })
    }

    fn look_up<'a>(
        &'a self,
        files: &'a [PathBuf],
        lookup: &'a Lookup,
        _: &'a Overlays,
    ) -> BoxFuture<'a, Result<Found, ServerError>> {
        Box::pin(async move {
            let files: Vec<_> = self.to_the_copy.paths(files);
            let mut found = self.checker.look_up(&files, lookup, &Overlays::new()).await?;
            let places = found.places.iter_mut().map(|it| &mut it.path);
            for path in places.chain(found.edits.iter_mut().map(|it| &mut it.path)) {
                *path = self.to_the_workspace.path(path);
            }
            Ok(found)
        })
    }

    fn honours_overlay(&self, _: &Path) -> bool {
        true
    }

    fn has_new_packages(&self) -> bool {
        false
    }

    fn activity(&self) -> String {
        self.checker.activity()
    }

    fn give_up(&self, limit: Duration) -> Option<BoxFuture<'_, ServerError>> {
        self.checker.give_up(limit)
    }

    fn process_id(&self) -> Option<u32> {
        self.checker.process_id()
    }
}
