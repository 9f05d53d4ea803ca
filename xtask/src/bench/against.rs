//! `--against`: the working tree beside another commit, on the same edits in the same run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::agent::{Agent, Habit};
use super::play::{Sample, play_pile, set_up};
use super::script::Run;
use super::subject::Subject;
use crate::{cargo, procfs, repository};

/// Builds a commit's binary with the release profile, and returns its folder.
pub fn build(revision: &str) -> Result<PathBuf> {
    let commit =
        git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
    let folder = repository().join("target/xtask/against").join(&commit);
    if !folder.exists() {
        // The export is renamed into place, so that an interrupted one is never taken for whole.
        let (partial, archive) = (folder.with_extension("partial"), folder.with_extension("tar"));
        fs::create_dir_all(&partial)?;
        git(&["archive", &format!("--output={}", archive.display()), &commit])?;
        let unpacked =
            Command::new("tar").arg("-xf").arg(&archive).current_dir(&partial).status()?;
        ensure!(unpacked.success(), "cannot unpack {}", archive.display());
        fs::remove_file(archive)?;
        fs::rename(partial, &folder)?;
    }
    let flags =
        ["build", "--quiet", "--locked", "--release", "--features=testing", "--target-dir=target"];
    ensure!(cargo(&flags).current_dir(&folder).status()?.success(), "{revision} does not build");
    Ok(folder.join("target/release"))
}

/// Plays the runs through two builds, each in its own checkout, and returns the samples of each.
///
/// They take turns pile by pile, and in going first, so that a drift in the machine's speed hits both.
pub fn play<'a>(
    subject: &Subject,
    runs: &'a [Run],
    builds: [&Path; 2],
) -> Result<[Vec<Sample<'a>>; 2]> {
    let (mut samples, mut order) = ([Vec::new(), Vec::new()], [0, 1]);
    for run in runs {
        let projects = [set_up(subject, run, builds[0])?, set_up(subject, run, builds[1])?];
        let mut agents = [
            Agent::start(&projects[0], Habit::Hurries, Rc::default())?,
            Agent::start(&projects[1], Habit::Hurries, Rc::default())?,
        ];
        for number in 0..run.piles.len() {
            for side in order {
                samples[side].extend(play_pile(
                    (subject, &projects[side]),
                    &mut *agents[side],
                    run,
                    number,
                )?);
                // One build's checks in the background must not slow the other's answers.
                procfs::wait_for_rest(&projects[side].scratch);
            }
            order.reverse();
        }
    }
    Ok(samples)
}

fn git(arguments: &[&str]) -> Result<String> {
    let output = Command::new("git").args(arguments).current_dir(repository()).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`git {}` failed: {}", arguments.join(" "), complaint.trim());
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
