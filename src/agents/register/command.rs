//! The command line of a hook entry. Entries outlive releases, so what `init` once wrote must
//! always be recognised.

use std::path::Path;

use anyhow::{Context, Result};

use super::FOR_GUESTS;
use crate::disk::real_path;

const NAME: &str = "aftercheck";
/// With these, a machine that lacks aftercheck does not have its tools denied.
const SUCCESS_IN_SH: &str = " || true";
const SUCCESS_IN_POWERSHELL: &str = "; exit 0";

/// How an agent is to name aftercheck.
pub(crate) struct Executable(String);

impl Executable {
    /// The bare name suits a file that others share, but only if every terminal will find it.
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
        // Every shell of Windows takes forward slashes, and one of them no backslashes.
        Ok(Self(if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() }))
    }

    /// As an existing entry names it.
    pub(crate) fn named(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub(crate) fn name(&self) -> &str {
        &self.0
    }

    pub(super) fn in_sh(&self, arguments: &[&str], must_succeed: bool) -> String {
        let program = shlex::try_quote(&self.0).unwrap_or_default();
        format!(
            "{program} {}{}",
            arguments.join(" "),
            if must_succeed { SUCCESS_IN_SH } else { "" }
        )
    }

    pub(super) fn in_powershell(&self, arguments: &[&str]) -> String {
        format!("& '{}' {}{SUCCESS_IN_POWERSHELL}", self.0.replace('\'', "''"), arguments.join(" "))
    }

    /// On Windows that may be any of three, which agree only on a path without quotes.
    pub(super) fn in_the_usual_shell(&self, arguments: &[&str], must_succeed: bool) -> String {
        match &self.0 {
            _ if !cfg!(windows) => self.in_sh(arguments, must_succeed),
            path if path.contains(' ') => format!("\"{path}\" {}", arguments.join(" ")),
            path => format!("{path} {}", arguments.join(" ")),
        }
    }
}

/// The executable of a command that runs our hook for `agent`, and does nothing else.
pub(super) fn program_of(command: &str, agent: &str) -> Option<String> {
    let words = shlex::split(command.strip_suffix(SUCCESS_IN_SH).unwrap_or(command))?;
    let [program, hook, name, rest @ ..] = &words[..] else { return None };
    let is_an_event = |word: &String| word.chars().all(char::is_alphabetic);
    let stem = Path::new(program).file_stem()?;
    let is_us =
        stem == NAME || std::env::current_exe().is_ok_and(|own| own.file_stem() == Some(stem));
    let is_plain = rest.iter().all(|word| is_an_event(word) || word == FOR_GUESTS);
    (is_us && hook == "hook" && name == agent && is_plain).then(|| program.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_commands_are_recognised_and_no_others() {
        for path in ["aftercheck", "/a b/it's $here/aftercheck", "C:/Program Files/aftercheck.exe"]
        {
            let command =
                Executable::named(path).in_sh(&["hook", "qwen", "Stop", FOR_GUESTS], true);
            assert_eq!(program_of(&command, "qwen").as_deref(), Some(path));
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
