//! The figures of the histories, as Markdown.

use super::Results;
use super::breaks::Caught;
use super::replay::Replayed;
use crate::bench::tables::{heading, ms, share};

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
