//! The state machine driven by hand, with a checker for which `bad WORDS` is an error.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use super::*;
use crate::checkers::Gap;
use crate::config::rules::Rules;
use crate::delta::{Comparison, Scope, delta};
use crate::model::change_set::{ChangeSet, change_set};
use crate::model::report::NoteKind;
use crate::session::event::{ActionResult, CheckerStatus};

#[derive(Default)]
struct Driver {
    state: State,
    files: BTreeMap<String, String>,
    /// The actions that have been asked for, and not yet performed.
    actions: VecDeque<(JobId, Action)>,
    awaited: BTreeSet<JobId>,
    time_per_file: Duration,
    fails_with: Option<NoteKind>,
    role: Role,
    /// Whether all other files are likely dependents of an edit.
    are_all_likely: bool,
    removes_a_name: bool,
}

impl Driver {
    fn send(&mut self, event: Event, from: JobId) {
        for effect in self.state.handle(event) {
            match effect {
                Effect::Start { job, action, .. } => {
                    self.awaited.insert(job);
                    self.actions.push_back((job, action));
                }
                Effect::Continue(action) => self.actions.push_back((from, action)),
                Effect::Release(job) => _ = self.awaited.remove(&job),
                Effect::Cancel(job) => {
                    self.awaited.remove(&job);
                    self.actions.retain(|(other, _)| *other != job);
                }
            }
        }
    }

    fn edit(&mut self, file: &str, text: &str, cause: Cause) {
        let text = text.replace(',', "\n");
        let before = self.files.insert(file.to_owned(), text.clone()).unwrap_or_default();
        let ((id, spec), role) = (Default::default(), self.role.clone());
        let scope = Scope { first: vec![file.into()], ..Scope::default() };
        let parts = vec![EditPart {
            id,
            spec,
            changes: change_set(&[(file, &before, &text)]),
            scope,
            role,
        }];
        self.send(
            Event::Edited(RoutedEdit { cause, files: vec![file.into()], moves: [].into(), parts }),
            0,
        );
    }

    fn perform(&self, action: Action) -> (ActionResult, Duration) {
        let scope = |changes: &ChangeSet| {
            let (edited, rest) =
                self.files.keys().map(PathBuf::from).partition(|it| changes.contains_key(it));
            Scope { first: edited, rest, ..Scope::default() }
        };
        let result = match (action, self.fails_with) {
            (Action::Compare { .. }, Some(kind)) => ActionResult::Failed(Note::new(kind, "no")),
            (Action::Compare { batch, changes, .. }, None) => {
                let delta = |path: &PathBuf| {
                    let (name, change) = (path.to_str().unwrap(), changes.get(path));
                    let before = change.map_or(&*self.files[name], |it| it.before.text().unwrap());
                    delta(name, Some((before, true)), &self.files[name], &changes)
                };
                let files = batch.files.iter().map(delta).collect();
                let (verdict, removes_a_name) = (Verdict::Proven, self.removes_a_name);
                let comparison =
                    Comparison { verdict, files, removes_a_name, ..Comparison::default() };
                return (
                    ActionResult::Compared(comparison),
                    self.time_per_file * u32::try_from(batch.files.len()).unwrap(),
                );
            }
            (Action::FindLikelyDependents(changes), _) => {
                ActionResult::LikelyDependents(self.are_all_likely.then(|| scope(&changes).rest))
            }
            (Action::FindUnchecked(backlog), _) => {
                ActionResult::Unchecked(backlog.unchecked("".as_ref(), scope))
            }
            _ => ActionResult::Done,
        };
        (result, Duration::ZERO)
    }

    fn run(&mut self, in_the_background: bool) {
        while (in_the_background || !self.awaited.is_empty())
            && let Some((job, action)) = self.actions.pop_front()
        {
            let (result, time) = self.perform(action);
            self.send(Event::Finished(job, result, time), job);
        }
    }

