//! What is measured with the time limits kept.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;

use super::Results;
use super::breaks::{Caught, harmless};
use super::project::{Checkout, Project};
use super::session::Session;
use crate::bench::agent::read;
use crate::bench::edits::Edit;
use crate::bench::tables::{heading, median, percentile_95, share};
use crate::hooks::Told;
use crate::procfs;

/// The kinds of break that are seeded.
pub const KINDS: [&str; 3] = ["typo", "argument", "rename"];
const FIRST_MINUTE: Duration = Duration::from_mins(1);

/// An edit starts the checkers. Nothing counts until a minute after it.
pub fn first_minute(
    project: &Project,
    checkout: &Checkout,
    session: &Session<'_>,
    rng: &mut Rng,
) -> Result<()> {
    let began = Instant::now();
    during_a_harmless_edit(project, checkout, session, rng, || {
        std::thread::sleep(FIRST_MINUTE.saturating_sub(began.elapsed()));
    })
}

/// The processor time from the answer to a harmless edit until all is at rest, or for a minute.
pub fn background(
    project: &Project,
    checkout: &Checkout,
    session: &Session<'_>,
    rng: &mut Rng,
) -> Result<Duration> {
    let scratch = &checkout.hooked.scratch;
    procfs::wait_for_rest(scratch);
    during_a_harmless_edit(project, checkout, session, rng, || {
        let earlier = procfs::processor_time(scratch);
        // Work in the background begins after a second.
        std::thread::sleep(Duration::from_secs(2));
        procfs::wait_for_rest(scratch);
        procfs::processor_time(scratch).saturating_sub(earlier)
    })
}

/// How long the language's reference command, warm, takes to reject an edit. `None` if it does not.
pub fn reference(checkout: &Checkout, edit: &Edit) -> Result<Option<Duration>> {
    let Some(script) = &checkout.language.reference else { return Ok(None) };
    let file = edit.files[0].0.to_string_lossy();
    let passes =
        || anyhow::Ok(checkout.shell(Path::new(""), script, &[("FILE", &file)])?.status.success());
    let has_passed = passes()?;
    let undo = Edit { kind: String::new(), files: edit.apply(checkout.root())? };
    let began = Instant::now();
    let time = (!passes()? && has_passed).then(|| began.elapsed());
    undo.apply(checkout.root()).map(|_| time)
}

fn during_a_harmless_edit<T>(
    project: &Project,
    checkout: &Checkout,
    session: &Session<'_>,
    rng: &mut Rng,
    meanwhile: impl FnOnce() -> T,
) -> Result<T> {
    let (file, text) = harmless(project, checkout, rng)?.files.remove(0);
    let original = std::fs::read(checkout.root().join(&file))?;
    session.write(&file, text.as_deref().map(str::as_bytes))?;
    let result = meanwhile();
    session.write(&file, Some(&original))?;
    session.end_turn().map(|_| result)
}

pub fn print(all: &[Results<'_>]) {
    let rows: Vec<_> = all.iter().map(figures).collect();
    let names = all.iter().map(|it| it.project.name());
    heading(&[""].into_iter().chain(names).collect::<Vec<_>>(), 1);
    for (index, (title, _)) in rows.first().into_iter().flatten().enumerate() {
        let cells: Vec<_> = rows.iter().map(|figures| &*figures[index].1).collect();
        println!("| {title} | {} |", cells.join(" | "));
    }
}

fn figures(
    Results { commits, breaks, background, references, .. }: &Results<'_>,
) -> Vec<(&'static str, String)> {
    let (renames, slips): (Vec<&Caught>, Vec<_>) =
        breaks.iter().partition(|it| it.kind == "rename");
    let ends = || commits.iter().map(|it| &it.end);
    let is_incomplete = |told: &Told| read(&told.text).is_incomplete;
    let lines = commits.iter().map(|it| it.edits.iter().map(status_lines).sum::<usize>());
    let is_accounted_for = |it: &&Caught| it.by_the_end || is_incomplete(&it.end);
    vec![
        (
            "Edits examined in time",
            share(commits.iter().flat_map(|it| it.examined.iter().copied())),
        ),
        ("Wait for an edit", wait(commits.iter().flat_map(|it| &it.edits))),
        ("Typos and wrong calls told at once", share(slips.iter().map(|it| it.is_named_at_once))),
        ("Wait for those", wait(slips.iter().map(|it| &it.answer))),
        ("The same for `cargo check -p`", seconds(median(references.clone()))),
        (
            "Renames with all files named at once",
            share(renames.iter().map(|it| it.is_named_at_once)),
        ),
        ("Breaks told by the end of a turn", share(breaks.iter().map(|it| it.by_the_end))),
        (
            "The same, or admitted to be incomplete",
            share(breaks.iter().map(|it| is_accounted_for(&it))),
        ),
        ("Commits sent back", share(ends().map(|it| it.sends_back))),
        ("Turns that ended complete", share(ends().map(|it| !is_incomplete(it)))),
        ("Wait at the end of a turn", wait(ends())),
        (
            "Turns that waited out the limit",
            share(ends().map(|it| it.time > Duration::from_secs(24))),
        ),
        ("Most status lines in a turn", lines.max().unwrap_or_default().to_string()),
        ("Processor time after a harmless edit", seconds(*background)),
    ]
}

fn status_lines(told: &Told) -> usize {
    let is_one = |line: &&str| {
        ["incomplete: ", "unavailable: ", "note: "].iter().any(|it| line.starts_with(it))
    };
    told.text.lines().map(str::trim_start).filter(is_one).count()
}

/// The median and the 95th percentile.
fn wait<'a>(answers: impl Iterator<Item = &'a Told>) -> String {
    let times: Vec<_> = answers.map(|it| it.time).collect();
    [median(times.clone()), percentile_95(times)].map(seconds).join(" / ")
}

fn seconds(time: Option<Duration>) -> String {
    time.map(|it| format!("{:.2} s", it.as_secs_f64())).unwrap_or_default()
}
