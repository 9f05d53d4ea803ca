//! What each session is told equals the difference between two checks from scratch, however its calls
//! overlap, fail or run out of time, whatever is restarted, and whether or not one question covers the project.

use std::collections::BTreeSet;
use std::path::PathBuf;

use aftercheck::testing::saved_and_loaded;
use aftercheck::{Cause, Finding, Outcome, Report, Session, ToolCall, Workspace};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::{AMPLE, Project, eventually, fake, pulling};

const FILES: usize = 4;
const SESSIONS: usize = 3;

#[derive(Clone, Debug)]
struct Edit {
    /// A session, or past the last of them, a person.
    author: usize,
    by_command: bool,
    file: usize,
    place: usize,
    removed: usize,
    added: Vec<String>,
}

#[derive(Clone, Debug)]
enum Step {
    Call(Edit, Outcome),
    /// Two calls that are open at the same time.
    Overlap(Edit, Edit),
    /// The caller leaves before the checker answers, and then ends its turn.
    Timeout(Edit),
    RestartServers,
    /// All is lost but what the sessions have saved.
    RestartDaemon,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let edit = |authors| {
        let lines = prop::collection::vec("def [abc]|use [abc]|error fault|plain", 0..3);
        (0..authors, any::<bool>(), 0..FILES, 0..8usize, 0..3usize, lines).prop_map(
            |(author, by_command, file, place, removed, added)| Edit {
                author,
                by_command,
                file,
                place,
                removed,
                added,
            },
        )
    };
    let overlap =
        (edit(SESSIONS), edit(SESSIONS), 1..FILES).prop_map(|(first, mut second, offset)| {
            second.file = (first.file + offset) % FILES;
            // What changes during two sessions' commands is neither's for certain.
            second.by_command &= !first.by_command || first.author == second.author;
            Step::Overlap(first, second)
        });
    let step = prop_oneof![
        8 => edit(SESSIONS + 1).prop_map(|it| Step::Call(it, Outcome::Succeeded)),
        2 => edit(SESSIONS).prop_map(|it| Step::Call(it, Outcome::Failed)),
        3 => overlap,
        2 => edit(SESSIONS).prop_map(Step::Timeout),
        1 => Just(Step::RestartServers),
        2 => Just(Step::RestartDaemon),
    ];
    prop::collection::vec(step, 1..25)
}

/// Each line has a number of its own, by which the errors of two states are told apart.
type Lines = Vec<(usize, String)>;
type Errors = BTreeSet<usize>;

fn text(lines: &Lines) -> String {
    // With its number in it, no line can be taken for another that has moved, and no `use` for a
    // declaration of its name.
    lines.iter().flat_map(|(number, line)| [line.clone(), format!(" n{number}\n")]).collect()
}

fn number(files: &[Lines], found: &aftercheck::Diagnostic) -> usize {
    let file: usize = found.path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
    files[file][found.line as usize - 1].0
}

/// The errors that a new workspace with a new server finds.
async fn from_scratch(files: &[Lines]) -> Errors {
    let project = Project::new(&[]);
    (0..FILES).for_each(|file| project.write(&format!("{file}.toy"), text(&files[file])));
    let checked = project.open(&pulling()).await.check(["."], AMPLE).await;
    assert!(checked.verdict.is_complete());
    checked.diagnostics.iter().map(|found| number(files, found)).collect()
}

/// A session, and what it should know.
struct Agent {
    session: Session,
    introduced: Errors,
    sent_back: Errors,
    /// How many errors it has fixed or lost, and not yet been told so.
    gone: usize,
    heard: BTreeSet<(PathBuf, String)>,
}

struct World {
    project: Project,
    config: String,
    workspace: Workspace,
    agents: Vec<Agent>,
    files: Vec<Lines>,
    lines_written: usize,
    errors: Errors,
}

impl Edit {
    /// All have the same id.
    fn call(&self) -> ToolCall {
        if self.by_command {
            ToolCall::command()
        } else {
            ToolCall::edit([format!("{}.toy", self.file)])
        }
    }
}

impl World {
    async fn new(is_whole: bool) -> Self {
        let (project, files) = (Project::new(&[("../gate", "")]), vec![Lines::new(); FILES]);
        (0..FILES).for_each(|file| project.write(&format!("{file}.toy"), project.gate().0));
        let script = json!({"channel": "pull", "log": project.log()});
        let config = if is_whole { project.whole_project_fake(&script) } else { fake(&script) };
        let workspace = project.open(&config).await;
        let agent = |_| {
            let (introduced, sent_back, gone, heard) = Default::default();
            Agent { session: workspace.session(), introduced, sent_back, gone, heard }
        };
        let agents = (0..SESSIONS).map(agent).collect();
        Self { project, config, workspace, agents, files, lines_written: 0, errors: Errors::new() }
    }

    async fn restart_daemon(&mut self) {
        let workspace = self.project.open(&self.config).await;
        for agent in &mut self.agents {
            agent.session = saved_and_loaded(&agent.session, &workspace).unwrap();
        }
        std::mem::replace(&mut self.workspace, workspace).shut_down().await;
    }

    /// Opens the call and writes the file. Returns the lines that it had.
    async fn begin(&mut self, edit: &Edit) -> Lines {
        if let Some(agent) = self.agents.get(edit.author) {
            agent.session.before_tool(&edit.call()).await;
        }
        let lines = &mut self.files[edit.file];
        let (before, start) = (lines.clone(), edit.place.min(lines.len()));
        // A rewritten line with the same fault would rightly count as old, so an edit adds or removes.
        let end = if edit.added.is_empty() { lines.len().min(start + edit.removed) } else { start };
        lines.splice(start..end, (self.lines_written..).zip(edit.added.clone()));
        self.lines_written += edit.added.len();
        self.project.write(&format!("{}.toy", edit.file), text(lines) + &self.project.gate().0);
        before
    }

