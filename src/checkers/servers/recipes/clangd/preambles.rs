//! A preamble is a file's opening headers, compiled. In C++ it is most of the work, and clangd keeps
//! it for as long as the file is open. This knows when the next text can be built upon it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::checkers::language::{is_code, is_header};
use crate::disk::{self, Stamp};
use crate::lsp::ServerError;
use crate::lsp::client::{Client, identifier};
use crate::model::text::Text;
use crate::model::uri;

const FILES_KEPT: usize = 8;
/// clangd tells whether an included file has changed by its size and its time in whole seconds.
const CLOCK_TICK: Duration = Duration::from_secs(1);

/// The files that are kept open, the latest first.
#[derive(Default)]
pub(super) struct Preambles(VecDeque<(PathBuf, Option<Built>)>);

struct Built {
    text: Text,
    at: SystemTime,
}

impl Preambles {
    pub(super) fn outdate(&mut self, changed: &Path) {
        let modified = Stamp::of(changed).map(|stamp| stamp.modified);
        for (_, built) in self.0.iter_mut().filter(|(path, _)| path != changed) {
            // A source file may be included too, which `rebuild` finds out if the time shows it.
            built.take_if(|built| {
                is_header(changed) || !is_code(changed) || modified < Some(built.at + CLOCK_TICK)
            });
        }
    }

    /// Keeps a file open from now on, and returns whether its preamble is good for a [`rebuild`].
    pub(super) fn claim(&mut self, client: &Client, path: &Path) -> bool {
        let known = self.0.iter().position(|(kept, _)| kept == path);
        let built = known.and_then(|index| self.0.remove(index)?.1);
        self.0.push_front((path.to_owned(), None));
        for (oldest, _) in self.0.drain(FILES_KEPT.min(self.0.len())..) {
            // An unsaved text belongs to the question at hand.
            if client.document(&oldest).map(|it| it.text) == disk::read_text(&oldest).ok() {
                let _ = client.close(&oldest);
            }
        }
        let latest = client.document(path).filter(|it| it.changes_seen == client.state().changes);
        // The same text is not built twice, even if a file that it includes further down has changed.
        built.zip(latest).is_some_and(|(built, now)| {
            built.text != now.text && directives(&built.text).eq(directives(&now.text))
        })
    }

    pub(super) fn record(&mut self, client: &Client, path: &Path) {
        for (_, built) in self.0.iter_mut().filter(|(kept, _)| kept == path) {
            *built = client.document(path).map(|it| Built { text: it.text, at: SystemTime::now() });
        }
    }
}

/// Returns once clangd has published for an open file's text and its headers as they are now.
///
/// Its preamble thread takes one update that wants diagnostics and lets one more wait. So the third
/// holds up the file's queue until the first is done, and a request then comes after its publish.
pub(super) async fn rebuild(client: &Client, path: &Path) -> Result<(), ServerError> {
    let version = client.document(path).map(|document| document.version);
    let document = json!({"uri": uri::from_path(path), "version": version});
    let update = json!({"textDocument": document, "contentChanges": [], "wantDiagnostics": true});
    (0..3).try_for_each(|_| client.notify("textDocument/didChange", update.clone()))?;
    let request = json!({"textDocument": identifier(path)});
    client.request("textDocument/documentLink", request).await.map(drop)
}

fn directives(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| line.trim_start().starts_with('#'))
}
