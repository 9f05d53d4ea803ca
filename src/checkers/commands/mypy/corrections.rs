//! Makes the daemon's answers those of `mypy`, where the two are known to differ.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::ignores::Ignores;
use super::rereads::Rereads;
use crate::checkers::commands::tool::Tool;
use crate::checkers::{Answer, Overlays};
use crate::files::snapshot::text_under;
use crate::lsp::ServerError;
use crate::model::certainty::is_in_a_function;
use crate::model::diagnostic::Diagnostic;
use crate::model::matching::line_of;
use crate::model::text::lines;

#[derive(Default)]
pub(super) struct Corrections {
    ignores: Mutex<Ignores>,
    rereads: Mutex<Rereads>,
}

impl Corrections {
    /// The file has changed on disk.
    pub(super) fn notice(&self, path: PathBuf) {
        self.ignores.lock().notice(path);
    }

    /// The corrected answer about `overlays`. `run` asks the daemon once, about the texts that it is given.
    pub(super) async fn apply<F: Future<Output = Result<Answer, ServerError>>>(
        &self,
        overlays: &Overlays,
        run: impl Fn(Overlays) -> F,
    ) -> Result<Answer, ServerError> {
        let run = || run(self.rereads.lock().texts_for(overlays));
        self.ignores.lock().notice_overlays(overlays);
        let mut answer = run().await?;
        if has_stopped(&answer) {
            return Ok(answer);
        }
        let doubted = self.rereads.lock().doubted(&answer, self.ignores.lock().changed());
        if !doubted.is_empty() {
            self.ignores.lock().remember(&answer);
            for path in &doubted {
                self.reread(path);
            }
            answer = run().await?;
        }
        answer = self.without_made_up_redefinitions(answer, &run).await?;
        let in_doubt = self.ignores.lock().in_doubt(&answer);
        for path in in_doubt {
            self.rereads.lock().reread(&path);
            let again = run().await?;
            self.ignores.lock().record(&path, &again);
        }
        self.ignores.lock().complete(&mut answer);
        Ok(answer)
    }

    /// Makes the daemon read a file that has not changed. That can show a needless `type: ignore` in it.
    fn reread(&self, path: &Path) {
        self.rereads.lock().reread(path);
        self.ignores.lock().watch(path);
    }

    async fn without_made_up_redefinitions<F: Future<Output = Result<Answer, ServerError>>>(
        &self,
        mut answer: Answer,
        run: impl Fn() -> F,
    ) -> Result<Answer, ServerError> {
        let mut believed = BTreeMap::new();
        loop {
            let doubtful = self.rereads.lock().with_doubtful_redefinitions(&answer);
            let Some(path) = doubtful.into_iter().find(|it| !believed.contains_key(it)) else {
                break;
            };
            self.ignores.lock().remember(&answer);
            self.reread(&path);
            answer = run().await?;
            self.rereads.lock().believe(&path, &answer);
            believed.insert(path.clone(), answer.files.remove(&path).unwrap_or_default());
        }
        answer.files.extend(believed);
        Ok(answer)
    }
}

/// Whether an error has kept mypy from checking the rest.
pub(super) fn has_stopped(answer: &Answer) -> bool {
    answer.files.values().flatten().any(|it| it.masks)
}

/// The daemon never infers a variable's type from another scope, as `mypy` did before version 2.
pub(super) async fn drop_partial_types(tool: &Tool, answer: &mut Answer, overlays: &Overlays) {
    let is_in_doubt = |found: &Diagnostic| {
        found.code.as_deref() == Some("var-annotated")
            && !is_in_a_function(
                &lines(&text_under(overlays, &found.path).unwrap_or_default()),
                line_of(found),
            )
    };
    if !answer.files.values().flatten().any(is_in_doubt) {
        return;
    }
    let Tool { program, root, arguments, .. } = tool;
    let is_set_to = |value: &str| {
        tool.any_setting(|line| {
            line.contains("local_partial_types") && line.to_lowercase().contains(value)
        })
    };
    let version = program.output(&["--version".to_owned()], root).await.unwrap_or_default();
    let is_the_default =
        !version.contains(" 0.") && !version.contains(" 1.") && !is_set_to("false");
    if !is_the_default
        && !is_set_to("true")
        && !arguments.iter().any(|it| it == "--local-partial-types")
    {
        answer.files.values_mut().for_each(|found| found.retain(|it| !is_in_doubt(it)));
    }
}
