//! The figures, as Markdown.

use std::collections::BTreeSet;
use std::time::Duration;

use super::judge::Outcome;
use super::play::Sample;
use super::script::Step;
use super::subject::Subject;

/// Each checker's samples are of the same steps, in the same order.
pub struct Results<'a> {
    pub subject: &'a Subject,
    pub ours: Vec<Sample<'a>>,
    pub unhurried: Vec<Sample<'a>>,
    pub floor: Vec<Sample<'a>>,
    pub quiet: Vec<Sample<'a>>,
}

/// The samples of the working tree and of another commit, of the same steps.
pub struct Comparison<'a> {
    pub subject: &'a Subject,
    pub ours: Vec<Sample<'a>>,
    pub theirs: Vec<Sample<'a>>,
}

pub type Class = fn(&Step) -> bool;

const CLASSES: [(&str, Class); 3] = [
    ("in a function", Step::is_in_a_body),
    ("break other files", Step::breaks_others),
    ("all", |_| true),
];

fn title(subject: &Subject) -> String {
    format!("{} ({})", subject.name, subject.language)
}

impl Results<'_> {
    pub fn title(&self) -> String {
        title(self.subject)
    }

    fn classes(&self) -> impl Iterator<Item = (&'static str, Class)> {
        CLASSES.into_iter().take(if self.subject.only.is_empty() { 3 } else { 1 })
    }

    /// In milliseconds: aftercheck, the floor, the usual method and the compiler.
    pub fn medians(&self, class: Class) -> [Option<f64>; 4] {
        let batch = timed(&self.ours, class).filter_map(|sample| sample.step.batch_time);
        let batch = median(batch.collect()).filter(|_| self.subject.only.is_empty());
        [warm(&self.ours, class), warm(&self.floor, class), warm(&self.quiet, class), batch.map(ms)]
    }
}

