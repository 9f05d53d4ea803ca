//! typescript-language-server: its publishes come late and unversioned, so tsserver is asked
//! directly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::tsserver::tsserver;
use super::tsserver_components::{Components, frameworks_of, without_the_plugin};
use super::{PublishTrust, Query, Requirements, plug_and_play, tsconfig, tsserver_plugins};
use crate::checkers::configurations::tsconfig::active_for;
use crate::checkers::discovery::node;
use crate::checkers::language::{self, is_a_component};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Overlays};
use crate::disk::{ChangeKind, DiskChange};
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::decode::{integer, items};
use crate::lsp::state::Document;
use crate::model::details::Suggestion;
use crate::model::diagnostic::Diagnostic;
use crate::model::text::Text;
use crate::model::uri;
use crate::model::version::Version;

/// Before this release, a reload keeps a project with no open file as it was.
const DROPS_CLOSED_PROJECTS: Version = Version::new(5, 5, 0);
const NO_TYPESCRIPT: &str =
    "it has no TypeScript of its own, and `restricted` forbids the project's";

#[derive(Default)]
pub(super) struct TypeScript {
    /// How many of our creations it is sure to have seen.
    creations_seen: AtomicUsize,
    /// Whether tsserver runs behind Yarn's loader.
    has_the_loader: AtomicBool,
    /// The version of each JSON document that tsserver has been given.
    json_shown: Mutex<BTreeMap<PathBuf, i32>>,
    components: Components,
}

impl Recipe for TypeScript {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        // Its own watcher is up to two seconds late.
        let mut tsserver = json!({"useSyntaxServer": "never", "useClientFileWatcher": true});
        let mut refusal = None;
        if options.site.is_restricted {
            // Left to itself, it runs the project's TypeScript.
            let own = node::package_near(&options.program, "typescript");
            let own = own.map(|package| package.join("lib/tsserver.js"));
            match own.filter(|own| own.exists() && !options.site.is_the_projects(own)) {
                Some(own) => tsserver["path"] = own.to_string_lossy().into(),
                None => refusal = Some(NO_TYPESCRIPT),
            }
        }
        if let Some(script) = plug_and_play::tsserver(options) {
            tsserver["path"] = script.to_string_lossy().into();
            // With our events, Yarn's patched tsserver fails as it starts.
            tsserver["useClientFileWatcher"] = false.into();
            self.has_the_loader.store(true, Ordering::Relaxed);
        }
        let plugins = tsserver_plugins::entries(options);
        Requirements {
            refusal,
            env: tsserver_plugins::variables(options),
            initialization_options: json!({"disableAutomaticTypingAcquisition": true, "tsserver": tsserver, "plugins": plugins}),
            required_settings: &["/tsserver/useSyntaxServer", "/tsserver/useClientFileWatcher"],
            publishes: PublishTrust::Untrusted,
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let (mut configurations, sources): (BTreeSet<_>, BTreeSet<_>) =
                query.files.iter().cloned().partition(|path| tsconfig::is_json(path));
            let mut answer = Answer::default();
            self.show_json(query.client).await?;
            self.components.forget_closed(query.client).await?;
            for path in &sources {
                let configuration = load_project(query, path).await?;
                self.components.show_drafts(query.client).await?;
                let frameworks = frameworks_of(query.client, path).await?;
                let is_unread = |file: &Path| !frameworks.contains(&language::name(file).into());
                if is_a_component(path) && is_unread(path) {
                    answer.gaps.insert(path.clone(), without_the_plugin(query.options, path));
                    continue;
                }
                answer.record(path, Some(self.check_source(query, path).await?));
                tsconfig::without_components(&mut answer, path, is_unread);
                if !self.has_the_loader.load(Ordering::Relaxed) {
                    tsconfig::without_the_loader(&mut answer, path);
                }
                tsconfig::qualify(&mut answer, path, configuration.as_deref());
                configurations.extend(configuration);
            }
            for path in configurations {
                let name = path.to_string_lossy();
                let file = json!({"file": name, "projectFileName": name});
                let found = diagnostics(query.client, "semanticDiagnosticsSync", file, &path).await;
                answer.record(&path, found.ok());
                tsconfig::without_absent_packages(&mut answer, &path);
            }
            Ok(answer)
        })
    }

    /// Marked in [`check`], which knows which request found them.
    fn masks(&self, _: &Diagnostic) -> bool {
        false
    }

    /// Just after a change, a request for code actions sleeps for half a second, and then goes by the
    /// server's own diagnostics, which may not have come.
    fn quick_fixes<'a>(
        &'a self,
        client: &'a Client,
        error: &'a Diagnostic,
    ) -> Reply<'a, Vec<Suggestion>> {
        Box::pin(async move {
            let range = client.range_of(error)?;
            let one_based = |end: &str, key: &str| integer(&range[end][key]).unwrap_or(0) + 1;
            let arguments = json!({
                "file": error.path.to_string_lossy(),
                "startLine": one_based("start", "line"), "startOffset": one_based("start", "character"),
                "endLine": one_based("end", "line"), "endOffset": one_based("end", "character"),
                "errorCodes": Vec::from_iter(error.code.as_ref().and_then(|it| it.parse::<u32>().ok())),
            });
            let response = tsserver(client, "getCodeFixes", arguments).await?;
            Ok(client.suggestions_in(&items(&response["body"]).iter().map(as_action).collect()))
        })
    }

    fn emits_declarations(&self) -> bool {
        true
    }

    fn declarations<'a>(&'a self, client: &'a Client, path: &'a Path) -> Reply<'a, Option<Text>> {
        Box::pin(async move {
            let file = json!({"file": path.to_string_lossy()});
            match tsserver(client, "aftercheck:declarations", file).await {
                Ok(response) => Ok(response["body"]["text"].as_str().map(Text::from)),
                // The plugin is not loaded, or the file's project is not.
                Err(ServerError::Refused { .. }) => Ok(None),
                Err(error) => Err(error),
            }
        })
    }

    fn reports_only_loading(&self) -> bool {
        true
    }

    /// Before TypeScript 5.4.4 it ignores our events, and so registers no watcher.
    fn needs_changed_text(&self, client: &Client) -> bool {
        client.state().registered("workspace/didChangeWatchedFiles").next().is_none()
    }

    fn input_language(&self, path: &Path) -> Option<&'static str> {
        tsconfig::is_json(path).then_some("json")
    }

    fn show_imported(&self, _: &Client, drafts: Overlays) -> Result<(), ServerError> {
        self.components.set_drafts(drafts);
        Ok(())
    }

    /// The frameworks' plugins list a project's components as it loads.
    fn is_outdated_by(&self, change: &DiskChange) -> bool {
        change.kind != ChangeKind::Modified && is_a_component(&change.path)
    }

    fn remembers_missing_files(&self) -> bool {
        true
    }

    fn reload<'a>(&'a self, client: &'a Client) -> Option<Reply<'a, ()>> {
        // The loader reads its list of packages once.
        (!self.has_the_loader.load(Ordering::Relaxed))
            .then(|| Box::pin(reload(client)) as Reply<'a, ()>)
    }
}

