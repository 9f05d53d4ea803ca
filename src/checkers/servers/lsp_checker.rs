//! A language server as one of a workspace's checkers: its documents follow the disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::driver::{Driver, Strategy};
use super::hosts;
use super::notebooks::Notebooks;
use super::options::ServerOptions;
use super::saved_texts::SavedTexts;
use super::shared_files::SharedFiles;
use crate::checkers::configurations::{Elsewhere, Passage, c, go, tsconfig};
use crate::checkers::discovery::packages::Packages;
use crate::checkers::discovery::program::Program;
use crate::checkers::discovery::project_file;
use crate::checkers::discovery::site::Site;
use crate::checkers::spec::{Builds, Spec};
use crate::checkers::{Answer, Checker, Overlays};
use crate::config::create_private_dir;
use crate::disk::{self, ChangeKind, DiskChange};
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::details::Suggestion;
use crate::model::diagnostic::Diagnostic;
use crate::model::notebook;
use crate::model::text::Text;

const MAX_OPEN_DOCUMENTS: usize = 64;
/// Past this, starting afresh is quicker than sending each text.
const MAX_TEXTS_SENT: usize = 500;

pub(crate) struct LspChecker {
    spec: Arc<Spec>,
    driver: Driver,
    pending: Mutex<Pending>,
    saved_texts: Mutex<SavedTexts>,
}

/// The changes that have not yet been sent to the server.
struct Pending {
    changes: Vec<DiskChange>,
    packages: Packages,
    shared_files: SharedFiles,
    must_reload: bool,
    must_restart: bool,
    /// Why a project file does not parse, if one does not.
    config_error: Option<String>,
}

impl LspChecker {
    pub(crate) fn start(
        spec: &Arc<Spec>,
        program: &Program,
        root: &Path,
        site: &Site,
        arguments: Vec<String>,
        shared_files: &[PathBuf],
    ) -> Result<Self, ServerError> {
        let options = ServerOptions {
            site: site.clone(),
            arguments,
            publishes_only_changes: spec.publishes_only_changes,
            is_alone: !spec.optional,
            ..ServerOptions::new(root)
        };
        let options = options.name(&spec.name);
        let build = options.build_folder();
        // If this fails, a server that needs the folder reports that itself.
        let _ = create_private_dir(&build);
        let word = |word: &String| word.replace("{build}", &build.to_string_lossy());
        let mut command: Vec<_> = spec.command.iter().map(word).collect();
        let hosted = spec.host.map(|it| hosts::prepare(it, spec, program, &build)).transpose()?;
        command.extend(options.arguments.iter().filter(|_| spec.host.is_some()).cloned());
        let program = hosted.as_ref().unwrap_or(program);
        let pending = Pending {
            changes: Vec::new(),
            packages: Packages::new(spec, root, site),
            shared_files: SharedFiles::read(shared_files),
            must_reload: false,
            must_restart: false,
            config_error: project_file::first_parse_error(root, |name| spec.is_project_file(name)),
        };
        Ok(Self {
            driver: Driver::spawn(program, &command, options.amended(&spec.configuration(&build)))?,
            spec: Arc::clone(spec),
            pending: pending.into(),
            saved_texts: Mutex::default(),
        })
    }

    fn packages_now(&self) -> Packages {
        let ServerOptions { root, site, .. } = &self.driver.options;
        self.pending.lock().packages.renewed(&self.spec, root, site)
    }

    /// Whether this is a change to a sibling project, which the server takes for a library and so
    /// reads again only when reloaded.
    fn is_to_a_library(&self, change: &DiskChange) -> bool {
        let is_watched = |folder: &PathBuf| change.path.starts_with(folder);
        self.driver.strategy().is_some_and(|strategy| strategy.recipe.caches_libraries())
            && self.spec.claims(&change.path)
            && !change.path.starts_with(&self.driver.options.root)
            && self.driver.client.state().watched_folders().iter().any(is_watched)
    }