pub fn print(all: &[Results<'_>]) {
    accuracy(all.iter().flat_map(|it| {
        let checkers = [("aftercheck", &it.ours), ("floor", &it.floor), ("quiet", &it.quiet)];
        checkers.map(|(checker, samples)| (it.subject, checker, &samples[..]))
    }));
    edits_in_a_function(all);
    other_waits(all);
    profiles(all);
    println!();
}

pub fn print_comparison(all: &[Comparison<'_>], revision: &str) {
    accuracy(all.iter().flat_map(|it| {
        [(it.subject, "working tree", &it.ours[..]), (it.subject, revision, &it.theirs[..])]
    }));
    heading(&["Project", "Edits", "Count", "Working tree", revision, "Ratio"], 2);
    for Comparison { subject, ours, theirs } in all {
        let row = |name: &str, is_counted: &dyn Fn(&Step) -> bool| {
            let times = |samples| {
                let counted = timed(samples, |_| true).filter(|it| is_counted(it.step));
                counted.map(|it| it.time).collect::<Vec<_>>()
            };
            let (count, [ours, theirs]) =
                (times(ours).len(), [ours, theirs].map(|it| median(times(it)).map(ms)));
            let cells = [whole(ours), whole(theirs), ratio(ours, theirs)].join(" | ");
            println!("| {} | {name} | {count} | {cells} |", title(subject));
        };
        let kinds: BTreeSet<_> = timed(ours, |_| true).map(|it| &it.step.edit.kind).collect();
        for kind in kinds {
            row(kind, &|step| step.edit.kind == *kind);
        }
        for (name, class) in CLASSES {
            row(name, &class);
        }
    }
    println!();
}

/// Each row is a project, a checker's name and its samples.
fn accuracy<'a>(rows: impl Iterator<Item = (&'a Subject, &'a str, &'a [Sample<'a>])>) {
    heading(
        &[
            "Project",
            "Checker",
            "Answers",
            "Breaking",
            "Right",
            "Late",
            "Admitted",
            "Silent misses",
            "False alarms",
        ],
        2,
    );
    for (subject, checker, samples) in rows.filter(|(.., samples)| !samples.is_empty()) {
        let outcomes = [
            Outcome::Right,
            Outcome::Late,
            Outcome::Admitted,
            Outcome::SilentMiss,
            Outcome::FalseAlarm,
        ];
        let counts = outcomes
            .map(|outcome| samples.iter().filter(|it| it.outcome == outcome).count().to_string());
        let breaking = samples.iter().filter(|it| !it.step.truth.must_name.is_empty()).count();
        println!(
            "| {} | {checker} | {} | {breaking} | {} |",
            title(subject),
            samples.len(),
            counts.join(" | ")
        );
    }
}

/// Medians, but for the one percentile. The target for all of ours is the last column.
fn edits_in_a_function(all: &[Results<'_>]) {
    let columns = [
        "Project",
        "Edits",
        "aftercheck",
        "95th percentile",
        "After a read",
        "With old errors",
        "The floor for those",
        "Floor",
        "1.1 × floor + 8",
    ];
    heading(&columns, 1);
    for results @ Results { ours, unhurried, floor, .. } in all {
        let times: Vec<_> = timed(ours, Step::is_in_a_body).map(|it| it.time).collect();
        let with_old_errors = |samples| {
            let those = timed(samples, Step::is_in_a_body).filter(|it| it.has_old_errors);
            median(those.map(|it| it.time).collect()).map(ms)
        };
        let [own, after_a_read, least] =
            [ours, unhurried, floor].map(|it| warm(it, Step::is_in_a_body));
        let cells = [
            own,
            percentile_95(times.clone()).map(ms),
            after_a_read,
            with_old_errors(ours),
            with_old_errors(floor),
            least,
            least.map(|it| 1.1 * it + 8.0),
        ];
        println!("| {} | {} | {} |", results.title(), times.len(), cells.map(whole).join(" | "));
    }
}

fn other_waits(all: &[Results<'_>]) {
    let columns = [
        "Project",
        "Any edit",
        "To the batch",
        "Breaking rename",
        "To the batch",
        "First edit",
        "To the floor",
        "End of a turn",
        "Complete",
    ];
    heading(&columns, 1);
    for results in all {
        let beside_the_batch = |class: Class| {
            let [ours, .., batch] = results.medians(class);
            format!("{} | {}", whole(ours), ratio(ours, batch))
        };
        let [first, least] = [&results.ours, &results.floor].map(|samples| {
            let cold = samples.iter().filter(|it| it.is_cold && it.step.batch_time.is_some());
            median(cold.map(|it| it.time).collect()).map(ms)
        });
        let (ends, are_complete): (Vec<_>, Vec<_>) =
            results.unhurried.iter().filter_map(|it| it.end_at_rest).unzip();
        println!(
            "| {} | {} | {} | {} | {} | {} | {} |",
            results.title(),
            beside_the_batch(|_| true),
            beside_the_batch(|it| it.edit.kind == "rename" && it.breaks_others()),
            whole(first),
            ratio(first, least),
            whole(median(ends).map(ms)),
            share(are_complete.into_iter()),
        );
    }
}

/// Means, so that the parts add up.
fn profiles(all: &[Results<'_>]) {
    let columns =
        ["Project", "Edits", "Floor", "Edited files", "Other files", "Earlier state", "The rest"];
    heading(&columns, 2);
    for results in all {
        for (name, class) in results.classes().take(2) {
            let mean = |samples, part: fn(&Sample<'_>) -> f64| {
                let (sum, count) = timed(samples, class)
                    .fold((0.0, 0.0), |(sum, n), it| (sum + part(it), n + 1.0));
                (count > 0.0).then(|| sum / count)
            };
            let ours = &results.ours;
            let parts = [
                mean(ours, |it| it.profile.edited_files),
                mean(ours, |it| it.profile.other_files),
                mean(ours, |it| it.profile.earlier_state),
            ];
            let rest =
                mean(ours, |it| ms(it.time)).map(|all| all - parts.iter().flatten().sum::<f64>());
            let (floor, parts) =
                (mean(&results.floor, |it| ms(it.time)), parts.map(whole).join(" | "));
            println!(
                "| {} | {name} | {} | {parts} | {} |",
                results.title(),
                whole(floor),
                whole(rest)
            );
        }
    }
}

/// Cold steps, and those that return to a known state, are left out.
fn timed<'a>(samples: &'a [Sample<'a>], class: Class) -> impl Iterator<Item = &'a Sample<'a>> {
    samples.iter().filter(move |it| !it.is_cold && it.step.batch_time.is_some() && class(it.step))
}

fn warm(samples: &[Sample<'_>], class: Class) -> Option<f64> {
    median(timed(samples, class).map(|sample| sample.time).collect()).map(ms)
}

pub fn median(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort();
    Some((*times.get(times.len() / 2)? + times[(times.len() - 1) / 2]) / 2)
}

/// The least time that 95 in 100 do not exceed.
pub fn percentile_95(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort();
    times.get((times.len() * 95).div_ceil(100).checked_sub(1)?).copied()
}

pub fn share(cases: impl Iterator<Item = bool>) -> String {
    let cases: Vec<_> = cases.collect();
    let hits = cases.iter().filter(|it| **it).count();
    if cases.is_empty() { String::new() } else { format!("{hits} of {}", cases.len()) }
}

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn whole(milliseconds: Option<f64>) -> String {
    milliseconds.map_or_else(String::new, |it| format!("{it:.0}"))
}

fn ratio(time: Option<f64>, to: Option<f64>) -> String {
    time.zip(to).map_or_else(String::new, |(time, to)| format!("{:.2}", time / to))
}

pub fn heading(columns: &[&str], of_text: usize) {
    println!(
        "\n| {} |\n|{}{}",
        columns.join(" | "),
        "---|".repeat(of_text),
        "--:|".repeat(columns.len() - of_text)
    );
}