    /// Returns the errors that have come, and those that have gone.
    async fn judge(&mut self) -> (Errors, Errors) {
        let before = std::mem::replace(&mut self.errors, from_scratch(&self.files).await);
        let gone = &before - &self.errors;
        for agent in &mut self.agents {
            agent.gone += agent.introduced.extract_if(.., |it| gone.contains(it)).count();
        }
        (&self.errors - &before, gone)
    }

    /// Ends the call, and returns its report with the errors in it.
    async fn end(&mut self, edit: &Edit, outcome: Outcome) -> (Report, Errors) {
        let agent = &mut self.agents[edit.author];
        agent.session.after_tool(&edit.call(), outcome).await;
        let report = agent.session.take_report().await;
        let is_blamed = |it: &Finding| matches!(it.cause, Cause::Edit | Cause::Command);
        assert!(report.notes.is_empty() && report.findings.iter().all(is_blamed), "{report}");
        let told: Errors =
            report.findings.iter().map(|it| number(&self.files, &it.diagnostic)).collect();
        agent.introduced.extend(&told);
        agent.heard.extend(report.findings.iter().map(words));
        (report, told)
    }

    async fn call(&mut self, edit: &Edit, outcome: Outcome) {
        let has_changed = self.begin(edit).await != self.files[edit.file];
        let own = self.agents.get(edit.author).map(|agent| agent.introduced.clone());
        let (new, gone) = self.judge().await;
        let Some(own) = own else { return };
        let (report, told) = self.end(edit, outcome).await;
        assert_eq!(told, new, "{report}");
        assert!(report.verdict.is_complete() || !has_changed, "{report:?}");
        // A new error can hold the count back until a later report.
        let least = if told.is_empty() { own.intersection(&gone).count() } else { 0 };
        let agent = &mut self.agents[edit.author];
        agent.gone += gone.difference(&own).count();
        assert!((least..=agent.gone).contains(&report.fixed_errors), "{report}");
        agent.gone -= report.fixed_errors;
    }

    /// Each is blamed for what would not be there without it, with the other's edit left in.
    async fn overlap(&mut self, first: &Edit, second: &Edit) {
        let earlier = [self.begin(first).await, self.begin(second).await];
        self.judge().await;
        let (mut expected, mut told) =
            (vec![Errors::new(); SESSIONS], vec![Errors::new(); SESSIONS]);
        for (edit, lines) in [first, second].into_iter().zip(earlier) {
            let mut without = self.files.clone();
            without[edit.file] = lines;
            let errors = from_scratch(&without).await;
            expected[edit.author].extend(&self.errors - &errors);
            self.agents[edit.author].gone += errors.len();
            told[edit.author].extend(self.end(edit, Outcome::Succeeded).await.1);
        }
        assert_eq!(told, expected);
    }

    async fn time_out(&mut self, edit: &Edit) {
        let has_changed = self.begin(edit).await != self.files[edit.file];
        let (new, gone) = self.judge().await;
        let (session, project) = (self.agents[edit.author].session.clone(), &self.project);
        let questions = || {
            project.received("textDocument/diagnostic")
                + project.received("workspace/executeCommand")
        };
        project.shell("rm ../gate");
        let (asked, call) = (questions(), edit.call());
        tokio::select! {
            () = session.after_tool(&call, Outcome::Succeeded) => assert!(!has_changed),
            () = eventually(async || (has_changed && questions() > asked).then_some(())) => {}
        }
        let report = session.take_report().await;
        assert!(!has_changed || !report.verdict.is_complete(), "{report:?}");
        project.write("../gate", "");
        let agent = &mut self.agents[edit.author];
        agent.introduced.extend(&new);
        agent.gone += gone.len();
        self.end_turn(edit.author, &new).await;
    }

    async fn end_turn(&mut self, author: usize, untold: &Errors) {
        let agent = &mut self.agents[author];
        let report = agent.session.end_turn().await;
        assert!(report.notes.is_empty(), "{report}");
        let mut reminded = Errors::new();
        for finding in &report.findings {
            let number = number(&self.files, &finding.diagnostic);
            // An error that others removed and made again, unseen by the session, cannot be told
            // from its own.
            assert!(!agent.heard.insert(words(finding)) || untold.contains(&number), "{report}");
            reminded.insert(number);
        }
        let is_due = !untold.is_empty() || !agent.introduced.is_subset(&agent.sent_back);
        assert!(
            !is_due || agent.introduced.is_subset(&reminded),
            "{:?}\n{report}",
            agent.introduced
        );
        assert!(reminded.is_subset(&self.errors), "{report}");
        agent.sent_back.extend(reminded);
    }
}

fn words(finding: &Finding) -> (PathBuf, String) {
    (finding.diagnostic.path.clone(), finding.diagnostic.message.clone())
}

async fn play(steps: Vec<Step>, is_whole: bool) {
    let mut world = World::new(is_whole).await;
    for step in steps {
        match step {
            Step::Call(edit, outcome) => world.call(&edit, outcome).await,
            Step::Overlap(first, second) => world.overlap(&first, &second).await,
            Step::Timeout(edit) => world.time_out(&edit).await,
            Step::RestartServers => world.workspace.shut_down().await,
            Step::RestartDaemon => world.restart_daemon().await,
        }
    }
    for author in 0..SESSIONS {
        world.end_turn(author, &Errors::new()).await;
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 300, ..Config::default() })]

    #[test]
    fn each_session_is_told_the_difference_between_two_checks_from_scratch(steps in steps(), is_whole: bool) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(play(steps, is_whole));
    }
}
