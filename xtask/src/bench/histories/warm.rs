//! The wait for one warm checker, beside that tool's own warm time for the same edit.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde::Deserialize;

use super::judge::Judge;
use super::project::{Checkout, Project};
use super::session::Session;
use crate::bench::agent::read;
use crate::bench::edits::Edit;
use crate::bench::subject::Subject;
use crate::bench::tables::median;
use crate::bench::transcript::Transcript;
use crate::procfs;

const EDITS: usize = 24;
/// The first edits load the tool, and are not timed.
const COLD_EDITS: usize = 4;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Mypy,
    Eslint,
}

/// Medians.
pub struct Warm {
    pub tool: Tool,
    pub ours: Duration,
    pub own: Duration,
}

impl Tool {
    /// A script that checks the file on each line of its input, and then prints `done`.
    fn script(self) -> &'static str {
        match self {
            Self::Mypy => {
                "daemon=\"dmypy --status-file $SCRATCH/dmypy.json\"
                 $daemon run -- --cache-dir=/dev/null --follow-imports=normal --local-partial-types $ARGUMENTS
                 while read -r file; do $daemon recheck >/dev/null; [ $? -lt 2 ] && echo done || break; done
                 $daemon stop"
            }
            Self::Eslint => "node -e \"$WARM_ESLINT\"",
        }
    }

    /// The other checkers of its language, which would be waited for too.
    fn others(self) -> &'static [&'static str] {
        match self {
            Self::Mypy => &["ruff", "ty", "pyright", "basedpyright"],
            Self::Eslint => &["typescript-language-server", "typescript-native"],
        }
    }
}

/// The two take turns, each with the machine to itself.
pub fn measure(
    (project, tool): (&Project, Tool),
    checkout: &Checkout,
    judges: &[Judge],
    rng: &mut Rng,
) -> Result<Warm> {
    checkout.hooked.run(&["stop"], "")?;
    let keys = tool.others().iter().map(|name| format!("servers.{name}.enabled = false\n"));
    checkout.hooked.configure(&(super::NO_LIMITS.to_owned() + &keys.collect::<String>()))?;
    let arguments = judges.iter().find(|it| it.name == "mypy").map_or("", |it| &it.arguments);
    let mut script = checkout.script(Path::new(""), tool.script());
    script.env("ARGUMENTS", arguments).env("WARM_ESLINT", include_str!("warm_eslint.cjs"));
    let mut process = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = process.stdin.take().context("no pipe")?;
    let mut output = BufReader::new(process.stdout.take().context("no pipe")?).lines();

    let subject = Subject::all()?.into_iter().find(|it| it.language == project.language);
    let rules = subject.context("no edits are known for the language")?.edits;
    let mut sources = checkout.sources()?;
    let top = checkout.root().join(arguments.split(' ').find(|it| !it.is_empty()).unwrap_or("src"));
    sources.retain(|it| it.starts_with(&top));
    let session = Session::start(checkout, Transcript::default())?;
    let (mut ours, mut own) = (Vec::new(), Vec::new());
    for _ in 0..EDITS {
        let edit = Edit::by_rule("harmless", &rules, &sources, checkout.root(), rng)?;
        let (file, text) = &edit.files[0];
        procfs::wait_for_rest(&checkout.hooked.scratch);
        // mypy's daemon sees a change by the file's size, which each of these edits raises.
        let answer = session.write(file, text.as_deref().map(str::as_bytes))?;
        ensure!(!read(&answer.text).is_incomplete, "{tool:?} did not answer: {}", answer.text);
        ours.push(answer.time);
        procfs::wait_for_rest(&checkout.hooked.scratch);
        let began = Instant::now();
        writeln!(input, "{}", fs::canonicalize(checkout.root().join(file))?.display())?;
        let is_done = output.by_ref().map_while(Result::ok).any(|line| line == "done");
        ensure!(is_done, "{tool:?} failed by itself");
        own.push(began.elapsed());
    }
    drop(input);
    output.for_each(drop);
    process.wait()?;
    let [ours, own] =
        [ours, own].map(|mut it| median(it.split_off(COLD_EDITS)).unwrap_or_default());
    Ok(Warm { tool, ours, own })
}
