//! The step of `init` that lets the checkers load a project before its first edit.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::inventory::Choice;
use super::terminal::{confirm, say, spinner};
use crate::checkers::Overlays;
use crate::checkers::discovery::roots::is_aside;
use crate::daemon::remote::Remote;
use crate::model::escape::one_line;
use crate::pool::{Context, LARGE_PROJECT};
use crate::questions::Question;

const LIMIT: Duration = Duration::from_mins(30);
/// Of a monorepo's projects, only the largest are loaded.
const MAX_PROJECTS: usize = 3;

/// Asks first, unless it `is_wanted`, and only where a first answer is likely to be late.
pub(super) async fn offer(cx: &Context, mut all: Vec<Choice>, is_wanted: bool) -> Result<()> {
    let root = cx.setup.root();
    all.retain(|Choice { slot, .. }| {
        slot.can_start()
            && !slot.spec.is_a_linter
            && !slot.spec.per_file
            && !is_aside(&slot.root, root)
    });
    if !is_wanted {
        if !all
            .iter()
            .any(|it| it.slot.spec.has_an_interim_answer() || it.files.len() > LARGE_PROJECT)
        {
            return Ok(());
        }
        if !(io::stdin().is_terminal()
            && confirm("Load the project now, so that the first edit is answered in time?")?)
        {
            return say(
                "The first answers may come late; `aftercheck init --warm-up` loads the project ahead of them.",
            );
        }
    }
    all.sort_by_key(|it| std::cmp::Reverse(it.files.len()));
    let typical = |Choice { slot, files, .. }: &Choice| {
        let own = cx.setup.files_of(&slot.spec, &slot.root, files).into_iter();
        own.min_by_key(|file| (is_aside(file, root), !file.iter().any(|part| part == "src")))
    };
    let files: Vec<PathBuf> = all.iter().filter_map(typical).take(MAX_PROJECTS).collect();
    let (began, progress) = (Instant::now(), spinner("loading the project".to_owned())?);
    let daemon = Remote { limit: Some(LIMIT), ..Remote::at(root.to_owned()) };
    let checked = daemon.ask(Question::Count(files), &Overlays::new(), &|_, _| ()).await?.checked;
    drop(progress);
    checked.notes.iter().try_for_each(|note| say(one_line(&note.to_string())))?;
    say(format!("warmed up in {} s", began.elapsed().as_secs()))
}
