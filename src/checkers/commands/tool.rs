//! A command at its root: how it is started, on the saved files or on a private copy of them, and
//! how what it prints becomes diagnostics.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::process::Command;

use super::output::Finding;
use super::process::unhealthy;
use crate::checkers::discovery::marker::upward;
use crate::checkers::discovery::packages::Packages;
use crate::checkers::discovery::program::Program;
use crate::checkers::discovery::python;
use crate::checkers::discovery::site::Site;
use crate::checkers::spec::{Output, Spec};
use crate::checkers::{Answer, Overlays};
use crate::config::{claim_folder, create_private_dir};
use crate::disk::{self, real_path};
use crate::files::private_folder::{PrivateFolder, Reader};
use crate::files::snapshot::text_under;
use crate::lsp::ServerError;
use crate::model::diagnostic::{Diagnostic, Severity, order_and_collapse};
use crate::model::notebook::Script;
use crate::model::position::{Encoding, LineIndex, Position};

pub(crate) struct Tool {
    pub(super) spec: Arc<Spec>,
    pub(super) program: Program,
    pub(super) root: PathBuf,
    pub(super) site: Site,
    /// Those with which the project runs it.
    pub(super) arguments: Vec<String>,
    /// See [`Program::scripts`].
    scripts: Vec<PathBuf>,
    /// The folder for its copy and its caches.
    home: PathBuf,
    _lock: File,
}

impl Tool {
    pub(crate) fn new(
        spec: &Arc<Spec>,
        program: Program,
        root: &Path,
        site: &Site,
        arguments: Vec<String>,
    ) -> Result<Self, ServerError> {
        let (home, lock) = claim_folder(&site.state.checker_build(root, Some(&spec.name)))
            .map_err(|error| {
                ServerError::CannotStart(format!("its build folder cannot be written: {error}"))
            })?;
        let scripts = program.scripts(spec, root, &site.workspace);
        let (spec, root, site) = (Arc::clone(spec), root.to_owned(), site.clone());
        Ok(Self { spec, program, root, site, arguments, scripts, home, _lock: lock })
    }

    pub(super) fn private_folder(&self) -> PrivateFolder {
        let Site { workspace, state, .. } = &self.site;
        let packages = upward(&self.root, workspace)
            .flat_map(|folder| self.spec.copies.iter().map(|it| folder.join(it)));
        PrivateFolder::new(workspace, state.path(), &self.home.join("sources"), Reader::Linter)
            .copying_all_of(packages.collect())
    }

    pub(super) fn packages(&self) -> Packages {
        Packages::new(&self.spec, &self.root, &self.site)
    }

    pub(super) fn honours_overlay(&self, path: &Path) -> bool {
        path.starts_with(&self.site.workspace) && !self.scripts.iter().any(|script| script == path)
    }

    /// Where it runs in the workspace. A script is named, and trusted, by its path from the top.
    pub(super) fn folder(&self) -> &Path {
        let has_script = self.scripts.iter().any(|it| it != self.program.file());
        if has_script { &self.site.workspace } else { &self.root }
    }

    /// The executable with its environment, to run in `tree`: the workspace or a copy of it.
    pub(super) fn command(&self, tree: &Path) -> Command {
        self.command_of(self.program.clone(), tree)
    }