    fn report(&mut self, kind: ReportKind) -> String {
        let mut report = Report::new(PathBuf::new(), 9);
        self.state.take_report(kind, &mut report, |_| "busy".to_owned());
        let findings =
            report.findings.iter().map(|it| format!("{:?} {}", it.cause, it.diagnostic.message));
        let fixed = (report.fixed_errors > 0).then(|| format!("fixed {}", report.fixed_errors));
        let notes = report.notes.iter().map(|it| it.message.split(';').next().unwrap().to_owned());
        let verdict = (report.verdict != Verdict::Proven).then(|| format!("{:?}", report.verdict));
        format!(
            "[{}]",
            findings.chain(fixed).chain(notes).chain(verdict).collect::<Vec<_>>().join(", ")
        )
    }

    fn refresh(&mut self) {
        let (id, spec, revision, root) = Default::default();
        let statuses = vec![CheckerStatus { id, spec, revision, has_new_packages: false }];
        self.send(
            Event::Refreshed {
                statuses,
                root,
                reports_all: false,
                defers_unused: true,
                rules: Rules::new(),
            },
            0,
        );
    }
}

/// Plays steps, and returns the reports. `FILE=TEXT` is an edit, with `?` a doubtful one and with `:`
/// a person's; a comma in it is a line break.
fn play(script: &str) -> String {
    let (mut driver, mut reports) = (Driver::default(), String::new());
    for step in script.split("; ") {
        match (step, step.split_once('=')) {
            (_, Some((file, text))) => match (file.strip_suffix('?'), file.strip_suffix(':')) {
                (Some(file), _) => driver.edit(file, text, Cause::Unknown),
                (_, Some(file)) => {
                    _ = driver.files.insert(file.to_owned(), text.replace(',', "\n"));
                }
                _ => driver.edit(file, text, Cause::Edit),
            },
            ("tell", _) => {
                driver.send(Event::ReportDue(Revision::default()), 0);
                driver.run(false);
                reports += &driver.report(ReportKind::Untold);
            }
            ("timeout", _) => {
                for job in std::mem::take(&mut driver.awaited) {
                    driver.send(Event::TimedOut(job), 0);
                }
            }
            ("idle", _) => driver.run(true),
            ("end", _) => {
                driver.send(Event::TurnEnding(Duration::from_secs(25)), 0);
                driver.run(false);
                reports += &driver.report(ReportKind::EndOfTurn);
            }
            ("prompt", _) => driver.send(Event::TurnBegun, 0),
            ("compact", _) => driver.send(Event::Forgot, 0),
            ("git", _) => driver.send(Event::GitSwappedFiles(BTreeSet::new()), 0),
            ("restart", _) => {
                let saved = serde_json::to_vec(&driver.state).unwrap();
                driver = Driver {
                    state: serde_json::from_slice(&saved).unwrap(),
                    files: driver.files,
                    ..Driver::default()
                };
                driver.refresh();
            }
            ("crash", _) => driver.fails_with = Some(NoteKind::Incomplete),
            ("uninstall", _) => driver.fails_with = Some(NoteKind::Unavailable),
            ("only a user", _) => driver.role = Role::User(CheckerId::default()),
            ("recover", _) => driver.fails_with = None,
            ("100 files", _) => {
                driver.files.extend((0..100).map(|n| (n.to_string(), String::new())));
            }
            (time, _) => {
                driver.time_per_file =
                    Duration::from_millis(time.trim_end_matches(" ms").parse().unwrap());
            }
        }
    }
    reports
}

#[track_caller]
fn expect(table: &[(&str, &str)]) {
    for (script, reports) in table {
        assert_eq!(play(script), *reports, "{script}");
    }
}

