//! Whether the text for an error is enough to mend it, and what that costs. docs/mending.md explains the method.

mod follow;
mod renames;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fastrand::Rng;
use indicatif::ProgressBar;

use self::table::Results;
use super::agent::read;
use super::edits::Edit;
use super::judge::History;
use super::subject::{Error, Subject};
use crate::hooks::{Hooked, Told};
use crate::{build, install, procfs};

/// How many edits are tried for each break that is wanted.
const ATTEMPTS: usize = 4;
/// The kinds of edit for which the text is judged. The others are only timed.
const JUDGED: [&str; 3] = ["signature", "import", "typo"];

#[derive(clap::Args)]
pub struct Args {
    /// Only these
    languages: Vec<String>,
    /// How many breaks of each kind to make in each project, and how many renames
    #[arg(long, default_value_t = 8)]
    breaks: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Measure the build in this folder
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
}

/// Three checkouts of one project: one for its compiler, and two under hooks, with and without explanations.
struct Bench<'a> {
    subject: &'a Subject,
    judged: PathBuf,
    /// The errors that the project has from the start.
    original: Vec<Error>,
    explained: Hooked,
    plain: Hooked,
    progress: &'a ProgressBar,
}

pub fn run(args: &Args) -> Result<()> {
    let mut subjects = Subject::all()?;
    subjects.retain(|it| {
        it.only.is_empty()
            && it.server.is_some()
            && (args.languages.is_empty() || args.languages.contains(&it.language))
    });
    ensure!(!subjects.is_empty(), "there is no such language");
    let binaries =
        args.binaries.as_ref().map_or_else(|| build(true), |it| Ok(std::path::absolute(it)?))?;
    let progress = ProgressBar::new(subjects.iter().map(|it| it.edits.len() as u64).sum());
    let mut all = Vec::new();
    for subject in &subjects {
        for checker in subject.checkers() {
            ensure!(install(&binaries, checker)?, "{checker} is needed for {}", subject.language);
        }
        let (bench, mut rng) =
            (Bench::new(subject, &binaries, &progress)?, Rng::with_seed(args.seed));
        let mut results = Results::default();
        bench.play(&Edit::of_kind("typo", subject, &bench.judged, &mut rng)?)?;
        for project in [&bench.explained, &bench.plain] {
            procfs::wait_for_rest(&project.scratch);
        }
        for kind in subject.edits.keys().filter(|it| *it != "harmless") {
            bench.breaks(kind, args.breaks, &mut rng, &mut results)?;
            progress.inc(1);
        }
        renames::measure(&bench, args.breaks, &mut rng, &mut results)?;
        progress.inc(1);
        all.push((subject, results));
    }
    progress.finish_and_clear();
    table::print(&all);
    let wrong: usize = all.iter().map(|(_, it)| it.fixes.failures() + it.renames.failures()).sum();
    ensure!(wrong == 0, "{wrong} fixes or renames were wrong");
    Ok(())
}

impl<'a> Bench<'a> {
    fn new(subject: &'a Subject, binaries: &Path, progress: &'a ProgressBar) -> Result<Self> {
        let (explained, plain) =
            (Hooked::new(binaries, "")?, Hooked::new(binaries, "explain = false")?);
        let judged = explained.scratch.join("judged");
        for root in [&judged, &explained.root, &plain.root] {
            subject.check_out(root)?;
        }
        Ok(Self {
            original: subject.compile(&judged)?,
            subject,
            judged,
            explained,
            plain,
            progress,
        })
    }

    fn breaks(
        &self,
        kind: &str,
        wanted: usize,
        rng: &mut Rng,
        results: &mut Results,
    ) -> Result<()> {
        let mut left = wanted;
        for _ in 0..wanted * ATTEMPTS {
            let edit = Edit::of_kind(kind, self.subject, &self.judged, rng)?;
            let errors = JUDGED.contains(&kind).then(|| self.errors_with(&edit)).transpose()?;
            if errors.as_ref().is_some_and(|it| !adds(it, &self.original)) {
                continue;
            }
            let [explained, plain] = self.play(&edit)?;
            if !read(&plain.text).errors.is_empty() {
                results.waits.push([explained.time, plain.time]);
            }
            match errors {
                Some(_) if kind == "signature" => {
                    let is_shown = shows_both_sides(&explained.text);
                    results.signatures.count(is_shown);
                    self.show_unless(is_shown, "not both sides", &edit, &explained.text);
                }
                Some(errors) => self.judge_fixes(&edit, &errors, &explained.text, results)?,
                None => {}
            }
            left -= 1;
            if left == 0 {
                break;
            }
        }
        Ok(())
    }

    fn judge_fixes(
        &self,
        edit: &Edit,
        errors: &[Error],
        told: &str,
        results: &mut Results,
    ) -> Result<()> {
        let undo = Edit { kind: String::new(), files: edit.apply(&self.judged)? };
        let fixes = follow::fixes(told, &self.judged)?;
        let mut is_clean = false;
        if !fixes.files.is_empty() {
            let after = if fixes.files == undo.files {
                self.original.clone()
            } else {
                self.errors_with(&fixes)?
            };
            let is_right = after.len() < errors.len() && !adds(&after, errors);
            is_clean = !adds(&after, &self.original);
            results.fixes.count(is_right || is_clean);
            self.show_unless(is_right || is_clean, "a wrong fix", edit, told);
        }
        results.mended.count(is_clean);
        self.show_unless(is_clean, "not mended", edit, told);
        undo.apply(&self.judged).map(drop)
    }

    fn errors_with(&self, edit: &Edit) -> Result<Vec<Error>> {
        let undo = Edit { kind: String::new(), files: edit.apply(&self.judged)? };
        let errors = self.subject.compile(&self.judged);
        undo.apply(&self.judged).and(errors)
    }

    /// The answers to an edit with and without explanations. Each project is afterwards as it was, with no work left.
    fn play(&self, edit: &Edit) -> Result<[Told; 2]> {
        let play = |project: &Hooked| {
            let make = |edit: &Edit| {
                let fire = |event| project.fire(event, "", "Edit", &edit.files[0].0);
                let (before, files) = (fire("PreToolUse")?, edit.apply(&project.root)?);
                let after = fire("PostToolUse")?;
                anyhow::Ok((Told { time: before.time + after.time, ..after }, files))
            };
            let (told, files) = make(edit)?;
            make(&Edit { kind: String::new(), files })?;
            project.fire("Stop", "", "", Path::new(""))?;
            anyhow::Ok(told)
        };
        Ok([play(&self.explained)?, play(&self.plain)?])
    }

    fn show_unless(&self, is_fine: bool, fault: &str, edit: &Edit, told: &str) {
        if !is_fine {
            self.progress.suspend(|| {
                eprintln!("{fault}: `{}` in {}\n{told}\n", edit.kind, edit.files[0].0.display());
            });
        }
    }

    fn text(&self, file: &Path) -> Result<String> {
        Ok(fs::read_to_string(self.judged.join(file))?)
    }
}

fn adds(errors: &[Error], earlier: &[Error]) -> bool {
    !History::new(earlier).advance(errors).must_name.is_empty()
}

/// The seeded parameter is called `extra`. An error on the line just written has no source line, and there the
/// other side is the declaration that it no longer fits.
fn shows_both_sides(told: &str) -> bool {
    let lines = |start| told.lines().filter(move |it| it.starts_with(start));
    match lines("    | ").count() {
        0 => lines("    see ").count() > 0,
        _ => lines("    see ").any(|it| it.contains("extra")),
    }
}
