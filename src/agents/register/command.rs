//! The command line of a hook entry. Entries outlive releases, so what `init` once wrote must
//! always be recognised.

use std::path::Path;

use anyhow::{Context, Result};

use crate::agents::agent::Shell;
use crate::agents::batches::BATCHED;
use crate::disk::real_path;

const NAME: &str = "aftercheck";
/// These suffixes make a hook succeed on a machine that lacks aftercheck, where a failure would
/// make the agent deny the prompt or tool.
const SUCCESS_IN_SH: &str = " || true";
const SUCCESS_IN_POWERSHELL: &str = "; exit 0";

/// How an agent is to name aftercheck.
#[derive(Clone)]
pub(crate) struct Executable(String);

impl Executable {
    /// The running binary: by its bare name if every terminal will find that, since a hook file may
    /// be shared, and otherwise by its path.
    pub(crate) fn this_one() -> Result<Self> {
        let own = real_path(&std::env::current_exe().context("cannot tell where aftercheck is")?);
        let is_in_an_environment = |found: &Path| {
            found.ancestors().skip(2).take(1).any(|top| {
                top.ends_with("node_modules")
                    || ["pyvenv.cfg", "conda-meta"].iter().any(|it| top.join(it).exists())
            })
        };
        if which::which(NAME)
            .is_ok_and(|found| real_path(&found) == own && !is_in_an_environment(&found))
        {
            return Ok(Self(NAME.to_owned()));
        }
        let path = own.to_str().context("aftercheck's own path is not Unicode; move it")?;
        // Every shell on Windows takes forward slashes, while `sh` reads backslashes as escapes.
        Ok(Self(if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() }))
    }

    /// The executable that an existing entry names.
    pub(crate) fn named(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub(crate) fn name(&self) -> &str {
        &self.0
    }

    /// A name that starts with a variable or `~` is assumed to exist, as only a shell can expand
    /// it.
    pub(crate) fn can_be_found(&self) -> bool {
        self.0.starts_with(['$', '~']) || which::which(&self.0).is_ok()
    }

    /// What an entry that now runs `old` should run: a name that works for everyone stays.
    pub(super) fn in_place_of(&self, old: Option<&str>) -> Self {
        let is_shared = |old: &Self| !Path::new(&old.0).is_absolute() && old.can_be_found();
        old.map(Self::named).filter(is_shared).unwrap_or_else(|| self.clone())
    }

    pub(super) fn in_sh(&self, arguments: &[&str]) -> String {
        let program = match (self.0.strip_prefix('~'), self.0.starts_with('$')) {
            (Some(rest), _) => format!("~{}", shlex::try_quote(rest).unwrap_or_default()),
            (_, true) => format!("\"{}\"", self.0),
            _ => shlex::try_quote(&self.0).unwrap_or_default().into_owned(),
        };
        format!("{program} {}{SUCCESS_IN_SH}", arguments.join(" "))
    }

    pub(super) fn in_powershell(&self, arguments: &[&str]) -> String {
        format!("& '{}' {}{SUCCESS_IN_POWERSHELL}", self.0.replace('\'', "''"), arguments.join(" "))
    }

    /// The command for the agent's shell. Where that is unknown on Windows, the path is quoted only
    /// if it must be, since the three shells there quote differently.
    pub(super) fn in_the_usual_shell(
        &self,
        arguments: &[&str],
        on_windows: Option<Shell>,
    ) -> String {
        match on_windows.filter(|_| cfg!(windows)).or((!cfg!(windows)).then_some(Shell::Sh)) {
            Some(Shell::Sh) => self.in_sh(arguments),
            Some(Shell::Powershell) => self.in_powershell(arguments),
            None if self.0.contains(' ') => format!("\"{}\" {}", self.0, arguments.join(" ")),
            None => format!("{} {}", self.0, arguments.join(" ")),
        }
    }
}

/// The executable of a command that runs our hook for `agent`, and does nothing else.
pub(super) fn program_of(command: &str, agent: &str) -> Option<String> {
    let in_powershell =
        command.strip_prefix("& ").and_then(|it| it.strip_suffix(SUCCESS_IN_POWERSHELL));
    let words = match in_powershell {
        Some(command) => shlex::split(&command.replace("''", r"'\''"))?,
        None => shlex::split(command.strip_suffix(SUCCESS_IN_SH).unwrap_or(command))?,
    };
    let [program, hook, name, rest @ ..] = &words[..] else { return None };
    let is_an_event = |word: &String| word.chars().all(char::is_alphabetic);
    let is_plain = rest.iter().all(|word| is_an_event(word) || word == BATCHED);
    (is_us(program) && hook == "hook" && name == agent && is_plain).then(|| program.clone())
}

pub(super) fn is_us(program: &str) -> bool {
    let stem = Path::new(program).file_stem();
    stem == Some(NAME.as_ref()) || std::env::current_exe().is_ok_and(|own| own.file_stem() == stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_commands_are_recognised_and_no_others() {
        for path in ["aftercheck", "/a b/it's $here/aftercheck", "C:/Program Files/aftercheck.exe"]
        {
            let (program, arguments) = (Executable::named(path), ["hook", "qwen", "Stop", BATCHED]);
            for command in [program.in_sh(&arguments), program.in_powershell(&arguments)] {
                assert_eq!(program_of(&command, "qwen").as_deref(), Some(path));
            }
        }
        assert!(program_of("aftercheck hook qwen", "qwen").is_some());
        for other in [
            "aftercheck check",
            "aftercheck hook codex",
            "lint && aftercheck hook qwen",
            "aftercheck hook qwen | tee log",
            "not-aftercheck hook qwen",
        ] {
            assert_eq!(program_of(other, "qwen"), None);
        }
    }
}