#[test]
fn an_error_is_told_once_and_sends_the_agent_back_once() {
    expect(&[
        ("tell; end", "[Unchecked][Unchecked]"),
        ("a=ok; tell; end", "[][]"),
        ("a=bad x; tell; tell; end; end", "[Edit bad x][Unchecked][EarlierEdit bad x][]"),
        ("a=bad x; tell; a=ok; tell; end", "[Edit bad x][fixed 1][]"),
        ("a:=bad old; a=ok,bad old; tell; end", "[][]"),
        ("a?=bad x; tell; end", "[Unknown bad x][]"),
        ("a=bad x; tell; a:=ok; end", "[Edit bad x][]"),
        ("a=bad x; tell; compact; tell", "[Edit bad x][EarlierEdit bad x]"),
    ]);
}

#[test]
fn a_hidden_error_is_neither_fixed_nor_new() {
    expect(&[
        ("a:=bad old; a=syntax,bad old; tell; a=bad old; tell; end", "[Edit syntax][fixed 1][]"),
        (
            "a=bad x; tell; a=syntax,bad x; tell; a=bad x; tell",
            "[Edit bad x][Edit syntax][fixed 1]",
        ),
        ("a:=syntax,bad old; a=ok,bad old; tell; end", "[Unknown bad old, fixed 1][]"),
        ("a=bad x; tell; git; a:=ok; end; git; a:=bad x; end", "[Edit bad x][][EarlierEdit bad x]"),
    ]);
}

#[test]
fn no_result_is_lost_to_a_timeout_a_failure_or_a_restart() {
    const LATE: &str = "[busy, with 1 file to go, Incomplete]";
    for (script, first, rest) in [
        ("a=bad x; timeout; tell; idle; tell", LATE, "[EarlierEdit bad x]"),
        ("a=bad x; timeout; tell; b=ok; tell; idle; tell", LATE, "[][EarlierEdit bad x]"),
        ("a?=bad x; timeout; tell; b=ok; tell; idle; tell", LATE, "[][Unknown bad x]"),
        ("a=bad x; timeout; tell; a=ok; tell; end", LATE, "[][]"),
        ("a=bad x; timeout; tell; restart; end", LATE, "[EarlierEdit bad x]"),
        ("a=bad x; b=bad y; tell", "[Edit bad x, Edit bad y]", ""),
        ("a=bad x; tell; restart; a=ok; tell", "[Edit bad x]", "[fixed 1]"),
        ("crash; a=bad x; tell; recover; end", "[no, Incomplete]", "[EarlierEdit bad x]"),
        ("uninstall; a=x; tell; a=y; tell; end", "[no, Unavailable]", "[Unavailable][Unavailable]"),
    ] {
        assert_eq!(play(script), format!("{first}{rest}"), "{script}");
    }
}

#[test]
fn no_edit_waits_for_a_user_that_could_not_be_checked_until_it_has_answered() {
    let start = "only a user; crash; a=ok; tell";
    let after = |script| play(&format!("{start}; {script}")).replacen(&play(start), "", 1);
    assert!(play(start).contains("uses the edited files, and is not checked"));
    assert_eq!(after("a=x; timeout; tell; end"), "[Unchecked][Unchecked]");
    assert_eq!(after("recover; a=bad x; tell; end"), "[Unchecked][EarlierEdit bad x]");
    assert_eq!(after("a=x; idle; a:=bad x; recover; end"), "[Unchecked]");
    assert!(after("recover; a=x; idle; a=y; timeout; tell").contains("busy"));
}

#[test]
fn the_end_of_a_turn_waits_only_for_what_can_finish() {
    expect(&[
        ("100 files; 200 ms; a=ok; tell; end", "[][]"),
        (
            "100 files; 300 ms; a=bad x; tell; end",
            "[Edit bad x][EarlierEdit bad x, busy, with 84 files to go, Incomplete]",
        ),
        ("100 files; 600 ms; a=ok; tell; end", "[][busy, with 92 files to go, Incomplete]"),
        ("100 files; 300 ms; a=ok; tell; idle; end", "[][]"),
        (
            "100 files; 300 ms; a=ok; tell; end; prompt; end; crash; idle; tell",
            "[][busy, with 84 files to go, Incomplete][][no, Incomplete]",
        ),
        (
            "100 files; 300 ms; a=ok; tell; end; prompt; end",
            "[][busy, with 84 files to go, Incomplete][]",
        ),
    ]);
}

