//! Reads what a command prints. One module has each format.

mod finding;
mod github;
pub(super) mod gnu;
mod go;
mod pattern;
mod pyrefly;
mod sarif;
mod terraform;
mod tsc;

pub(super) use self::finding::{Finding, Printed};
use super::process::Finished;
use crate::checkers::spec::Output;

/// The error says why the output cannot be read.
pub(super) fn read(
    format: Output,
    pattern: &str,
    finished: &Finished,
) -> Result<Printed, &'static str> {
    let Finished { stdout, stderr, .. } = finished;
    let both = |read: fn(&str) -> Vec<Finding>| {
        [stdout, stderr].into_iter().flat_map(|it| read(it)).collect()
    };
    match format {
        Output::Gnu => Ok(Printed::Findings(both(gnu::read))),
        Output::Github => Ok(Printed::Findings(both(github::read))),
        Output::Sarif => sarif::read(stdout).map(Printed::Findings),
        Output::Pyrefly => pyrefly::read(stdout).map(Printed::Findings),
        Output::Tsc => Ok(Printed::Findings(tsc::read(stdout))),
        Output::Terraform => terraform::read(stdout).map(Printed::Findings),
        Output::Pattern => {
            pattern::read(pattern, &format!("{stdout}\n{stderr}")).map(Printed::Findings)
        }
        Output::GoVet => go::read_vet(stdout, stderr),
        Output::GolangciLint => go::read_golangci_lint(stdout),
    }
}

#[cfg(test)]
mod tests;
