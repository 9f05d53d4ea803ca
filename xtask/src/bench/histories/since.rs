//! `check --since`, beside running the project's own commands on both sides and pairing what they print.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use indicatif::ProgressBar;
use serde_json::Value;

use super::breaks;
use super::commit::Commit;
use super::judge::{Errors, Judge};
use super::project::{Checkout, Project};
use crate::bench::edits::Edit;
use crate::bench::subject::Error;
use crate::bench::tables::{heading, median, share};
use crate::bench::transcript::Transcript;

/// Files, each with a line.
type Places = BTreeSet<(PathBuf, u32)>;

pub struct Results<'a> {
    project: &'a Project,
    judges: String,
    commits: Vec<Compared>,
    /// Each is the last commit with a seeded break on top.
    breaks: Vec<Compared>,
    cold: Vec<Answer>,
}

struct Compared {
    judges_time: Duration,
    answer: Answer,
    agrees: bool,
}

struct Answer {
    places: Places,
    is_complete: bool,
    time: Duration,
    text: String,
}

pub fn measure<'a>(
    project: &'a Project,
    checkout: &Checkout,
    (seed, skip): (u64, usize),
    transcript: &Transcript,
    progress: &ProgressBar,
) -> Result<Results<'a>> {
    let commits = Commit::latest(checkout, project.commits, skip)?;
    let mut judges = Judge::of(checkout)?;
    if project.affected.is_none() {
        // A run in each example's folder, which CI does not make, would flatter the ratios.
        judges = judges.into_iter().map(Judge::at_the_top).collect();
    }
    let last = commits.last().context("it has no commits")?;
    if checkout.language.prepares_each_commit {
        commits.iter().try_for_each(|it| checkout.prepare(&it.parent))?;
    }
    let seeded = breaks::seed(project, checkout, &judges, None, &mut Rng::with_seed(seed))?;
    let on_top = |it: &'_ breaks::Break| Case {
        base: last.parent.clone(),
        commit: checkout.last.clone(),
        edit: Edit { kind: it.edit.kind.clone(), files: it.edit.files.clone() },
    };
    let cases: Vec<_> = commits.iter().map(Case::of).chain(seeded.iter().map(on_top)).collect();
    // The judges go first, so that no daemon takes the processor from them or sees their checkouts.
    let (mut verdicts, mut all_folders) = (Vec::new(), BTreeSet::new());
    for case in &cases {
        let folders = case.judged_folders(project, checkout)?;
        verdicts.push(case.judge(checkout, &judges, &folders)?);
        all_folders.extend(folders);
    }

    let mut warm_up = vec!["check", "--summary", "--timeout", "30m"];
    warm_up.extend(all_folders.iter().filter_map(|it| it.to_str()));
    let (mut compared, mut previous) = (Vec::new(), None);
    for (case, (expected, judges_time)) in progress.wrap_iter(cases.iter().zip(verdicts)) {
        // A commit that is not among the cases, such as a release, may have made a checker start anew.
        if previous.replace(&case.commit) != Some(&case.base) && case.edit.files.is_empty() {
            checkout.reset(&case.base)?;
            checkout.hooked.output(&warm_up, "")?;
        }
        let answer = case.ask(checkout, transcript)?;
        let agrees = expected.agrees_with(&answer.places);
        if !agrees || !answer.is_complete {
            let (commit, kind, text) = (&case.commit, &case.edit.kind, &answer.text);
            progress.suspend(|| {
                eprintln!("{commit} {kind}: the judges find {:?}\n{text}", expected.possible);
            });
        }
        compared.push(Compared { judges_time, answer, agrees });
    }
    let from_cold = |case: &Case| {
        checkout.hooked.run(&["stop"], "")?;
        remove(&checkout.hooked.scratch.join("state/build"));
        case.ask(checkout, transcript)
    };
    let cold = cases[..commits.len()].iter().map(from_cold).collect::<Result<_>>()?;
    let breaks = compared.split_off(commits.len());
    let judges = judges.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
    Ok(Results { project, judges, commits: compared, breaks, cold })
}

struct Case {
    base: String,
    commit: String,
    edit: Edit,
}

impl Case {
    fn of(commit: &Commit) -> Self {
        Self {
            base: commit.parent.clone(),
            commit: commit.id.clone(),
            edit: Edit { kind: String::new(), files: Vec::new() },
        }
    }

    fn check_out(&self, checkout: &Checkout) -> Result<()> {
        checkout.reset(&self.commit)?;
        self.edit.apply(checkout.root()).map(drop)
    }

    /// The folders whose sources the project's CI judges after this change.
    fn judged_folders(&self, project: &Project, checkout: &Checkout) -> Result<Vec<PathBuf>> {
        let Some(script) = &project.affected else { return Ok(vec![checkout.root().to_owned()]) };
        self.check_out(checkout)?;
        let output = checkout.shell(Path::new(""), script, &[("BASE", &self.base)])?;
        let text = String::from_utf8_lossy(&output.stdout);
        ensure!(output.status.success(), "`{script}` failed: {text}");
        Ok(text.lines().map(PathBuf::from).collect())
    }

    /// As in a CI job, the first run has no cache, and the second has that of the first.
    fn judge(
        &self,
        checkout: &Checkout,
        judges: &[Judge],
        folders: &[PathBuf],
    ) -> Result<(Expected, Duration)> {
        remove(&checkout.hooked.scratch.join("mypy"));
        let mut time = Duration::ZERO;
        let mut find = || {
            judges.iter().for_each(Judge::forget);
            let mut sources = checkout.sources()?;
            sources.retain(|it| folders.iter().any(|folder| it.starts_with(folder)));
            let files = sources.iter().filter_map(|it| it.strip_prefix(checkout.root()).ok());
            let (files, began) = (files.map(Path::to_owned).collect::<Vec<_>>(), Instant::now());
            Errors::find(judges, checkout, &files).inspect(|_| time += began.elapsed())
        };
        checkout.reset(&self.base)?;
        let before = find()?;
        self.check_out(checkout)?;
        let after = find()?;
        Ok((Expected::of(before.all(), after.all()), time))
    }