impl TypeScript {
    /// The server ignores JSON documents, so their texts go to tsserver directly.
    async fn show_json(&self, client: &Client) -> Result<(), ServerError> {
        let mut open = client.state().documents.clone();
        open.retain(|_, document| document.language_id == "json");
        let versions: BTreeMap<_, _> =
            open.iter().map(|(path, it)| (path.clone(), it.version)).collect();
        let shown = self.json_shown.lock().clone();
        if versions != shown {
            let file = |(path, it): (&PathBuf, &Document)| json!({"file": path, "fileContent": *it.text, "scriptKindName": "JSON"});
            let closed: Vec<_> = shown.keys().filter(|it| !open.contains_key(*it)).collect();
            let files = json!({"openFiles": open.iter().map(file).collect::<Value>(), "closedFiles": closed});
            tsserver(client, "updateOpen", files).await?;
            *self.json_shown.lock() = versions;
        }
        Ok(())
    }

    /// In a folder near the file system's root, such as `/app`, tsserver does not watch for a
    /// missing import to appear. Reloading is slow, so that waits for an error that it might cure.
    async fn check_source(
        &self,
        query: Query<'_>,
        path: &Path,
    ) -> Result<Vec<Diagnostic>, ServerError> {
        let found = check(query.client, path).await?;
        let creations = query.client.state().creations;
        if found.is_empty() || self.creations_seen.load(Ordering::Relaxed) == creations {
            return Ok(found);
        }
        reload(query.client).await?;
        self.creations_seen.store(creations, Ordering::Relaxed);
        load_project(query, path).await?;
        check(query.client, path).await
    }
}

