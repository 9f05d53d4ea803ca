//! The project's own commands. They are found and read without any of aftercheck's code.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use regex::Regex;
use serde::Deserialize;

use super::project::Checkout;
use crate::bench::judge::History;
use crate::bench::subject::Error;

const USUAL_ERROR: &str = r"(?m)^(?:vet: )?(?<file>\S+?):(?<line>\d+)(?::\d+)?: (?<message>.*)";
const FILES_WITH_COMMANDS: [&str; 4] = [".github/workflows", "Makefile", "tox.ini", "package.json"];

/// `languages.toml` explains the fields.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Judge {
    pub name: String,
    command: Option<String>,
    when: Option<String>,
    run: String,
    #[serde(rename = "default")]
    pub arguments: String,
    within: Option<String>,
    error: Option<String>,
    pub is_a_linter: bool,
    #[serde(skip)]
    known: RefCell<BTreeMap<Question, Vec<Error>>>,
}

/// A commit, the folder in which a judge runs, and the files that it is given.
type Question = (String, PathBuf, String);

/// The errors of one state: those of compilers and type checkers, and those of linters.
#[derive(Clone, Default)]
pub struct Errors([Vec<Error>; 2]);

/// The files in which a change made new errors.
pub struct Rejected {
    pub by_a_compiler: BTreeSet<PathBuf>,
    /// The same, or if there are none, a linter's.
    pub by_any: BTreeSet<PathBuf>,
}

impl Judge {
    pub fn custom(script: &str) -> Self {
        let (name, run) = (script.to_owned(), script.to_owned());
        Self { name, run, when: Some("true".to_owned()), ..Self::default() }
    }

    /// Those of the checkout's language that it uses, each with its arguments.
    pub fn of(checkout: &Checkout) -> Result<Vec<Self>> {
        let grep = [&["grep", "-h", ".", "--"][..], &FILES_WITH_COMMANDS].concat();
        let commands = checkout.git(&grep).unwrap_or_default();
        let mut judges = Vec::new();
        for judge in &checkout.language.judges {
            let found = judge.command.as_ref().and_then(|it| arguments_of(it, &commands));
            let when = judge.when.as_deref().unwrap_or("false");
            if found.is_some() || checkout.shell(Path::new(""), when, &[])?.status.success() {
                let arguments = found.unwrap_or_else(|| judge.arguments.clone());
                judges.push(Self { arguments, ..judge.clone() });
            }
        }
        Ok(judges)
    }

    /// The same, but run once at the top, wherever the files lie.
    pub fn at_the_top(self) -> Self {
        Self { within: None, ..self }
    }

    /// Makes its next run a real one.
    pub fn forget(&self) {
        self.known.take();
    }

    fn errors(&self, checkout: &Checkout, changed: &[PathBuf]) -> Result<Vec<Error>> {
        let is_unchanged = checkout.git(&["diff", "--quiet"]).is_ok();
        let commit = checkout.git(&["rev-parse", "HEAD"])?;
        let root = checkout.root();
        let changed: Vec<_> = changed.iter().filter(|it| checkout.language.has(it)).collect();
        let folder_of = |file: &'_ PathBuf| {
            let is_marked = |it: &&Path| {
                self.within.as_ref().is_some_and(|name| root.join(it).join(name).exists())
            };
            file.ancestors().find(is_marked).unwrap_or(Path::new("")).to_owned()
        };
        let pattern = Regex::new(self.error.as_deref().unwrap_or(USUAL_ERROR))?;
        let mut errors = Vec::new();
        for folder in changed.iter().map(|it| folder_of(it)).collect::<BTreeSet<_>>() {
            let files = changed.iter().filter(|it| folder_of(it) == folder);
            let files: Vec<_> = files.map(|it| root.join(it).display().to_string()).collect();
            let files = if self.run.contains("$FILES") { files.join(" ") } else { String::new() };
            let key = (commit.clone(), folder.clone(), files.clone());
            if let Some(known) = self.known.borrow().get(&key).filter(|_| is_unchanged) {
                errors.extend_from_slice(known);
                continue;
            }
            let variables = [("ARGUMENTS", &*self.arguments), ("FILES", &files)];
            let output = checkout.shell(&folder, &self.run, &variables)?;
            let text = String::from_utf8_lossy(&output.stdout);
            let found = Error::all_in(&text, &pattern, &root.join(&folder), root)?;
            let has_run = output.status.success() || !found.is_empty();
            ensure!(has_run, "{} failed without an error:\n{text}", self.name);
            self.known.borrow_mut().extend(is_unchanged.then(|| (key, found.clone())));
            errors.extend(found);
        }
        Ok(errors)
    }
}

impl Errors {
    /// What the judges say of the checkout as it is, as far as the `changed` files can bear on it.
    pub fn find<'a>(
        judges: impl IntoIterator<Item = &'a Judge>,
        checkout: &Checkout,
        changed: &[PathBuf],
    ) -> Result<Self> {
        let mut errors = Self::default();
        for judge in judges {
            errors.0[usize::from(judge.is_a_linter)].extend(judge.errors(checkout, changed)?);
        }
        Ok(errors)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Vec::is_empty)
    }

    pub fn all(&self) -> impl Iterator<Item = &Error> {
        self.0.iter().flatten()
    }

    pub fn since(&self, before: &Self) -> Rejected {
        let [by_a_compiler, by_a_linter] =
            [0, 1].map(|kind| History::new(&before.0[kind]).advance(&self.0[kind]).must_name);
        // Of code that does not compile, a linter may blame any file.
        let by_any = if by_a_compiler.is_empty() { by_a_linter } else { by_a_compiler.clone() };
        Rejected { by_a_compiler, by_any }
    }
}

/// The arguments of the first line that runs `command` with no variable, and without fixing anything.
fn arguments_of(command: &str, lines: &str) -> Option<String> {
    let pattern = format!(r"(?m)^\s*(?:-? ?run: |uv run )?{command} (?<arguments>[\w ./:=-]+)$");
    let pattern = Regex::new(&pattern).ok()?;
    let mut found = pattern.captures_iter(lines).map(|it| it["arguments"].to_owned());
    found.find(|it| !it.contains("--fix"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_told_from_a_mention() {
        let lines = "- name: Run mypy on it\n  run: pip install mypy six\n\tuv run mypy $(all)\n  - run: mypy a b\n";
        assert_eq!(arguments_of("mypy", lines).as_deref(), Some("a b"));
        assert_eq!(arguments_of("ruff check", lines), None);
    }
}
