//! aftercheck, through its hooks. It is judged by the text that the model gets.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::judge::{Named, Said};
use super::play::Contestant;
use super::profile::Profile;
use super::script::Step;
use super::transcript::Transcript;
use crate::hooks::{Hooked, Told};
use crate::procfs;

/// Long enough for the checks in the background to be under way.
const THINKING: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Habit {
    /// Each edit follows the last answer at once.
    Hurries,
    /// It reads a file and thinks before an edit inside a function. After each pile of edits it ends
    /// its turn, once the background is at rest.
    TakesItsTime,
}

pub struct Agent<'a> {
    project: &'a Hooked,
    habit: Habit,
    transcript: Rc<Transcript>,
}

impl<'a> Agent<'a> {
    pub fn start(
        project: &'a Hooked,
        habit: Habit,
        transcript: Rc<Transcript>,
    ) -> Result<Box<dyn Contestant + 'a>> {
        project.fire("SessionStart", "", "", Path::new(""))?;
        Ok(Box::new(Self { project, habit, transcript }))
    }

    /// `step` says what the event is for.
    fn fire(&self, event: &str, tool: &str, step: Option<&Step>) -> Result<Told> {
        let (kind, file) =
            step.map_or(("", Path::new("")), |it| (&it.edit.kind, &it.edit.files[0].0));
        let told = self.project.fire(event, "", tool, file)?;
        let title = format!("{event} {tool} {} {kind}", file.display());
        self.transcript.record(self.project, &title, told.time, &told.text).map(|()| told)
    }
}

impl Contestant for Agent<'_> {
    fn answer(&mut self, step: &Step, is_cold: bool) -> Result<(Said, Duration)> {
        let fire = |event, tool| self.fire(event, tool, Some(step));
        let (mut text, mut end_at_rest) = (String::new(), None);
        if self.habit == Habit::TakesItsTime && !is_cold {
            if step.is_in_a_body() {
                text = fire("PostToolUse", "Read")?.text;
                std::thread::sleep(THINKING);
            } else if step.edit.kind == "undo" {
                std::thread::sleep(THINKING);
                procfs::wait_for_rest(&self.project.scratch);
                let end = fire("Stop", "")?;
                end_at_rest = Some((end.time, !read(&end.text).is_incomplete));
                fire("UserPromptSubmit", "")?;
            }
        }
        let tool = if step.is_command { "Bash" } else { "Edit" };
        let before = fire("PreToolUse", tool)?;
        step.edit.apply(&self.project.root)?;
        let logged = self.project.log().len();
        let after = fire("PostToolUse", tool)?;
        let profile = Profile::read(self.project.log().get(logged..).unwrap_or_default());
        Ok((Said { profile, end_at_rest, ..read(&(text + &after.text)) }, before.time + after.time))
    }

    fn end_turn(&mut self) -> Result<Said> {
        Ok(read(&self.fire("Stop", "", None)?.text))
    }

    fn tells_only_new(&self) -> bool {
        true
    }
}

pub fn read(text: &str) -> Said {
    let (mut said, mut file) = (Said::default(), PathBuf::new());
    for line in text.lines().map(str::trim_start) {
        if let Some(name) = line.strip_prefix("<diagnostics file=\"") {
            file = name.trim_end_matches("\">").into();
        } else if let Some((place, message)) =
            line.strip_prefix("ERROR [").and_then(|it| it.split_once("] "))
        {
            let header = message.strip_prefix("In ").and_then(|rest| rest.split_once(':'));
            let files =
                [file.clone()].into_iter().chain(header.map(|(name, _)| name.into())).collect();
            let label = message.split_once(" [with -D").and_then(|it| it.1.split_once(']'));
            said.errors.push(Named {
                files,
                macros: label.map(|(flags, _)| format!("-D{flags}")),
                line: place.split(':').next().and_then(|it| it.parse().ok()),
            });
        } else if let Some(names) = line.strip_prefix("also broken: ") {
            let names = names.split(", ").filter_map(|name| name.rsplit_once(" ("));
            said.errors.extend(names.map(|(name, _)| Named::file(name)));
        } else if let Some((_, places)) =
            line.strip_prefix("same as ").and_then(|it| it.split_once(" at: "))
        {
            let names = places.split(", ").filter_map(|place| place.rsplit_once(':'));
            said.errors.extend(names.map(|(name, _)| Named::file(name)));
        }
        said.is_incomplete |= line.starts_with("incomplete: ") || line.starts_with("unavailable: ");
    }
    said
}
