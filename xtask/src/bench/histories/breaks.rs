//! Seeded breaks, each a turn of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use indicatif::ProgressBar;

use super::judge::{Errors, Judge, Rejected};
use super::project::{Checkout, Project};
use super::session::Session;
use crate::bench::agent::read;
use crate::bench::edits::{Edit, Rules};
use crate::bench::subject::Subject;
use crate::hooks::Told;

/// How many edits are tried for each break that is wanted.
const ATTEMPTS: usize = 8;

pub struct Break {
    pub edit: Edit,
    /// For a certain break it has no files: naming any will do.
    rejected: Rejected,
}

pub struct Caught {
    /// `None` if only a linter rejects it.
    pub at_once: Option<bool>,
    pub by_the_end: bool,
    pub kind: String,
    /// Whether the edit's own answer named every file that a judge rejects.
    pub is_named_at_once: bool,
    pub answer: Told,
    pub end: Told,
}

/// Finds edits that the judges reject, or under a stand-in, that are certain to fail.
pub fn seed(
    project: &Project,
    checkout: &Checkout,
    judges: &[Judge],
    only_kinds: Option<&[&str]>,
    rng: &mut Rng,
) -> Result<Vec<Break>> {
    checkout.reset(&checkout.last)?;
    let (rules, sources) = (rules(project, checkout)?, sources(checkout)?);
    let mut kinds: Vec<_> = rules.keys().collect();
    kinds.retain(|kind| only_kinds.is_none_or(|it| it.contains(&kind.as_str())));
    let compilers: Vec<_> = judges.iter().filter(|it| !it.is_a_linter).collect();
    rng.shuffle(&mut kinds);
    let mut breaks = Vec::new();
    for kind in kinds.iter().cycle().take(project.breaks * ATTEMPTS) {
        if breaks.len() == project.breaks {
            break;
        }
        let Ok(edit) = Edit::by_rule(kind, &rules, &sources, checkout.root(), rng) else {
            continue;
        };
        let files = [edit.files[0].0.clone()];
        let undo = Edit { kind: String::new(), files: edit.apply(checkout.root())? };
        if project.stand_in {
            let file = [("FILE", &*files[0].to_string_lossy())];
            let is_code = checkout.shell(Path::new(""), &checkout.language.is_code, &file)?;
            undo.apply(checkout.root())?;
            let rejected = Errors::default().since(&Errors::default());
            breaks.extend(is_code.status.success().then_some(Break { edit, rejected }));
            continue;
        }
        undo.apply(checkout.root())?;
        // Where a compiler rejects an edit, what the linters say is not needed.
        for judges in [compilers.clone(), judges.iter().collect()] {
            edit.apply(checkout.root())?;
            let after = Errors::find(judges.iter().copied(), checkout, &files);
            undo.apply(checkout.root())?;
            // A judge can crash on an edit, as a plugin does that imports the code. That names no file.
            let Some(after) = after.ok().filter(|it| !it.is_empty()) else { continue };
            let rejected = after.since(&Errors::find(judges, checkout, &files)?);
            if !rejected.by_any.is_empty() {
                breaks.push(Break { edit, rejected });
                break;
            }
        }
    }
    if breaks.len() < project.breaks {
        bail!("only {} of {} edits broke anything", breaks.len(), project.breaks * ATTEMPTS);
    }
    Ok(breaks)
}

/// Samples and documents are seldom part of what a project checks.
fn sources(checkout: &Checkout) -> Result<Vec<PathBuf>> {
    let mut sources = checkout.sources()?;
    sources.retain(|it| {
        !it.iter().any(|part| ["docs", "examples", "_examples"].iter().any(|it| part == *it))
    });
    Ok(sources)
}

/// An edit inside a function that no compiler rejects.
pub fn harmless(project: &Project, checkout: &Checkout, rng: &mut Rng) -> Result<Edit> {
    Edit::by_rule("harmless", &usual_rules(project)?, &sources(checkout)?, checkout.root(), rng)
}

fn usual_rules(project: &Project) -> Result<Rules> {
    let subject = Subject::all()?.into_iter().find(|it| it.language == project.language);
    Ok(subject.context("no edits are known for the language")?.edits)
}

fn rules(project: &Project, checkout: &Checkout) -> Result<Rules> {
    if project.stand_in {
        return Ok(checkout.language.certain.clone());
    }
    let mut rules = usual_rules(project)?;
    rules.remove("harmless");
    rules.extend(checkout.language.breaks.clone());
    Ok(rules)
}

pub fn play(
    checkout: &Checkout,
    session: &Session<'_>,
    Break { edit, rejected }: &Break,
    progress: &ProgressBar,
) -> Result<Caught> {
    let (file, text) = &edit.files[0];
    let original = fs::read(checkout.root().join(file))?;
    let answer = session.write(file, text.as_deref().map(str::as_bytes))?;
    let end = session.end_turn()?;
    let diff = checkout.git(&["diff", "-U0"])?;
    session.write(file, Some(&original))?;
    session.end_turn()?;
    let (at_once, later) = (read(&answer.text).files(), read(&end.text).files());
    let are_among =
        |files: &BTreeSet<PathBuf>, named| files.is_subset(named) && !BTreeSet::is_empty(named);
    let is_a_lint = rejected.by_a_compiler.is_empty() && !rejected.by_any.is_empty();
    let named = &at_once | &later;
    let caught = Caught {
        at_once: (!is_a_lint).then(|| are_among(&rejected.by_a_compiler, &at_once)),
        by_the_end: end.sends_back && are_among(&rejected.by_any, &named),
        kind: edit.kind.clone(),
        is_named_at_once: are_among(&rejected.by_any, &at_once),
        answer,
        end,
    };
    if !caught.by_the_end || caught.at_once == Some(false) {
        let (kind, files) = (&edit.kind, &rejected.by_any);
        let when = if caught.by_the_end { "late" } else { "missed" };
        let told = format!("{}\n{}", caught.answer.text, caught.end.text);
        progress.suspend(|| eprintln!("{when}: `{kind}`, which breaks {files:?}\n{diff}{told}\n"));
    }
    Ok(caught)
}
