//! The figures of the histories, as Markdown.

use super::Results;
use super::breaks::Caught;
use super::replay::Replayed;
use crate::bench::agent::read;
use crate::bench::tables::{heading, median, ms};
use crate::hooks::Told;

pub fn print(all: &[Results<'_>]) {
    let columns = [
        "Project",
        "Judges",
        "Commits",
        "Correct",
        "Sent back wrongly",
        "Others sent back",
        "Breaks told",
        "Told at once",
    ];
    heading(&columns, 2);
    for it in all {
        accuracy(it.project.name(), &it.judges.join(", "), &[it]);
    }
    for (title, stand_in) in [("**Adopted**", false), ("**Stand-in**", true)] {
        let group: Vec<_> = all.iter().filter(|it| it.project.stand_in == stand_in).collect();
        if group.len() > 1 {
            accuracy(title, "", &group);
        }
    }
    heading(&["Project", "Edits", "Incomplete", "Wait", "Turns", "Incomplete", "Wait"], 1);
    for it in all {
        let edits = times(it.commits.iter().flat_map(|it| &it.edits));
        let ends = times(it.commits.iter().map(|it| &it.end));
        println!("| {} | {edits} | {ends} |", it.project.name());
    }
    let warm: Vec<_> = all.iter().filter_map(|it| Some((it.project, it.warm.as_ref()?))).collect();
    if !warm.is_empty() {
        heading(&["Project", "Checker", "aftercheck", "Its own", "Ratio"], 2);
    }
    for (project, warm) in warm {
        let (name, tool, ours, own) = (project.name(), warm.tool, ms(warm.ours), ms(warm.own));
        println!("| {name} | {tool:?} | {ours:.0} | {own:.0} | {:.2} |", ours / own);
    }
}

fn accuracy(title: &str, judges: &str, group: &[&Results<'_>]) {
    let (correct, others): (Vec<&Replayed>, Vec<_>) =
        group.iter().flat_map(|it| &it.commits).partition(|it| it.is_correct);
    let breaks: Vec<&Caught> = group.iter().flat_map(|it| &it.breaks).collect();
    println!(
        "| {title} | {judges} | {} | {} | {} | {} | {} | {} |",
        correct.len() + others.len(),
        correct.len(),
        correct.iter().filter(|it| it.end.sends_back).count(),
        share(others.iter().map(|it| it.end.sends_back)),
        share(breaks.iter().map(|it| it.by_the_end)),
        share(breaks.iter().filter_map(|it| it.at_once)),
    );
}

fn share(cases: impl Iterator<Item = bool>) -> String {
    let cases: Vec<_> = cases.collect();
    let hits = cases.iter().filter(|it| **it).count();
    if cases.is_empty() { String::new() } else { format!("{hits} of {}", cases.len()) }
}

/// How many answers there were, how many were incomplete, and the median wait in milliseconds.
fn times<'a>(answers: impl Iterator<Item = &'a Told>) -> String {
    let answers: Vec<_> = answers.collect();
    let incomplete = answers.iter().filter(|it| read(&it.text).is_incomplete).count();
    let wait = median(answers.iter().map(|it| it.time).collect()).map_or(0.0, ms);
    format!("{} | {incomplete} | {wait:.0}", answers.len())
}
