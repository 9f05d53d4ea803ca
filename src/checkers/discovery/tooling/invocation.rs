//! One command that a project runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::checkers::servers::launcher::launched;
use crate::checkers::spec::executable_name;

#[derive(Clone, Debug, Default)]
pub(crate) struct Invocation {
    pub(crate) words: Vec<String>,
    /// Where it is written.
    pub(crate) file: PathBuf,
    /// Where it runs.
    pub(crate) folder: PathBuf,
    pub(crate) variables: BTreeMap<String, String>,
    /// Whether its failure is ignored.
    pub(crate) is_advisory: bool,
    /// Whether it is a pre-commit hook with the arguments that the hook's author chose.
    pub(crate) has_default_arguments: bool,
    /// Whether it is a pre-commit hook in an environment that has none of the project's packages.
    pub(crate) is_isolated: bool,
    /// Regular expressions. It is given the files that match all of `only`, and none of `except`.
    pub(crate) only: Vec<String>,
    pub(crate) except: Vec<String>,
    /// The command and each that it launches. They are kept, since every edit holds them against every checker.
    pub(super) commands: OnceLock<Vec<Vec<String>>>,
}

impl Invocation {
    pub(crate) fn with_words(&self, words: Vec<String>) -> Self {
        Self { words, commands: OnceLock::new(), ..self.clone() }
    }

    /// The arguments, if it runs one of `commands`, directly or through launchers such as `uv run`.
    pub(crate) fn arguments_of(&self, commands: &[String]) -> Option<Vec<String>> {
        let all = std::iter::successors(Some(&*self.words), |words| launched(words));
        self.commands.get_or_init(|| all.map(without_versions).collect()).iter().find_map(|words| {
            let length_of = |command: &String| {
                let length = command.split(' ').count();
                command.split(' ').eq(words.get(..length)?).then_some(length)
            };
            Some(words[commands.iter().filter_map(length_of).max()?..].to_vec())
        })
    }
}

/// A package may come with its version, and cargo with its toolchain.
fn without_versions(words: &[String]) -> Vec<String> {
    let module = words.first().filter(|it| is_a_submodule(it));
    let program = module.cloned().unwrap_or_else(|| executable_name(words));
    let rest = words.iter().skip(1).filter(|word| !word.starts_with('+')).cloned();
    program.split(['@', '=']).take(1).map(str::to_owned).chain(rest).collect()
}

/// `python -m mypy.stubtest` runs another program than `mypy.exe` does.
fn is_a_submodule(word: &str) -> bool {
    const ENDINGS: [&str; 9] = ["exe", "cmd", "bat", "js", "cjs", "mjs", "py", "phar", "sh"];
    word.chars().all(|c| c.is_alphabetic() || c == '.' || c == '_')
        && word.rsplit_once('.').is_some_and(|(_, last)| !ENDINGS.contains(&last))
}