#[test]
fn slow_likely_dependents_come_in_small_batches_whose_pace_counts_while_nothing_is_found() {
    for (milliseconds, text, removes_a_name, sizes, seconds_left) in [
        (500, "ok", false, [1, 2, 2, 4, 8], Some(21)),
        (500, "bad x", false, [1, 2, 2, 4, 8], None),
        (500, "ok", true, [1, 16, 16, 16, 16], None),
        (100, "ok", false, [1, 16, 16, 16, 16], None),
    ] {
        let mut driver = Driver {
            files: (0..100).map(|n| (n.to_string(), String::new())).collect(),
            time_per_file: Duration::from_millis(milliseconds),
            are_all_likely: true,
            removes_a_name,
            ..Driver::default()
        };
        driver.edit("a", text, Cause::Edit);
        let mut batches = Vec::new();
        let job = loop {
            let (job, action) = driver.actions.pop_front().unwrap();
            if let Action::Compare { batch, .. } = &action {
                batches.push(batch.files.len());
            }
            if batches.len() == sizes.len() {
                break job;
            }
            let (result, time) = driver.perform(action);
            driver.send(Event::Finished(job, result, time), job);
        };
        assert_eq!(batches, sizes);
        assert_eq!(driver.state.least_time_left(job), seconds_left.map(Duration::from_secs));
    }
}

#[test]
fn gaps_with_one_reason_take_one_line_and_an_absent_package_is_named_again_only_at_the_end() {
    let mut driver = Driver::default();
    let mut report = |kind| {
        for file in ["a", "b"] {
            let gaps = [(file.into(), Gap::until_installed("no x".to_owned()))].into();
            driver.state.outbox.note_gaps("toy", &gaps);
        }
        driver.report(kind)
    };
    assert_eq!(report(ReportKind::Untold), "[a, b: no x, Incomplete]");
    assert_eq!(report(ReportKind::Untold), "[Incomplete]");
    assert_eq!(report(ReportKind::EndOfTurn), "[a, b: no x, Incomplete]");
}

#[test]
fn a_turn_that_is_incomplete_anyway_waits_for_a_linter_only_in_the_likely_files() {
    for is_late in [false, true] {
        let files = ["a", "b"].map(|name| (name.to_owned(), "ok".to_owned())).into();
        let mut driver = Driver { files, ..Driver::default() };
        let part = |name: &str| {
            let (mut spec, role) = <(Spec, Role)>::default();
            spec.is_a_linter = name == "linter";
            let id = CheckerId { name: name.to_owned(), ..CheckerId::default() };
            let changes = change_set(&[("a", "", "ok")]);
            EditPart { id, spec: spec.into(), changes, scope: Scope::default(), role }
        };
        let (parts, (files, moves)) = (["compiler", "linter"].map(part).into(), Default::default());
        driver.send(Event::Edited(RoutedEdit { cause: Cause::Edit, files, moves, parts }), 0);
        driver.run(false);
        driver.send(Event::TurnEnding(Duration::from_secs(25)), 0);
        let [compiler, linter] = Vec::from_iter(driver.awaited.clone())[..] else { panic!() };
        if is_late {
            driver.send(Event::TimedOut(compiler), 0);
        }
        let mut can_do_without = Vec::new();
        // It finds the files, and then checks the edited one.
        for _ in 0..2 {
            let (_, action) = driver.actions.pop_back().unwrap();
            driver.send(Event::Finished(linter, driver.perform(action).0, Duration::ZERO), linter);
            can_do_without.push(driver.state.can_do_without(linter));
        }
        assert_eq!(can_do_without, [false, is_late]);
    }
}
