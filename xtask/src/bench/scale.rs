//! What aftercheck itself costs in a small and in a very large tree.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::tables::{median, ms};
use crate::hooks::Hooked;
use crate::procfs;

const CALLS: usize = 200;
const REST: Duration = Duration::from_secs(10);

pub fn run(binaries: &Path) -> Result<()> {
    println!(
        "| Files | First scan | Hook, nothing changed | Both hooks of an edit, server instant | Daemon | Wake-ups in 10 s at rest |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for files in [1000, 100_000] {
        let fake =
            serde_json::json!([binaries.join("aftercheck-fake-server"), r#"{"channel": "pull"}"#]);
        let project = Hooked::new(
            binaries,
            &format!(
                "poll_after_edit_ms = 120000\nservers.toy = {{ command = {fake}, extensions = ['toy'] }}"
            ),
        )?;
        let name = |n: usize| format!("package{}/module{}/file{n}.toy", n / 1000, n / 25);
        (0..files)
            .try_for_each(|n| project.write(&name(n), &"a line of source text\n".repeat(100)))?;
        ensure!(
            Command::new("sh")
                .args(["-ec", "git init -q; git add -A"])
                .current_dir(&project.root)
                .status()?
                .success()
        );
        let fire = |event, tool| project.fire(event, "", tool, Path::new(&name(0)));
        let first_look = fire("SessionStart", "")?.time;
        let unchanged = |_| {
            fire("PreToolUse", "Bash")
                .and_then(|_| fire("PostToolUse", "Bash"))
                .map(|told| told.time)
        };
        let unchanged: Vec<_> = (0..CALLS).map(unchanged).collect::<Result<_>>()?;
        let daemon = project.daemon().context("no daemon runs")?;
        let megabytes = f64::from(procfs::resident_kilobytes(daemon).unwrap_or(0)) / 1024.0;
        procfs::wait_for_rest(&project.scratch);
        // The threads that read the disk end after ten idle seconds.
        std::thread::sleep(REST + Duration::from_secs(1));
        let before = procfs::wake_ups(daemon);
        std::thread::sleep(REST);
        let wake_ups = procfs::wake_ups(daemon).saturating_sub(before);
        let edit = |n| {
            let before = fire("PreToolUse", "Edit")?;
            project.write(&name(0), &format!("def f(x):\n    error {n}\n"))?;
            let after = fire("PostToolUse", "Edit")?;
            ensure!(
                after.text.contains(&format!("] {n} (toy)")),
                "the edit was not told: {}",
                after.text
            );
            Ok(before.time + after.time)
        };
        let edits: Vec<_> = (0..CALLS / 4).map(edit).collect::<Result<_>>()?;
        let [unchanged, edits] = [unchanged, edits].map(|times| median(times).map_or(0.0, ms));
        println!(
            "| {files} | {:.0} ms | {unchanged:.1} ms | {edits:.1} ms | {megabytes:.1} MB | {wake_ups} |",
            ms(first_look)
        );
    }
    Ok(())
}
