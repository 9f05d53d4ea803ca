//! kotlin-language-server. It compiles a file again only when the file's own text has changed. Its
//! publishes have no version, and no syntax errors. A request that runs beside a compilation can make
//! it see a file twice, and so report every declaration as a conflict.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::LazyLock;

use futures_util::future::try_join_all;
use regex::Regex;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::answer::AnswerExt;
use super::fallback::has_answered;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::ServerError;
use crate::lsp::client::identifier;
use crate::lsp::state::State;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;

/// The compiler's code for a syntax error.
const SYNTAX: &str = "SYNTAX";
/// Where the server keeps the class path, also from one start to the next.
const DATABASE: &str = "kls_database.db";
const NO_LIBRARY: &str = "the server finds no standard library, so only syntax is checked; build the project once, or put `kotlinc` on PATH";

pub(super) struct Kotlin;

impl Recipe for Kotlin {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        Requirements::default()
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let (Query { client, files, options, .. }, mut answer) = (query, Answer::default());
            // Requests are served in order, so none that was given up on is running after these.
            let syntax = try_join_all(files.iter().map(|path| syntax_error(query, path))).await?;
            compile(query, files).await?;
            for (path, syntax) in files.iter().zip(syntax) {
                let is_answered = || has_answered(&client.state(), path, false);
                // One file that it leaves out, or fails on, takes the whole batch with it.
                if !is_answered() && files.len() > 1 {
                    compile(query, slice::from_ref(path)).await?;
                }
                let found = is_answered().then(|| client.state().last_published(path));
                answer.record(path, found.map(|found| [syntax, found].concat()));
            }
            if answer.files.values().flatten().any(lacks_the_library) {
                // Else the next start would not look for it either.
                let _ = std::fs::remove_file(options.build_folder().join(DATABASE));
                for path in files {
                    answer.drop_doubtful(path, Gap::lasting(NO_LIBRARY), |it| !self.masks(it));
                }
            }
            Ok(answer)
        })
    }

    /// It takes in changes of the class path some time after their events.
    fn best_verdict(&self) -> Verdict {
        Verdict::Settled
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.as_deref() == Some(SYNTAX)
    }
}

fn lacks_the_library(found: &Diagnostic) -> bool {
    found.code.as_deref() == Some("MISSING_BUILT_IN_DECLARATION")
}

/// Opens a file, and finds its first syntax error if it has any. Only the formatter tells that, by failing.
async fn syntax_error(query: Query<'_>, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
    query.open(path)?;
    let options = json!({"tabSize": 4, "insertSpaces": true});
    let params = json!({"textDocument": identifier(path), "options": options});
    match query.client.request("textDocument/formatting", params).await {
        Ok(_) => Ok(Vec::new()),
        Err(ServerError::Refused { message, .. }) => {
            Ok(query.client.state().decode(path, parse_error(&message).as_slice()))
        }
        Err(error) => Err(error),
    }
}

/// The syntax error in a failure of the formatter, as the server would publish it.
fn parse_error(failure: &str) -> Option<Value> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"ParseError: (\d+):(\d+): error: (.+)").expect("the pattern is valid")
    });
    let (_, [line, column, message]) = ERROR.captures(failure)?.extract();
    let from_zero = |number: &str| number.parse::<u32>().ok()?.checked_sub(1);
    let at = json!({"line": from_zero(line)?, "character": from_zero(column)?});
    let range = json!({"start": at, "end": at});
    // It also refuses some valid code that it could not format.
    let is_its_own = message.starts_with("Imports not contiguous") || message.starts_with("ktfmt");
    (!is_its_own).then(|| {
        json!({"range": range, "severity": 1, "source": "kotlin", "code": SYNTAX, "message": message})
    })
}

/// Has open files compiled anew, and waits for their publishes.
async fn compile(query: Query<'_>, files: &[PathBuf]) -> Result<(), ServerError> {
    let Query { client, options, .. } = query;
    let change = || files.iter().try_for_each(|path| client.resend_with_spaces(path));
    // A change cancels the publishes that are due, so none about an earlier state follows the fence.
    change()?;
    client.fence().await?;
    change()?;
    let are_answered = |state: &State| files.iter().all(|path| has_answered(state, path, false));
    timeout(options.first_wait, client.until(are_answered)).await.unwrap_or(Ok(()))
}
