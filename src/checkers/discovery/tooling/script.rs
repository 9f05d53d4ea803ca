//! Finds the commands in a shell script or a Makefile, as far as that needs no shell.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::invocation::Invocation;
use crate::checkers::servers::launcher::launched;
use crate::checkers::spec::executable_name;
use crate::model::uri::normalize;

/// Stands in a word for a variable whose value is not known.
pub(crate) const UNKNOWN: &str = "\u{fffd}";
const SEPARATORS: [&str; 4] = ["&&", "||", ";", "|"];
/// After `||`, these make a failure pass.
const SUCCEEDING: [&str; 3] = ["true", ":", "echo"];
/// Variables can be defined by one another, and so grow without bound.
const MAX_VALUE_BYTES: usize = 4096;

/// The state in which a script begins.
#[derive(Clone)]
pub(super) struct Shell {
    pub(super) file: PathBuf,
    pub(super) folder: PathBuf,
    variables: BTreeMap<String, String>,
    pub(super) is_advisory: bool,
    /// Whether another shell has started it. It starts none in turn, as that need not end.
    is_inner: bool,
}

impl Shell {
    pub(super) fn new(folder: &Path, file: &Path) -> Self {
        let variables = [("toxinidir", "."), ("posargs", ""), ("MAKE", "make")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let (file, folder) = (file.to_owned(), folder.to_owned());
        Self { file, folder, variables, is_advisory: false, is_inner: false }
    }

    pub(super) fn with_variables(&self, table: &Value) -> Self {
        let mut inner = self.clone();
        for (name, value) in table.as_object().into_iter().flatten() {
            inner.set(name, &self.expand(value.as_str().unwrap_or(UNKNOWN)));
        }
        inner
    }

    pub(super) fn change_folder(&mut self, to: &str) {
        self.folder = normalize(&self.folder.join(self.expand(to)));
    }

    pub(super) fn invocation(&self, words: Vec<String>) -> Invocation {
        let Self { file, folder, variables, is_advisory, .. } = self.clone();
        Invocation { words, file, folder, variables, is_advisory, ..Invocation::default() }
    }

    pub(super) fn run(&self, script: &str) -> Vec<Invocation> {
        let mut shell = self.clone();
        join_continued(script).lines().flat_map(|line| shell.run_line(line)).collect()
    }

    /// The indented lines of a Makefile or a justfile, each of which has a shell of its own.
    pub(super) fn run_recipes(&self, text: &str) -> Vec<Invocation> {
        let (mut shell, mut found) = (self.clone(), Vec::new());
        for line in join_continued(text).lines() {
            if line.starts_with([' ', '\t']) {
                found.extend(shell.run(line.trim_start().trim_start_matches('@')));
            } else if let Some((name, value)) = line.split_once('=') {
                let name = name.trim_start_matches("export ").trim_end_matches([' ', ':', '?']);
                shell.set(name, &shell.expand(value.trim().trim_matches('"')));
            }
        }
        found
    }

    fn run_line(&mut self, line: &str) -> Vec<Invocation> {
        // In a Makefile and for tox, a dash before a command ignores its failure.
        let (line, is_ignored) =
            line.trim().strip_prefix('-').map_or((line, false), |it| (it, true));
        let spaced = self.expand(line).replace("&&", " && ").replace(';', " ; ");
        let words = shlex::split(&spaced).unwrap_or_default();
        let fallback = words.iter().rposition(|word| word == "||").map(|at| &words[at + 1..]);
        let passes = fallback.is_some_and(|it| {
            it.first().is_some_and(|word| SUCCEEDING.contains(&word.as_str()))
                || it == ["exit", "0"]
        });
        let mut found = Vec::new();
        for command in words.split(|word| SEPARATORS.contains(&word.as_str())) {
            let mut own = self.clone();
            let mut words = command.iter().skip_while(|word| *word == "export").peekable();
            while let Some((name, value)) = words.peek().and_then(|word| word.split_once('=')) {
                own.set(name, value);
                words.next();
            }
            let mut words: Vec<_> = words.skip_while(|word| *word == UNKNOWN).cloned().collect();
            match &mut words[..] {
                [] => *self = own,
                [cd, folder] if cd == "cd" => self.change_folder(folder),
                [program, ..] => {
                    // Composer has `@php` for the PHP that runs it.
                    *program = program.replace(UNKNOWN, "").replace("@php", "php");
                    own.is_advisory |= is_ignored || passes;
                    match inner_script(&words).filter(|_| !self.is_inner) {
                        Some(script) => found.extend(Self { is_inner: true, ..own }.run(script)),
                        None => found.push(own.invocation(words)),
                    }
                }
            }
        }
        found
    }

    fn set(&mut self, name: &str, value: &str) {
        let value = if value.len() > MAX_VALUE_BYTES { UNKNOWN } else { value };
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    /// Replaces the variables of sh, make, just, tox and GitHub Actions.
    fn expand(&self, text: &str) -> String {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?x) \$?\{\{ \s* (?:env\.)? (.*?) \s* \}\} | \$\( ([^)]*) \) | \$\{ ([^}]*) \} | \$(\w+)
                | \{(toxinidir|posargs)\} | \{posargs: (?<default>[^}]*) \}";
            Regex::new(pattern).expect("the pattern is valid")
        });
        let value = |found: &Captures<'_>| {
            let name = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
            let known = self.variables.get(name).map(String::as_str);
            found.name("default").map(|it| it.as_str()).or(known).unwrap_or(UNKNOWN).to_owned()
        };
        VARIABLE.replace_all(text, value).into_owned()
    }
}

