//! What `doctor` says of a checker's version and environment.

use std::path::Path;

use super::marker::upward;
use super::program::Program;
use super::python::Environment;
use super::site::Site;
use super::{compile_commands, node, release};
use crate::checkers::Checker;
use crate::checkers::spec::Spec;
use crate::model::escape::{one_line, shorten, visible_path};

pub(crate) async fn version(
    spec: &Spec,
    program: &Program,
    running: Option<&dyn Checker>,
    root: &Path,
) -> Option<String> {
    let known = release::on_disk(spec, program.file()).or_else(|| running?.version());
    let said = match known {
        Some(version) => version,
        None => release::printed(spec, program, root).await?,
    };
    // Some servers give as their version a description of their whole build, in JSON.
    let described = serde_json::from_str::<serde_json::Value>(&said).unwrap_or_default();
    let said = described["Version"].as_str().unwrap_or(&said);
    let mut words = said.split_whitespace().map(|word| word.trim_start_matches('v'));
    let number = words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    Some(shorten(&one_line(number.unwrap_or(said)), 40))
}

/// What the checker takes from the project besides its sources.
pub(crate) struct Surroundings {
    pub(crate) description: String,
    /// What to do if those inputs are missing.
    pub(crate) remedy: Option<&'static str>,
}

/// `None` for a checker that needs nothing of the kind. `file` is one that it checks.
pub(crate) fn surroundings(
    spec: &Spec,
    site: &Site,
    root: &Path,
    file: &Path,
) -> Option<Surroundings> {
    let found = |description| Some(Surroundings { description, remedy: None });
    let lacking = |description: &str, remedy| {
        Some(Surroundings { description: description.to_owned(), remedy: Some(remedy) })
    };
    if spec.checks_python() && !spec.per_file {
        return found(match Environment::of(root, site) {
            Some(Environment { prefix, reason }) => {
                format!("{}, as {reason}", visible_path(&prefix))
            }
            None => "the Python on PATH, as none is active and the project has none".to_owned(),
        });
    }
    if spec.is_project_file(compile_commands::NAME.as_ref()) {
        return match compile_commands::of(root) {
            Some(database) => found(visible_path(&database)),
            None if compile_commands::is_configured(file, root) => {
                found("the project's flags".into())
            }
            None => lacking(
                "no compile_commands.json at the root or in a build folder, so the flags are guessed",
                "run `cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, or `bear -- make`",
            ),
        };
    }
    if spec.is_project_file("tsconfig.json".as_ref()) {
        let above =
            |name| upward(root, &site.workspace).map(|it| it.join(name)).find(|it| it.exists());
        let own = above("node_modules/typescript").and_then(|package| node::version(&package));
        return match own {
            Some(version) => found(format!("the project has TypeScript {version}")),
            None => found("the server's own TypeScript, as the project has installed none".into()),
        };
    }
    None
}
