//! bash-language-server: it publishes once for each version, after `shellcheck` has run.

use futures_util::future::try_join_all;
use serde_json::json;

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::model::diagnostic::Diagnostic;

const NO_SHELLCHECK: &str = "shellcheck is not installed, and without it next to nothing is found; \
    ask the user to install it";

pub(super) struct Bash;

impl Recipe for Bash {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        Requirements {
            settings: json!({"bashIde": {"backgroundAnalysisMaxFiles": 0}}),
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Query { client, files, options, .. } = query;
            // Until it has its settings, it drops all documents but the last.
            client.until(|state| state.settings_asked > 0).await?;
            client.fence().await?;
            let results = try_join_all(files.iter().map(|path| query.republished(path))).await?;
            let mut answer =
                Answer { files: files.iter().cloned().zip(results).collect(), ..Answer::default() };
            let named = client.state().settings["bashIde"]["shellcheckPath"].clone();
            let path = options.env.get("PATH").or(options.site.toolchain.0.get("PATH"));
            if which::which_in(named.as_str().unwrap_or("shellcheck"), path, &options.root).is_err()
            {
                answer
                    .gaps
                    .extend(files.iter().map(|it| (it.clone(), Gap::lasting(NO_SHELLCHECK))));
            }
            Ok(answer)
        })
    }

    /// "Couldn't parse this", at which shellcheck stops.
    fn masks(&self, error: &Diagnostic) -> bool {
        matches!(error.code.as_deref(), Some("SC1072" | "SC1073"))
    }
}