/// What a command hands to another shell, as `uv run bash -ec 'cd api && mypy'` does.
fn inner_script(words: &[String]) -> Option<&String> {
    let command = std::iter::successors(Some(words), |it| launched(it)).last()?;
    let is_the_flag =
        |it: &&String| it.starts_with('-') && !it.starts_with("--") && it.ends_with('c');
    let is_a_shell = ["sh", "bash"].contains(&executable_name(command).as_str());
    command.iter().skip_while(|it| !is_the_flag(it)).nth(1).filter(|_| is_a_shell)
}

fn join_continued(text: &str) -> String {
    text.replace("\\\r\n", " ").replace("\\\n", " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(invocations: &[Invocation]) -> String {
        let show = |it: &Invocation| {
            let advisory = if it.is_advisory { " (advisory)" } else { "" };
            format!(
                "{}: {}{advisory}",
                it.folder.display().to_string().replace('\\', "/"),
                it.words.join(" ").replace(UNKNOWN, "?")
            )
        };
        invocations.iter().map(show).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn a_script_gives_its_commands_with_their_folders() {
        let shell = Shell::new("/p".as_ref(), "/p/ci".as_ref());
        for (script, expected) in [
            (
                "cd api&&mypy \\\r\n  'my src' # why\nruff check",
                "/p/api: mypy my src; /p/api: ruff check",
            ),
            ("export DIRS='a b'\nCI=1 ${PREFIX}mypy $DIRS ${{ matrix.x }}", "/p: mypy a b ?"),
            ("mypy . || true", "/p: mypy . (advisory); /p: true (advisory)"),
            ("uv run bash -ec 'cd api && mypy .'; ruff", "/p/api: mypy .; /p: ruff"),
            ("sh -c 'sh -c mypy'", "/p: sh -c mypy"),
            ("docker run image sh -c mypy", "/p: docker run image sh -c mypy"),
            ("mypy || exit 1", "/p: mypy; /p: exit 1"),
            ("- mypy {posargs:src} {toxinidir}/b {posargs}", "/p: mypy src ./b (advisory)"),
            ("echo 'unclosed\nmypy", "/p: mypy"),
        ] {
            assert_eq!(shown(&shell.run(script)), expected, "{script}");
        }
    }

    #[test]
    fn each_line_of_a_makefile_starts_afresh() {
        let text = "RUN ?= uv run\nsources = a b\nmypy: ruff\n\t@cd a && $(RUN) mypy\n\t-ruff check $(sources)\n";
        let found = Shell::new("/p".as_ref(), "/p/Makefile".as_ref()).run_recipes(text);
        assert_eq!(shown(&found), "/p/a: uv run mypy; /p: ruff check a b (advisory)");
    }
}
