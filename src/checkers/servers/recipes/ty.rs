//! ty: a pull is ordered after every change and watched-file event that precedes it.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use serde_json::{Value, json};

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::stalls::{Pulled, Stalls};
use super::{Query, Requirements};
use crate::checkers::discovery::{project_file, python};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap, glob};
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::decode::items;
use crate::model::diagnostic::Diagnostic;

const LEFT_OUT: &str = "ty's own `include` or `exclude` leaves it out";

#[rustfmt::skip]
const EXCLUDED_BY_DEFAULT: [&str; 14] = [
    ".direnv", ".eggs", ".git-rewrite", ".nox", ".pants.d", ".pytype", ".tox", ".venv", "__pypackages__", "_build",
    "buck-out", "dist", "node_modules", "venv",
];

#[derive(Default)]
pub(super) struct Ty {
    stalls: Stalls,
}

impl Recipe for Ty {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        Requirements {
            env: python::variables(&options.root, &options.site),
            // In its default mode, a pull calls any unopened file clean.
            initialization_options: json!({"diagnosticMode": python::diagnostic_mode(&options.root)}),
            options_section: Some("ty"),
            settings: json!({}),
            required_settings: &["/diagnosticMode"],
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Query { client, files, options, .. } = query;
            let pulls_unopened = client.state().settings["ty"]["diagnosticMode"] == "workspace";
            let (mut answer, scope) = (Answer::default(), scope(&options.root));
            let mut ignores =
                ignore::WalkBuilder::new(&options.root).hidden(false).build_matchers();
            // It takes a file in another encoding than UTF-8 for empty, until that is opened.
            let saved = files.iter().filter_map(|it| Some((it, disk::read_bytes(it).ok()?)));
            let unreadable: Vec<_> = saved.filter(|(_, it)| str::from_utf8(it).is_err()).collect();
            unreadable.iter().try_for_each(|(path, _)| query.open(path).map(drop))?;
            for path in files {
                // Its command passes over what git ignores, and so does its server unless the file is open.
                let relative = path.strip_prefix(&options.root).unwrap_or(path);
                let is_ignored = ignores
                    .iter_mut()
                    .any(|it| relative.is_relative() && it.matched(relative, false).is_ignore());
                answer.unbuilt.extend(is_ignored.then(|| path.clone()));
                if !pulls_unopened || is_ignored {
                    query.open(path)?;
                }
                let pulled = match self.stalls.pull(query, path).await {
                    // Early releases refuse a file that is not open.
                    Err(ServerError::Refused { .. }) if query.open(path)? => {
                        self.stalls.pull(query, path).await
                    }
                    pulled => pulled,
                };
                match pulled? {
                    Pulled::Answer(found) => answer.record(path, found),
                    Pulled::GivenUp(gap) => _ = answer.gaps.insert(path.clone(), gap),
                }
                answer.files.get_mut(path).into_iter().flatten().for_each(drop_settings);
                // ty calls a file outside its `include` and `exclude` clean.
                if !answer.has_errors_in(path) && is_left_out(path, &options.root, &scope) {
                    answer.gaps.insert(path.clone(), Gap::deliberate(LEFT_OUT));
                }
            }
            for (path, bytes) in unreadable {
                let has_bad_bytes = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
                if Encoding::for_bom(&bytes).is_some_and(|(it, _)| it != UTF_8) {
                    answer.gap(path, "Python cannot read UTF-16; save it as UTF-8");
                } else if client.document(path).is_some_and(|it| has_bad_bytes(&it.text)) {
                    let name = path.strip_prefix(&options.root).unwrap_or(path).display();
                    answer
                        .remarks
                        .insert(format!("{name} is not UTF-8, so `ty check` would fail on it"));
                }
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.as_deref() == Some("invalid-syntax")
    }

    /// Its environment is fixed when it starts.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

/// A message may end with every folder that was searched, or with the version of Python that was assumed and
/// why. That is long, and changes with the settings, so that an old error would read as a new one.
fn drop_settings(found: &mut Diagnostic) {
    const PHRASES: [&str; 3] =
        ["Searched in the following paths", " was assumed ", "No Python version was specified"];
    let is_of_settings = |info: &str| {
        info.lines().next().is_some_and(|line| PHRASES.iter().any(|it| line.contains(it)))
    };
    let mut infos = found.message.match_indices("info: ").map(|(at, _)| at);
    if let Some(at) = infos.find(|at| is_of_settings(&found.message[*at..])) {
        found.message = found.message[..at].trim_end().to_owned();
    }
}

fn scope(root: &Path) -> Value {
    match &*project_file::read(&root.join("ty.toml")) {
        Value::Null => {
            project_file::read(&root.join("pyproject.toml"))["tool"]["ty"]["src"].clone()
        }
        own => own["src"].clone(),
    }
}

/// Its globs start at the root, and one that fits a folder fits all below it.
fn is_left_out(path: &Path, root: &Path, scope: &Value) -> bool {
    let relative = path.strip_prefix(root).unwrap_or(path);
    let fits = |pattern: &str| {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        pattern == "." || relative.ancestors().any(|part| glob::is_match(pattern, part))
    };
    let globs = |key| items(&scope[key]).iter().filter_map(Value::as_str);
    let last_word = globs("exclude").rfind(|glob| fits(glob.trim_start_matches('!')));
    let by_default =
        || relative.iter().any(|part| EXCLUDED_BY_DEFAULT.iter().any(|it| part == *it));
    last_word.map_or_else(by_default, |glob| !glob.starts_with('!'))
        || (scope["include"].is_array() && !globs("include").any(fits))
}