    /// The same for another executable of its package.
    pub(super) fn command_of(&self, mut program: Program, tree: &Path) -> Command {
        let top = &self.site.workspace;
        // What the copy lacks, such as an environment, is taken from the workspace.
        let in_tree = |path: &Path| {
            let copy = path.strip_prefix(top).ok().map(|inside| tree.join(inside));
            copy.filter(|it| it.exists()).unwrap_or_else(|| path.to_owned())
        };
        // A script of the project's may find the sources from its own place.
        program.executable = in_tree(&program.executable);
        let mut command = program.command(&in_tree(self.folder()));
        command.env("NO_COLOR", "1").env("PYTHONDONTWRITEBYTECODE", "1").env("PYTHONUTF8", "1");
        if self.spec.checks_python() {
            let path = python::import_path(&self.root, &self.site, &self.program);
            let path = std::env::join_paths(path.iter().map(|it| in_tree(it))).unwrap_or_default();
            command.envs(python::variables(&self.root, &self.site)).env("PYTHONPATH", path);
        }
        if tree != top {
            command.envs(tree.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)));
        }
        command.envs(self.spec.configuration(&self.build(tree)).env.unwrap_or_default());
        command
    }

    /// What `{build}` stands for. Each tree has its own, since a cache may hold absolute paths.
    pub(super) fn build(&self, tree: &Path) -> PathBuf {
        let folder = self.home.join(if tree == self.site.workspace { "saved" } else { "unsaved" });
        // If this fails, a tool that needs the folder reports that itself.
        let _ = create_private_dir(&folder);
        folder
    }

    /// How a command in [`folder`](Self::folder) names a file, so that it cannot pass for an option.
    pub(super) fn argument_for(&self, file: &Path) -> PathBuf {
        let relative = file.strip_prefix(self.folder()).unwrap_or(file);
        let is_plain = relative.to_string_lossy().starts_with(char::is_alphanumeric);
        if is_plain { relative.to_owned() } else { Path::new(".").join(relative) }
    }

    /// The findings of a run in `tree` that name a file, under their paths in the workspace.
    pub(super) fn locate(
        &self,
        findings: Vec<Finding>,
        tree: &Path,
    ) -> Result<BTreeMap<PathBuf, Vec<Finding>>, ServerError> {
        let top = &self.site.workspace;
        let folder = tree.join(self.folder().strip_prefix(top).unwrap_or(Path::new("")));
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for mut finding in findings {
            let named = real_path(&folder.join(&finding.file));
            let path = match named.strip_prefix(tree) {
                _ if !named.is_file() => continue,
                Ok(inside) => top.join(inside),
                Err(_)
                    if named.strip_prefix(top).is_ok_and(|inside| {
                        real_path(&tree.join(inside)).starts_with(tree)
                            && tree.join(inside).is_file()
                    }) =>
                {
                    return Err(unhealthy(
                        "unsaved texts cannot be checked, since it reads the project rather than its copy",
                    ));
                }
                Err(_) => named,
            };
            // An error must read the same in both trees, or it would count as new.
            finding.message =
                finding.message.replace(&*tree.to_string_lossy(), &top.to_string_lossy());
            by_file.entry(path).or_default().push(finding);
        }
        Ok(by_file)
    }

    pub(super) fn answer(
        &self,
        findings: BTreeMap<PathBuf, Vec<Finding>>,
        overlays: &Overlays,
        severity: impl Fn(Option<Severity>) -> Severity,
    ) -> Answer {
        let source =
            if self.spec.output == Some(Output::Tsc) { "tsc" } else { self.spec.tool_name() };
        let diagnostics = |(path, findings): (PathBuf, Vec<Finding>)| {
            let text = text_under(overlays, &path).unwrap_or_default();
            let usual = if self.spec.counts_bytes { Encoding::Utf8 } else { Encoding::Utf32 };
            let lines = LineIndex::new(&text, findings[0].encoding.unwrap_or(usual));
            let zero_based = |number: u32| number.saturating_sub(1) as usize;
            let decode = |at: Position| lines.decode(zero_based(at.line), zero_based(at.column));
            let script = findings[0].cell.and_then(|_| Script::of(&text));
            let diagnostic = |found: Finding| {
                let in_a_cell = || script.as_ref()?.locate_in_cell(found.cell?, found.start, &text);
                let (start, end, cell) = match in_a_cell() {
                    Some((at, cell)) => (at, at, Some(cell)),
                    None => (decode(found.start), decode(found.end), None),
                };
                let mut diagnostic = Diagnostic {
                    source: Some(source.to_owned()),
                    code: found.code,
                    ..Diagnostic::new(&path, start, severity(found.severity), found.message)
                        .ending_at(end)
                };
                if cell.is_some() {
                    diagnostic.details.get_mut().cell = cell;
                }
                diagnostic
            };
            let mut diagnostics = findings.into_iter().map(diagnostic).collect();
            order_and_collapse(&mut diagnostics);
            (path, diagnostics)
        };
        Answer { files: findings.into_iter().map(diagnostics).collect(), ..Answer::default() }
    }

    /// The checker's project files, at its root and above.
    pub(super) fn settings(&self) -> impl Iterator<Item = PathBuf> {
        let folders = upward(&self.root, &self.site.workspace);
        let files = folders.flat_map(|it| std::fs::read_dir(it).into_iter().flatten().flatten());
        files.map(|it| it.path()).filter(|path| self.spec.is_project_file(path))
    }

    /// Whether a line of those satisfies `test`.
    pub(super) fn any_setting(&self, test: impl Fn(&str) -> bool) -> bool {
        let mut texts = self.settings().filter_map(|path| disk::read_text(&path).ok());
        texts.any(|text| text.lines().any(&test))
    }
}

/// What a command fails with when it is given up on. The lease then drops its run, which kills it.
pub(super) fn hung(limit: Duration) -> BoxFuture<'static, ServerError> {
    Box::pin(async move {
        ServerError::Down(format!("it gave no answer for {} s", limit.as_secs_f32()))
    })
}