/// tsserver reloads the project of every open file at once, which in a monorepo can take minutes, and begins
/// again for each question that gave up waiting. So all files without a draft are closed first, and a project
/// loads when it is next asked about.
async fn reload(client: &Client) -> Result<(), ServerError> {
    let status = tsserver(client, "status", json!({})).await?;
    let version = status["body"]["version"].as_str().and_then(Version::first_in);
    if version >= Some(DROPS_CLOSED_PROJECTS) {
        let open: Vec<_> = client.state().documents.keys().cloned().collect();
        open.iter().filter(|it| !client.has_a_draft_of(it)).try_for_each(|it| client.close(it))?;
    }
    tsserver(client, "reloadProjects", json!({})).await.map(drop)
}

/// `None` for a file outside every `tsconfig.json`.
async fn configuration_of(client: &Client, source: &Path) -> Result<Option<PathBuf>, ServerError> {
    let arguments = json!({"file": source.to_string_lossy(), "needFileNameList": false});
    let project = tsserver(client, "projectInfo", arguments).await?;
    Ok(project["body"]["configFileName"].as_str().map(PathBuf::from).filter(|path| path.is_file()))
}

/// Returns the file's configuration. An unopened file can be checked only while an open one keeps
/// its project loaded, and tsserver takes it for part of whichever project loaded it first.
async fn load_project(query: Query<'_>, path: &Path) -> Result<Option<PathBuf>, ServerError> {
    let has_one = |folder: &&Path| {
        ["tsconfig.json", "jsconfig.json"].iter().any(|name| folder.join(name).exists())
    };
    let home = path.ancestors().find(has_one);
    let active = active_for(path, &query.options.site.workspace);
    let is_its_own =
        |file: &Path| file.parent() == home && active.as_ref().is_none_or(|it| it == file);
    match configuration_of(query.client, path).await {
        Ok(Some(file)) if is_its_own(&file) => Ok(Some(file)),
        _ if query.open(path)? => configuration_of(query.client, path).await,
        found => found,
    }
}

/// Like `tsc`, reports type errors only where the syntax is sound.
async fn check(client: &Client, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
    let file = json!({"file": path.to_string_lossy()});
    let syntactic = diagnostics(client, "syntacticDiagnosticsSync", file.clone(), path).await?;
    if syntactic.is_empty() {
        return diagnostics(client, "semanticDiagnosticsSync", file, path).await;
    }
    Ok(syntactic.into_iter().map(|error| Diagnostic { masks: true, ..error }).collect())
}

async fn diagnostics(
    client: &Client,
    command: &str,
    arguments: Value,
    path: &Path,
) -> Result<Vec<Diagnostic>, ServerError> {
    let response = tsserver(client, command, arguments).await?;
    if response["success"] != true || !response["body"].is_array() {
        let reason = response["message"].as_str().unwrap_or("no result");
        return Err(ServerError::Unhealthy(format!(
            "tsserver could not check {}: {reason}",
            path.display()
        )));
    }
    Ok(client
        .state()
        .decode(path, &items(&response["body"]).iter().map(as_lsp).collect::<Vec<_>>()))
}

fn range(span: &Value) -> Value {
    let zero_based = |number: &Value| integer(number).unwrap_or(1).saturating_sub(1);
    let position = |at: &Value| json!({"line": zero_based(&at["line"]), "character": zero_based(&at["offset"])});
    json!({"start": position(&span["start"]), "end": position(&span["end"])})
}

fn as_action(fix: &Value) -> Value {
    let edit = |it: &Value| json!({"range": range(it), "newText": it["newText"]});
    let of_a_file = |it: &Value| {
        let uri = it["fileName"].as_str().map(|name| uri::from_path(Path::new(name)));
        let edits: Value = items(&it["textChanges"]).iter().map(edit).collect();
        json!({"textDocument": {"uri": uri}, "edits": edits})
    };
    let changes: Value = items(&fix["changes"]).iter().map(of_a_file).collect();
    json!({"title": fix["description"], "edit": {"documentChanges": changes}})
}

fn as_lsp(item: &Value) -> Value {
    let severity = match item["category"].as_str() {
        Some("warning") => 2,
        Some("message") => 3,
        Some("suggestion") => 4,
        _ => 1,
    };
    let related = items(&item["relatedInformation"]).iter().filter_map(|related| {
        let span = &related["span"];
        // Svelte's plugin gives these as places in the code that it generates.
        let file =
            span["file"].as_str().filter(|name| language::name(name.as_ref()) != "svelte")?;
        let uri = uri::from_path(Path::new(file));
        Some(json!({"location": {"uri": uri, "range": range(span)}, "message": related["message"]}))
    });
    json!({
        "range": range(item),
        "relatedInformation": related.collect::<Value>(),
        "severity": severity,
        "message": item["text"],
        "source": item["source"].as_str().unwrap_or("typescript"),
        "code": item["code"],
    })
}
