//! intelephense has no pull, and its publishes have no version. Set to check on saving, of which it never hears, it
//! publishes exactly once for each open and each close. While it indexes, those lists are empty. It takes in a changed
//! text after a second, or at a request about that file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements, composer};
use crate::checkers::discovery::marker::Marker;
use crate::checkers::discovery::{node, project_file};
use crate::checkers::glob::matching;
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;
use crate::model::text::Text;

/// It has exactly one error once the server knows PHP's own functions and the project's.
const PROBE: &str = "<?php strlen(''); aftercheck_probe();";
const PAUSE: Duration = Duration::from_millis(50);
/// It says nothing of a file that its settings exclude.
const PATIENCE: Duration = Duration::from_secs(10);
const SYNTAX: &str = "P1001";
const NOT_INSTALLED: &str = "the project's packages are not installed, so their uses are not checked; run `composer install`";

#[derive(Default)]
pub(super) struct Intelephense {
    has_indexed: AtomicBool,
    /// The version of each document that it is known to have taken in.
    taken_in: Mutex<HashMap<PathBuf, i32>>,
    /// A file that a dropped question did not open again. The server has kept its text, which may be a draft.
    left_closed: Mutex<Option<PathBuf>>,
}

impl Recipe for Intelephense {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        let mut settings = json!({"diagnostics": {"run": "onSave", "embeddedLanguages": false}, "files": {"maxSize": 1 << 23}});
        if let Some(stubs) = stubs(options) {
            settings["stubs"] = stubs.into();
        }
        Requirements {
            settings: json!({"intelephense": settings}),
            required_settings: &["/intelephense/diagnostics/run"],
            publishes_only_on_opening: true,
            // After an event it would index for half a second.
            is_slowed_by_events: true,
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Query { client, options, files, .. } = query;
            self.until_indexed(client, options).await?;
            self.take_in_changes(client).await?;
            let (mut answer, manifest) =
                (Answer::default(), project_file::read(&options.root.join("composer.json")));
            let lacks_packages = composer::lacks_packages(&manifest, &options.root);
            let is_undefined = |it: &Diagnostic| {
                it.message.starts_with("Undefined ") && !it.message.contains("variable")
            };
            for path in files {
                let text =
                    client.state().text(path).ok_or_else(|| ServerError::NotOpen(path.clone()))?;
                let found = self.opened_anew(client, path, &text).await?;
                let misplaced = composer::misplaced_class(&manifest, &options.root, path, &text);
                answer.record(path, found.map(|it| it.into_iter().chain(misplaced).collect()));
                answer.drop_doubtful(path, Gap::lasting(NOT_INSTALLED), |it| {
                    lacks_packages && is_undefined(it)
                });
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.as_deref() == Some(SYNTAX)
    }

    fn needs_changed_text(&self, _: &Client) -> bool {
        true
    }

    fn keeps_deleted_files(&self) -> bool {
        true
    }

    fn finds_unsaved_files(&self) -> bool {
        true
    }

    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

impl Intelephense {
    async fn until_indexed(
        &self,
        client: &Client,
        options: &ServerOptions,
    ) -> Result<(), ServerError> {
        if self.has_indexed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let settings = &options.settings["intelephense"]["diagnostics"];
        let can_probe = ["enable", "undefinedSymbols", "undefinedFunctions"]
            .iter()
            .all(|it| settings[it] != false);
        let probe = options.build_folder().join("probe.php");
        while can_probe
            && self.opened_anew(client, &probe, &PROBE.into()).await?.is_none_or(|it| it.len() != 1)
        {
            sleep(PAUSE).await;
        }
        // It ends by publishing for all open files, unasked.
        loop {
            client.until(|state| state.working_on.is_empty()).await?;
            let seen = client.state().publishes;
            match timeout(options.settle_wait, client.until(|state| state.publishes > seen)).await {
                Ok(published) => published?,
                Err(_) => break,
            }
        }
        // What it indexed from the disk may have replaced the texts that it was sent.
        let open: Vec<_> = client.state().documents.keys().cloned().collect();
        for path in open {
            client.modify(|state| state.forget_unanswered(&path));
            let text = client.state().text(&path).unwrap_or_default();
            self.opened_anew(client, &path, &text).await?;
        }
        self.has_indexed.store(true, Ordering::Relaxed);
        Ok(())
    }

    async fn take_in_changes(&self, client: &Client) -> Result<(), ServerError> {
        let left_closed = self.left_closed.lock().clone();
        if let Some(path) = left_closed {
            let text = client.state().text(&path).unwrap_or_default();
            self.opened_anew(client, &path, &text).await?;
        }
        let open = client.state().documents.clone();
        self.taken_in
            .lock()
            .retain(|path, version| open.get(path).is_some_and(|it| it.version == *version));
        for (path, document) in open {
            if !self.taken_in.lock().contains_key(&path) {
                client.symbols(&path).await?;
                self.taken_in.lock().insert(path, document.version);
            }
        }
        Ok(())
    }

    /// What it publishes on opening a file.
    async fn opened_anew(
        &self,
        client: &Client,
        path: &Path,
        text: &Text,
    ) -> Result<Option<Vec<Diagnostic>>, ServerError> {
        let all_are_answered = async || {
            let answered =
                timeout(PATIENCE, client.until(|state| state.unanswered(path) == 0)).await;
            client.modify(|state| state.forget_unanswered(path));
            answered.map_or(Ok(false), |it| it.map(|()| true))
        };
        if client.document(path).is_some() {
            // A close would cancel the publish for an open.
            all_are_answered().await?;
            self.left_closed.lock().replace(path.to_owned());
            client.close(path)?;
        }
        // It would forget a file that is opened before its close has been answered.
        all_are_answered().await?;
        client.open_as_saved(path, "php", text)?;
        self.left_closed.lock().take_if(|it| it == path);
        self.taken_in.lock().extend(client.document(path).map(|it| (path.to_owned(), it.version)));
        Ok(all_are_answered().await?.then(|| client.state().last_published(path)))
    }
}

/// By default it knows only the extensions that come with PHP. WordPress is as large as all the others together.
fn stubs(options: &ServerOptions) -> Option<Vec<String>> {
    const OF_WORDPRESS: &str = "wp-config*.php | wp-content | composer.json~wordpress | style.css~Theme Name: | readme.txt~Requires at least:";
    let is_a_plugin =
        |file: PathBuf| disk::read_text(&file).is_ok_and(|it| it.contains("Plugin Name:"));
    let is_of_wordpress = Marker::from(OF_WORDPRESS.to_owned()).find_in(&options.root).is_some()
        || matching(&options.root, "*.php").any(is_a_plugin);
    let folder = node::package_near(&options.program, "intelephense")?.join("lib/stub");
    let names = matching(&folder, "*")
        .filter(|it| it.is_dir())
        .filter_map(|it| Some(it.file_name()?.to_str()?.to_owned()));
    Some(names.filter(|name| is_of_wordpress || name != "wordpress").collect())
        .filter(|it: &Vec<_>| !it.is_empty())
}