    /// Brings the server's view up to date. Sends everything at once, so it cannot be left half
    /// done.
    fn synchronize(&self, strategy: &Strategy, overlays: &Overlays) -> Result<(), ServerError> {
        let client = &self.driver.client;
        let changes = std::mem::take(&mut self.pending.lock().changes);
        // A server that gets padded texts would take an event for an unopened file as a save.
        let sends_events_first = !client.state().pads_texts;
        let events = if strategy.is_slowed_by_events { &[] } else { &changes[..] };
        client.changed_on_disk(if sends_events_first { events } else { &[] })?;
        let needs_text = strategy.recipe.needs_changed_text(client);
        let mut paths: BTreeSet<_> =
            client.state().documents.keys().chain(overlays.keys()).cloned().collect();
        if needs_text {
            paths.extend(changes.iter().map(|change| change.path.clone()));
        }
        paths.retain(|path| !notebook::is_one(path));
        let mut saved_texts = self.saved_texts.lock();
        saved_texts
            .retain(|path| paths.contains(path) && changes.iter().all(|it| it.path != *path));
        // A server that meets an import before the unsaved file that it names may remember the miss.
        let (unsaved, saved): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|it| overlays.contains_key(it) && !it.exists());
        let mut touched: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        for path in unsaved.into_iter().chain(saved) {
            // An input is opened only to show a text that is not saved.
            let is_shown = overlays.contains_key(&path) || client.document(&path).is_some();
            let as_input = || {
                strategy
                    .recipe
                    .input_language(&path)
                    .filter(|_| is_shown && !self.spec.is_project_file(&path))
            };
            let Some(language_id) = self.spec.language_id(&path).or_else(as_input) else {
                continue;
            };
            let empty_text = || Text::from(strategy.recipe.empty_text());
            let wanted = match overlays.get(&path) {
                Some(overlay) => Some(overlay.clone().unwrap_or_else(empty_text)),
                None => saved_texts
                    .read(&path)
                    .or_else(|| strategy.recipe.keeps_deleted_files().then(empty_text)),
            };
            match (wanted, client.document(&path)) {
                (Some(text), Some(document)) if text == document.text => {}
                (Some(text), document) => {
                    self.driver.set_text(&path, language_id, &text)?;
                    if document.is_none() {
                        self.announce_unsaved(strategy, &path, ChangeKind::Created)?;
                    }
                    if !overlays.contains_key(&path) && !strategy.recipe.knows_only_checked_files()
                    {
                        client.saved(&path)?;
                    }
                    touched.push(path);
                }
                (None, Some(_)) => {
                    client.close(&path)?;
                    self.announce_unsaved(strategy, &path, ChangeKind::Deleted)?;
                }
                (None, None) => {}
            }
        }
        strategy.recipe.files_changed(&touched);
        let mut imported = overlays.clone();
        imported.retain(|path, _| self.spec.only_imports(path));
        strategy.recipe.show_imported(client, imported)?;
        client.changed_on_disk(if sends_events_first { &[] } else { events })
    }

    fn announce_unsaved(
        &self,
        strategy: &Strategy,
        path: &Path,
        kind: ChangeKind,
    ) -> Result<(), ServerError> {
        if path.exists() || !strategy.recipe.remembers_missing_files() {
            return Ok(());
        }
        self.driver.client.changed_on_disk(&[DiskChange { path: path.to_owned(), kind }])
    }

    async fn prepare(&self, overlays: &Overlays) -> Result<Strategy, ServerError> {
        let strategy = self.driver.ready().await?;
        let config_error = self.pending.lock().config_error.clone();
        if let Some(config_error) = config_error {
            return Err(ServerError::Unhealthy(config_error));
        }
        self.synchronize(&strategy, overlays)?;
        self.reload_if_needed(&strategy).await.map(|()| strategy)
    }

    async fn reload_if_needed(&self, strategy: &Strategy) -> Result<(), ServerError> {
        let Driver { client, options, .. } = &self.driver;
        let must_reload = self.pending.lock().must_reload;
        if must_reload && let Some(reload) = strategy.recipe.reload(client) {
            // The settings may name something that has only now been installed.
            let settings = strategy.recipe.requirements(options).merged(options).settings;
            client.modify(|state| state.settings = settings);
            reload.await?;
            self.pending.lock().must_reload = false;
        }
        Ok(())
    }

    fn open(&self, path: &Path) -> Result<(), ServerError> {
        let client = &self.driver.client;
        if client.document(path).is_none()
            && let (Some(id), Ok(text)) = (self.spec.language_id(path), disk::read_text(path))
        {
            client.open_as_saved(path, id, &text)?;
        }
        Ok(())
    }

    fn adopt_package_folders(&self) {
        let mut named = self.driver.client.state().watched_folders();
        named.retain(|base| base.ends_with("site-packages") || base.ends_with("dist-packages"));
        let mut pending = self.pending.lock();
        for folder in named {
            pending.packages.adopt(folder);
        }
    }

    fn close_the_oldest(&self, overlays: &Overlays) -> Result<(), ServerError> {
        let mut open: Vec<_> = {
            let state = self.driver.client.state();
            state
                .documents
                .iter()
                .map(|(path, document)| (document.changes_seen, path.clone()))
                .collect()
        };
        open.sort();
        let surplus = open.len().saturating_sub(MAX_OPEN_DOCUMENTS);
        let closable =
            open.iter().map(|(_, path)| path).filter(|path| !overlays.contains_key(*path));
        closable.take(surplus).try_for_each(|path| self.driver.close(path))
    }
}

