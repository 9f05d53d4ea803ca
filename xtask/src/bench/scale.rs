//! What aftercheck itself costs in a small and in a very large tree.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::tables::{heading, median, ms};
use crate::hooks::Hooked;
use crate::{install, procfs};

const EDITS: usize = 50;
const MODULES: usize = 2000;
const TURNS: usize = 9;
const REST: Duration = Duration::from_secs(10);

pub fn run(binaries: &Path) -> Result<()> {
    own_cost(binaries)?;
    end_of_turn(binaries)
}

/// With pyright, after an edit to a module that no other imports.
fn end_of_turn(binaries: &Path) -> Result<()> {
    ensure!(install(binaries, "pyright")?, "pyright is needed");
    let project = Hooked::new(binaries, "poll_after_edit_ms = 120000")?;
    let module = |n: usize, body: &str| {
        format!("from . import m{0}\n\ndef f() -> int:\n    return m{0}.f() + {body}\n", n / 2)
    };
    project.write("pyrightconfig.json", "{}")?;
    project.write("app/__init__.py", "")?;
    (0..MODULES).try_for_each(|n| project.write(&format!("app/m{n}.py"), &module(n, "0")))?;
    let last = format!("app/m{}.py", MODULES - 1);
    let turn = |number: usize| {
        project.fire("PreToolUse", "", "Edit", last.as_ref())?;
        project.write(&last, &module(MODULES - 1, &number.to_string()))?;
        let edit = project.fire("PostToolUse", "", "Edit", last.as_ref())?;
        let stop = project.fire("Stop", "", "", last.as_ref())?;
        let log: Vec<Value> = serde_json::from_str(&project.run(&["log", "--format=json"], "")?)?;
        let is_proven = log.len() > 1 && log.iter().all(|entry| entry["verdict"] == "proven");
        ensure!(is_proven, "the turn was not proven clean: {}{}", edit.text, stop.text);
        Ok(stop.time)
    };
    let times: Vec<_> = (1..=TURNS).map(turn).collect::<Result<_>>()?;
    let [median, longest] =
        [median(times.clone()), times.into_iter().max()].map(|it| it.map_or(0.0, ms));
    println!(
        "\nThe end of a turn among {MODULES} Python modules: median {median:.0} ms, longest {longest:.0} ms."
    );
    Ok(())
}

fn own_cost(binaries: &Path) -> Result<()> {
    let columns = [
        "Files",
        "Both hooks of an edit",
        "Two bare starts",
        "First hook",
        "First look",
        "Cold `git status`",
        "Warm",
        "Daemon",
        "Wake-ups in 10 s at rest",
    ];
    heading(&columns, 0);
    for files in [1000, 100_000] {
        let project = generated(binaries, files)?;
        let fire = |event, tool| project.fire(event, "", tool, Path::new(&name(0)));
        // Without the sizes and times in its index, as in a copied checkout, git reads every file.
        git(&project, "read-tree HEAD")?;
        let (cold, warm) = (git(&project, "status")?, git(&project, "status")?);
        let start = fire("SessionStart", "")?.time;
        // This one needs the files to have been listed.
        let first_look = start + fire("PreToolUse", "Bash")?.time;
        fire("PostToolUse", "Bash")?;
        let daemon = project.daemon().context("no daemon runs")?;
        let megabytes = f64::from(procfs::resident_kilobytes(daemon).unwrap_or(0)) / 1024.0;
        procfs::wait_for_rest(&project.scratch);
        // The threads that read the disk end after ten idle seconds.
        std::thread::sleep(REST + Duration::from_secs(1));
        let before = procfs::wake_ups(daemon);
        std::thread::sleep(REST);
        let wake_ups = procfs::wake_ups(daemon).saturating_sub(before);
        let both = |n| {
            let began = Instant::now();
            (0..2).try_for_each(|_| project.run(&["--version"], "").map(drop))?;
            Ok((began.elapsed(), edit(&project, n)?))
        };
        let (starts, edits) = (0..EDITS).map(both).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let [edit, starts] = [edits, starts].map(|times| median(times).map_or(0.0, ms));
        let [start, first_look, cold, warm] = [start, first_look, cold, warm].map(ms);
        println!(
            "| {files} | {edit:.1} ms | {starts:.1} ms | {start:.0} ms | {first_look:.0} ms | {cold:.0} ms | {warm:.0} ms | {megabytes:.0} MB | {wake_ups} |"
        );
    }
    Ok(())
}

/// Returns how long it took.
fn git(project: &Hooked, arguments: &str) -> Result<Duration> {
    let (began, mut git) = (Instant::now(), Command::new("git"));
    let output = git.args(arguments.split(' ')).current_dir(&project.root).output()?;
    ensure!(output.status.success(), "`git {arguments}` failed");
    Ok(began.elapsed())
}

/// Where no watcher can be trusted, against what git takes to find changes in the same tree.
pub fn without_a_watcher(binaries: &Path) -> Result<()> {
    let mut project = generated(binaries, 100_000)?;
    project.env.push(("AFTERCHECK_NO_WATCHER", "1"));
    // The edits then stay inside a function.
    project.write(&name(0), "def f(x):\n    pass\n")?;
    project.fire("SessionStart", "", "", Path::new(""))?;
    let both = |n| Ok((edit(&project, n)?, git(&project, "status")?));
    let (edits, statuses) = (0..EDITS).map(both).collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let [edit, status] = [edits, statuses].map(|times| median(times).map_or(0.0, ms));
    println!(
        "\nWithout a watcher, among 100,000 files: both hooks of an edit {edit:.0} ms, `git status` {status:.0} ms, ratio {:.2}.",
        edit / status
    );
    Ok(())
}

/// A git checkout of files for a server that answers at once.
fn generated(binaries: &Path, files: usize) -> Result<Hooked> {
    let fake = json!([binaries.join("aftercheck-fake-server"), r#"{"channel": "pull"}"#]);
    let project = Hooked::new(
        binaries,
        &format!(
            "poll_after_edit_ms = 120000\nservers.toy = {{ command = {fake}, extensions = ['toy'] }}"
        ),
    )?;
    (0..files).try_for_each(|n| project.write(&name(n), &"a line of source text\n".repeat(100)))?;
    let commit = "-c gc.auto=0 -c maintenance.auto=false -c user.name=bench -c user.email=bench@localhost commit -qm files";
    // Git reads a file again and again while that is as new as its index.
    std::thread::sleep(Duration::from_secs(2));
    for arguments in ["init -q", "add -A", commit] {
        git(&project, arguments)?;
    }
    Ok(project)
}

fn name(file: usize) -> String {
    format!("package{}/module{}/file{file}.toy", file / 1000, file / 25)
}

/// The time of both hooks of an edit that brings the error `n`.
fn edit(project: &Hooked, n: usize) -> Result<Duration> {
    let fire = |event| project.fire(event, "", "Edit", Path::new(&name(0)));
    let before = fire("PreToolUse")?;
    project.write(&name(0), &format!("def f(x):\n    error {n}\n"))?;
    let after = fire("PostToolUse")?;
    ensure!(after.text.contains(&format!("] {n} (toy)")), "the edit was not told: {}", after.text);
    Ok(before.time + after.time)
}
