//! Svelte's server. It holds each pull for 200 ms and then answers for the current texts, so all files are
//! pulled at once. It would take any open document for a component, and has its own notification for a script's text.
//! Older releases have no pull, and are asked as a server without a recipe is.

use std::collections::BTreeSet;
use std::path::PathBuf;

use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::answer::AnswerExt;
use super::fallback::Fallback;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements, tsconfig, typescript_codes};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Overlays};
use crate::disk::{self, ChangeKind, DiskChange};
use crate::lsp::ServerError;
use crate::lsp::client::{Client, identifier};
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;
use crate::model::uri;

#[derive(Default)]
pub(super) struct Svelte {
    /// The scripts for which it was last sent another text than the saved one.
    drafts: Mutex<Overlays>,
    /// The files that have changed since its last answer.
    changed: Mutex<BTreeSet<PathBuf>>,
}

impl Recipe for Svelte {
    /// The server takes as a setting what `svelte-check` takes as `--compiler-warnings a:ignore,b:error`.
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        let lists = options.arguments.windows(2).filter(|pair| pair[0] == "--compiler-warnings");
        let levels =
            lists.flat_map(|pair| pair[1].split(',')).filter_map(|it| it.trim().split_once(':'));
        let levels: Value = levels.collect();
        let plugin = json!({"svelte": {"compilerWarnings": levels}});
        let initialization_options = json!({"configuration": {"svelte": {"plugin": plugin}}});
        Requirements { initialization_options, ..Requirements::default() }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Query { client, files, .. } = query;
            files.iter().try_for_each(|path| query.open(path).map(drop))?;
            self.take_in_changes(client).await?;
            if !client.state().offers_pull() {
                return Ok(Answer { verdict: Verdict::Settled, ..Fallback.ask(query).await? });
            }
            let pull = || try_join_all(files.iter().map(|path| client.pull(path)));
            let (mut pulled, drafts) = (pull().await?, self.drafts.lock().clone());
            // It drops the text of a script that no component has led it to yet.
            if !drafts.is_empty() {
                self.show_imported(client, drafts)?;
                pulled = pull().await?;
            }
            let mut answer = Answer::default();
            for (path, found) in files.iter().zip(pulled) {
                answer.record(path, found);
                tsconfig::qualify_component(&mut answer, path);
            }
            Ok(answer)
        })
    }

    /// While the markup does not parse, TypeScript is not asked.
    fn masks(&self, error: &Diagnostic) -> bool {
        error.source.as_deref() == Some("svelte")
            || error.code.as_deref() == Some("-1")
            || typescript_codes::is_of_syntax(error)
    }

    fn files_changed(&self, changed: &[PathBuf]) {
        self.changed.lock().extend(changed.iter().cloned());
    }

    fn show_imported(&self, client: &Client, drafts: Overlays) -> Result<(), ServerError> {
        let earlier = std::mem::replace(&mut *self.drafts.lock(), drafts.clone());
        let ended = earlier.into_keys().filter(|path| !drafts.contains_key(path));
        let mut texts: Overlays = ended.map(|it| (it.clone(), disk::read_text(&it).ok())).collect();
        texts.extend(drafts);
        texts.into_iter().try_for_each(|(path, text)| {
            let changes = [json!({"text": *text.unwrap_or_default()})];
            let params = json!({"uri": uri::from_path(&path), "changes": changes});
            client.notify("$/onDidChangeTsOrJsFile", params)
        })
    }

    /// It ignores the deletion of a file that is still open.
    fn remembers_missing_files(&self) -> bool {
        true
    }

    /// Its imports go on leading to a deleted file.
    fn is_outdated_by(&self, change: &DiskChange) -> bool {
        change.kind == ChangeKind::Deleted
    }

    fn keeps_unsaved_files(&self) -> bool {
        true
    }

    /// Node.js cannot unload `svelte.config.js`, or the compiler.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

impl Svelte {
    /// Other files see a component's new text only after a second, or after a request about its types.
    async fn take_in_changes(&self, client: &Client) -> Result<(), ServerError> {
        let changed = self.changed.lock().clone();
        for path in changed.iter().filter(|path| client.document(path).is_some()) {
            let start = json!({"line": 0, "character": 0});
            let place = json!({"textDocument": identifier(path), "position": start});
            client.request("textDocument/definition", place).await?;
        }
        self.changed.lock().clear();
        Ok(())
    }
}
