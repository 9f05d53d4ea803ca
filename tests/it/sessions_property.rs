//! What each session is told equals the difference between two checks from scratch.

use std::collections::BTreeSet;

use aftercheck::Cause;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{AMPLE, Project, pulling};

const FILES: usize = 4;
const SESSIONS: usize = 3;

#[derive(Clone, Debug)]
struct Step {
    /// A session, or past the last of them, a person.
    author: usize,
    by_command: bool,
    file: usize,
    place: usize,
    removed: usize,
    added: Vec<String>,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let line = "def [abc]|use [abc]|error fault|plain";
    let step = (
        0..=SESSIONS,
        any::<bool>(),
        0..FILES,
        0..8usize,
        0..3usize,
        prop::collection::vec(line, 0..3),
    );
    let step = step.prop_map(|(author, by_command, file, place, removed, added)| Step {
        author,
        by_command,
        file,
        place,
        removed,
        added,
    });
    prop::collection::vec(step, 1..25)
}

/// Each line has a number of its own, by which the errors of two states are told apart.
type Lines = Vec<(usize, String)>;

/// The errors that a new workspace with a new server finds, by line number.
async fn from_scratch(project: &Project, files: &[Lines]) -> BTreeSet<usize> {
    let checked = project.open(&pulling()).await.check(["."], AMPLE).await;
    assert!(checked.verdict.is_complete());
    checked.diagnostics.iter().map(|found| number(files, found)).collect()
}

fn number(files: &[Lines], found: &aftercheck::Diagnostic) -> usize {
    let file: usize = found.path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
    files[file][found.line as usize - 1].0
}

async fn play(steps: Vec<Step>) {
    let project = Project::new(&[]);
    let mut files = vec![Lines::new(); FILES];
    (0..FILES).for_each(|file| project.write(&format!("{file}.toy"), ""));
    let workspace = project.open(&pulling()).await;
    let agents = [(); SESSIONS].map(|()| project.agent_in(&workspace));
    let (mut numbers, mut errors) = (0.., BTreeSet::new());
    let mut introduced = [(); SESSIONS].map(|()| BTreeSet::new());
    let mut unannounced = [0; SESSIONS];
    let mut heard = [(); SESSIONS].map(|()| BTreeSet::new());
    let words = |finding: &aftercheck::Finding| {
        (finding.diagnostic.path.clone(), finding.diagnostic.message.clone())
    };
    for step in steps {
        let lines = &mut files[step.file];
        let start = step.place.min(lines.len());
        // A rewritten line with the same fault would rightly count as old, so a step adds or
        // removes.
        let end = if step.added.is_empty() { lines.len().min(start + step.removed) } else { start };
        lines.splice(
            start..end,
            step.added.iter().map(|line| (numbers.next().unwrap(), line.clone())),
        );
        // With its number in it, no line can be taken for another that has moved.
        let text: String = lines
            .iter()
            .flat_map(|(number, line)| [line.clone(), format!(" {number}\n")])
            .collect();
        let name = format!("{}.toy", step.file);
        let report = match agents.get(step.author) {
            Some(agent) if step.by_command => {
                Some(agent.run(&format!("printf '%s' '{text}' > {name}")).await)
            }
            Some(agent) => Some(agent.write(&name, &text).await),
            None => None,
        };
        project.write(&name, text);
        let before = std::mem::replace(&mut errors, from_scratch(&project, &files).await);
        let gone = &before - &errors;
        let own_gone = introduced.get(step.author).map_or(0, |own| own.intersection(&gone).count());
        for (own, unannounced) in introduced.iter_mut().zip(&mut unannounced) {
            *unannounced += own.extract_if(.., |number| gone.contains(number)).count();
        }
        let Some(report) = report else { continue };
        let told: BTreeSet<_> =
            report.findings.iter().map(|finding| number(&files, &finding.diagnostic)).collect();
        assert_eq!(told, &errors - &before, "{report}");
        assert!(
            report.notes.is_empty()
                && report
                    .findings
                    .iter()
                    .all(|finding| matches!(finding.cause, Cause::Edit | Cause::Command)),
            "{report}"
        );
        // Its own errors that others fixed may be counted late, and a new error can hold the count
        // back.
        let least = if told.is_empty() { own_gone } else { 0 };
        assert!(
            (least..=gone.len() + unannounced[step.author]).contains(&report.fixed_errors),
            "{report}"
        );
        introduced[step.author].extend(told);
        heard[step.author].extend(report.findings.iter().map(words));
    }
    for ((agent, own), heard) in agents.iter().zip(introduced).zip(heard) {
        let report = agent.session.end_turn().await;
        let reminded: BTreeSet<_> =
            report.findings.iter().map(|finding| number(&files, &finding.diagnostic)).collect();
        assert!(own.is_subset(&reminded) && reminded.is_subset(&errors), "{own:?}\n{report}");
        // An error that others removed and made again, unseen by the session, cannot be told from
        // its own.
        assert!(report.findings.iter().all(|finding| heard.contains(&words(finding))), "{report}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 300, ..Config::default() })]

    #[test]
    fn each_session_is_told_the_difference_between_two_checks_from_scratch(steps in steps()) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(play(steps));
    }
}