/// Closes a document when it is dropped.
struct Close<'a>(&'a Driver, &'a Path);

impl Drop for Close<'_> {
    fn drop(&mut self) {
        let _ = self.0.close(self.1);
    }
}

impl Checker for LspChecker {
    fn notice(&self, changes: Vec<DiskChange>) {
        let packages = self.packages_now();
        let needs_reload = |change: &DiskChange| {
            let is_outdated = |it: &Strategy| {
                self.spec.is_a_source(&change.path) && it.recipe.is_outdated_by(change)
            };
            self.is_to_a_library(change) || self.driver.strategy().is_some_and(is_outdated)
        };
        let mut must_reload = changes.iter().any(needs_reload);
        let project_files = changes.iter().filter(|it| self.spec.is_project_file(&it.path));
        let must_restart =
            project_files.clone().next().is_some() && self.driver.has_outdated_requirements();
        let mut pending = self.pending.lock();
        pending.must_restart |= must_restart;
        for change in project_files {
            must_reload |= pending.shared_files.update(&self.spec, &change.path);
        }
        if must_reload || packages != pending.packages {
            pending.must_reload = true;
            pending.config_error =
                project_file::first_parse_error(&self.driver.options.root, |name| {
                    self.spec.is_project_file(name)
                });
        }
        pending.packages = packages;
        pending.changes.extend(changes);
    }

    fn has_new_packages(&self) -> bool {
        self.packages_now() != self.pending.lock().packages
    }