    fn ask(&self, checkout: &Checkout, transcript: &Transcript) -> Result<Answer> {
        self.check_out(checkout)?;
        let arguments = ["check", "--since", &self.base, "--timeout", "30m", "--format", "json"];
        let began = Instant::now();
        let output = checkout.hooked.output(&arguments, "")?;
        let time = began.elapsed();
        let json: Value =
            serde_json::from_slice(&output.stdout).context("`check` printed no JSON")?;
        let place = |it: &Value| {
            let file = Path::new(it["path"].as_str()?).strip_prefix(checkout.root()).ok()?;
            Some((file.to_owned(), it["line"].as_u64()?.try_into().ok()?))
        };
        let places: Option<Places> =
            json["diagnostics"].as_array().and_then(|it| it.iter().map(place).collect());
        let places = places.with_context(|| format!("`check` printed {json}"))?;
        let is_complete = json["verdict"] != "incomplete" && json["verdict"] != "unavailable";
        let line = |it: &Value| format!("{:?} {}: {}", place(it), it["source"], it["message"]);
        let found: Vec<_> =
            json["diagnostics"].as_array().into_iter().flatten().map(line).collect();
        let text = format!("aftercheck finds:\n{}\n{}", found.join("\n"), json["notes"]);
        transcript.record(
            &checkout.hooked,
            &format!("{} {}", self.commit, self.edit.kind),
            time,
            &text,
        )?;
        Ok(Answer { places, is_complete, time, text })
    }
}

fn remove(folder: &Path) {
    // It need not be there.
    let _ = fs::remove_dir_all(folder);
}

/// Where the new errors are. Of several alike in a file that had some, the counts do not say which are new.
struct Expected {
    certain: Places,
    possible: Places,
}

impl Expected {
    fn of<'a>(
        before: impl Iterator<Item = &'a Error>,
        after: impl Iterator<Item = &'a Error>,
    ) -> Self {
        let mut alike = BTreeMap::<_, (usize, Places)>::new();
        for Error { file, message, .. } in before {
            alike.entry((file, message)).or_default().0 += 1;
        }
        for Error { file, line, message } in after {
            alike.entry((file, message)).or_default().1.insert((file.clone(), *line));
        }
        let places = |is_wanted: fn(usize, usize) -> bool| {
            let groups = alike.values().filter(|(earlier, now)| is_wanted(*earlier, now.len()));
            groups.flat_map(|it| it.1.clone()).collect()
        };
        Self {
            certain: places(|earlier, _| earlier == 0),
            possible: places(|earlier, now| now > earlier),
        }
    }

    fn agrees_with(&self, found: &Places) -> bool {
        let files = |places: &Places| places.iter().map(|it| it.0.clone()).collect::<BTreeSet<_>>();
        self.certain.is_subset(found)
            && found.is_subset(&self.possible)
            && files(found) == files(&self.possible)
    }
}

impl Results<'_> {
    /// Under a stand-in no command judges the types, so a difference is no fault.
    pub fn fault(&self) -> Option<String> {
        let wrong = self.commits.iter().chain(&self.breaks).filter(|it| !it.agrees).count();
        (wrong > 0 && !self.project.stand_in)
            .then(|| format!("{}: {wrong} answers differ from the judges'", self.project.name()))
    }
}

pub fn print(all: &[Results<'_>]) {
    let columns = [
        "Project",
        "Judges",
        "Commits alike",
        "Breaks alike",
        "Alike from cold",
        "Complete",
        "Both sides",
        "Warm",
        "Ratio",
        "Cold",
        "Ratio",
    ];
    heading(&columns, 2);
    for Results { project, judges, commits, breaks, cold } in all {
        let seconds = |times: Vec<_>| median(times).unwrap_or_default().as_secs_f64();
        let both = seconds(commits.iter().map(|it| it.judges_time).collect());
        let warm = seconds(commits.iter().map(|it| it.answer.time).collect());
        let from_cold = seconds(cold.iter().map(|it| it.time).collect());
        println!(
            "| {} | {judges} | {} | {} | {} | {} | {both:.2} s | {warm:.2} s | {:.2} | {from_cold:.2} s | {:.2} |",
            project.name(),
            share(commits.iter().map(|it| it.agrees)),
            share(breaks.iter().map(|it| it.agrees)),
            share(
                commits
                    .iter()
                    .zip(cold)
                    .map(|(warm, cold)| warm.agrees && warm.answer.places == cold.places)
            ),
            share(commits.iter().chain(breaks).map(|it| it.answer.is_complete)),
            warm / both,
            from_cold / both,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_must_have_the_new_errors_and_no_old_one() {
        let error =
            |line, message: &str| Error { file: "a".into(), line, message: message.to_owned() };
        let before = [error(1, "old"), error(2, "twin")];
        let after = [error(2, "old"), error(3, "twin"), error(4, "twin"), error(5, "new")];
        let expected = Expected::of(before.iter(), after.iter());
        for (lines, agrees) in
            [(&[4, 5][..], true), (&[3, 5], true), (&[4], false), (&[2, 4, 5], false), (&[], false)]
        {
            let found = lines.iter().map(|&line| ("a".into(), line)).collect();
            assert_eq!(expected.agrees_with(&found), agrees, "{lines:?}");
        }
    }
}