    fn ask<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        Box::pin(async move {
            let notebooks = Notebooks::among(files, overlays);
            let (files, overlays) = &notebooks.as_scripts(files, overlays);
            self.prepare(overlays).await?;
            let mut answer = self.driver.ask(files, &self.spec.extensions).await?;
            notebooks.take_back(&mut answer);
            self.adopt_package_folders();
            self.close_the_oldest(overlays)?;
            Ok(answer)
        })
    }

    fn look_up<'a>(
        &'a self,
        files: &'a [PathBuf],
        lookup: &'a Lookup,
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Found, ServerError>> {
        Box::pin(async move {
            let notebooks = Notebooks::among(files, overlays);
            let lookup = files.first().and_then(|it| notebooks.lookup_in(it, lookup));
            let (files, overlays) = &notebooks.as_scripts(files, overlays);
            let Some((subject, lookup)) = files.first().zip(lookup) else {
                return Ok(Found::default());
            };
            let (strategy, client) = (self.prepare(overlays).await?, &self.driver.client);
            // A request about an open file is answered from that file's own analysis.
            let must_index = strategy.recipe.knows_only_checked_files()
                && (files.len() > 1 || client.document(subject).is_none());
            // A server may not have come across an unopened file, or loaded its project.
            files.iter().try_for_each(|path| self.open(path))?;
            if must_index {
                self.driver.ask(files, &self.spec.extensions).await?;
            }
            let found =
                client.look_up(subject, &lookup).await.map(|it| notebooks.with_own_places(it));
            if must_index {
                let mut saved = files.iter().filter(|path| !overlays.contains_key(*path));
                saved.try_for_each(|path| self.driver.close(path))?;
            }
            self.close_the_oldest(overlays).and(found)
        })
    }

    fn suggest<'a>(
        &'a self,
        error: &'a Diagnostic,
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Vec<Suggestion>, ServerError>> {
        Box::pin(async move {
            let (strategy, client) = (self.prepare(overlays).await?, &self.driver.client);
            if !strategy.recipe.has_fixes_to_ask_for(client) || notebook::is_one(&error.path) {
                return Ok(Vec::new());
            }
            // A recipe may count on a file's being unopened, so it is left as it was even if this is dropped.
            let _close =
                client.document(&error.path).is_none().then(|| Close(&self.driver, &error.path));
            self.open(&error.path)?;
            strategy.recipe.quick_fixes(client, error).await
        })
    }

    fn emits_declarations(&self) -> bool {
        self.driver.strategy().is_some_and(|it| it.recipe.emits_declarations())
    }

    fn declarations<'a>(
        &'a self,
        path: &'a Path,
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Option<Text>, ServerError>> {
        Box::pin(async move {
            self.prepare(overlays).await?.recipe.declarations(&self.driver.client, path).await
        })
    }

    fn other_configurations<'a>(
        &'a self,
        passages: &'a [Passage],
    ) -> BoxFuture<'a, Vec<Elsewhere>> {
        let ServerOptions { root, site, .. } = &self.driver.options;
        Box::pin(async move {
            match self.spec.builds {
                Some(Builds::Macros) => passages.iter().flat_map(c::place).collect(),
                Some(Builds::Go) if self.spec.build.is_active() => {
                    go::place(passages, root, &site.workspace, &site.toolchain)
                }
                // The project's compiler is its code.
                Some(Builds::Tsconfig) if !site.is_restricted => {
                    tsconfig::place(passages, root, &site.workspace)
                }
                _ => Vec::new(),
            }
        })
    }

    fn has_a_stale_index(&self) -> bool {
        let keeps_all =
            self.driver.strategy().is_some_and(|it| it.recipe.knows_only_checked_files());
        keeps_all && self.driver.client.state().changes > 0
    }

    fn open_files(&self) -> Vec<PathBuf> {
        self.driver.client.state().documents.keys().cloned().collect()
    }

    /// Most servers look for imported files on disk, and read their project files only from there.
    fn honours_overlay(&self, path: &Path) -> bool {
        let recipe = self.driver.strategy().map(|it| &it.recipe);
        let is_an_input = recipe.is_some_and(|it| it.input_language(path).is_some());
        (self.spec.is_a_source(path) || is_an_input)
            && !self.spec.is_project_file(path)
            && (path.is_file() || recipe.is_some_and(|it| it.finds_unsaved_files()))
    }

    fn sees_only_names(&self) -> bool {
        self.driver.strategy().is_some_and(|it| it.recipe.sees_only_names())
    }

    fn needs_restart(&self) -> bool {
        let client = &self.driver.client;
        let pending = self.pending.lock();
        let is_behind = |strategy: &Strategy| {
            (pending.must_reload && strategy.recipe.reload(client).is_none())
                || (strategy.recipe.keeps_unsaved_files()
                    && client.state().documents.keys().any(|path| !path.exists()))
                || (pending.changes.len() > MAX_TEXTS_SENT
                    && strategy.recipe.needs_changed_text(client))
        };
        pending.must_restart
            || client.ensure_up().is_err()
            || self.driver.strategy().is_some_and(is_behind)
    }

    fn is_loading(&self) -> bool {
        self.driver.strategy().is_some_and(|it| it.recipe.reports_only_loading())
            && self.driver.client.ensure_up().is_ok()
            && !self.driver.client.state().working_on.is_empty()
    }

    fn activity(&self) -> String {
        self.driver.activity()
    }

    fn version(&self) -> Option<String> {
        self.driver.client.state().version.clone()
    }

    fn give_up(&self, limit: Duration) -> Option<BoxFuture<'_, ServerError>> {
        let reason = format!("it gave no answer for {} s", limit.as_secs_f32());
        Some(Box::pin(self.driver.client.give_up(reason)))
    }

    fn process_id(&self) -> Option<u32> {
        self.driver.client.process_id().filter(|_| self.driver.client.ensure_up().is_ok())
    }

    fn shut_down(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.driver.client.shut_down())
    }
}
