//! One agent, which knows what its edits have broken and judges what it is told.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use regex::Regex;

use super::language::Language;
use super::{EDIT_LIMIT, STOP_LIMIT, Tally};
use crate::hooks::{Hooked, Told};

const HISTORY: usize = 12;
const EDITS_IN_A_TURN: usize = 20;

pub struct Session<'a> {
    project: &'a Hooked,
    language: &'a Language,
    number: usize,
    rng: Rng,
    edits: usize,
    /// The undeclared name that its library uses, which no other edit has used.
    typo: Option<String>,
    is_renamed: bool,
    /// In this turn.
    has_heard_of_lateness: bool,
    names: Regex,
    /// What it had broken and was told, lately.
    history: VecDeque<String>,
    pub tally: Tally,
}

impl<'a> Session<'a> {
    pub fn new(
        project: &'a Hooked,
        language: &'a Language,
        number: usize,
        rng: Rng,
    ) -> Result<Self> {
        let names = Regex::new(r"\b(?:typo\d+x\d+|area\d+)\b")?;
        let session = Self {
            project,
            language,
            number,
            rng,
            edits: 0,
            typo: None,
            is_renamed: false,
            has_heard_of_lateness: false,
            names,
            history: VecDeque::new(),
            tally: Tally::default(),
        };
        for file in [language.project_file, language.library, language.user] {
            session.write(file, "")?;
        }
        Ok(session)
    }

    /// Makes one edit, and at times ends the turn.
    pub fn step(&mut self) -> Result<()> {
        self.edits += 1;
        let before = self.errors();
        match self.rng.usize(..4) {
            0 => self.is_renamed = !self.is_renamed,
            1 => self.typo = None,
            _ => self.typo = Some(format!("typo{}x{}", self.number, self.edits)),
        }
        // The fakes never answer for such a text, so the hook must go to its limit.
        let is_stuck = self.language.sound == "sound" && self.rng.usize(..250) == 0;
        self.fire("PreToolUse", EDIT_LIMIT)?;
        self.write(self.language.library, if is_stuck { "wait /never\n" } else { "" })?;
        let text = self.fire("PostToolUse", EDIT_LIMIT)?;
        let is_admitted = text.contains("incomplete: ") || text.contains("unavailable: ");
        let new: Vec<_> = self.errors().into_iter().filter(|name| !before.contains(name)).collect();
        let is_missed = new.iter().any(|name| !self.named_in(&text).contains(name));
        self.tally.edits += 1;
        self.tally.breaking += usize::from(!new.is_empty());
        self.tally.admitted += usize::from(is_admitted);
        if is_missed && !is_admitted && !self.was_admitted_earlier()? {
            self.tally.false_cleans += 1;
            self.show("A false clean");
        }
        if self.edits.is_multiple_of(EDITS_IN_A_TURN) {
            self.fire("Stop", STOP_LIMIT)?;
        }
        Ok(())
    }

    /// That a previewed result is late is said once in a turn. The journal then has the verdict.
    fn was_admitted_earlier(&self) -> Result<bool> {
        let session = self.number.to_string();
        let entry =
            self.project.run(&["log", "-n", "1", "--session", &session, "--format", "json"], "")?;
        let verdict = Regex::new(r#""verdict":\s*"incomplete""#)?;
        Ok(self.has_heard_of_lateness && verdict.is_match(&entry))
    }

    pub fn think(&mut self, mean: Duration) {
        std::thread::sleep(mean.mul_f64(2.0 * self.rng.f64()));
    }

    /// The names that its files use and that are not declared.
    fn errors(&self) -> Vec<String> {
        self.typo
            .clone()
            .into_iter()
            .chain(self.is_renamed.then(|| format!("area{}", self.number)))
            .collect()
    }

    fn named_in(&self, text: &str) -> Vec<String> {
        let errors = text.lines().filter(|line| line.contains("ERROR ["));
        errors.filter_map(|line| Some(self.names.find(line)?.as_str().to_owned())).collect()
    }

    fn fire(&mut self, event: &str, limit: Duration) -> Result<String> {
        let file = self.fill(self.language.library.0);
        let Told { text, time, .. } =
            self.project.fire(event, &self.number.to_string(), "Write", Path::new(&file))?;
        if event != "PreToolUse" {
            self.history.push_back(format!("{event} with {:?}: {text}", self.errors()));
            self.history.drain(..self.history.len().saturating_sub(HISTORY));
        }
        self.has_heard_of_lateness |= text.contains("its result will follow");
        self.has_heard_of_lateness &= event != "Stop";
        self.tally.lateness = self.tally.lateness.max(time.saturating_sub(limit));
        // Another session's files change as this one reads, so only its own can be judged.
        let is_own = |name: &String| {
            name.trim_start_matches(char::is_alphabetic).split('x').next()
                == Some(&self.number.to_string())
        };
        let (own, others): (Vec<_>, Vec<_>) = self.named_in(&text).into_iter().partition(is_own);
        let is_blamed = !others.is_empty() && !text.contains("may predate");
        if is_blamed || own.iter().any(|name| !self.errors().contains(name)) {
            self.tally.stale += 1;
            self.show("A stale error, or another's");
        }
        Ok(text)
    }

    fn show(&self, fault: &str) {
        let history = Vec::from(self.history.clone()).join("\n");
        eprintln!("{fault} from {} ends this:\n{history}\n", self.language.server);
    }

    fn write(&self, (name, text): (&str, &str), extra: &str) -> Result<()> {
        self.project.write(&self.fill(name), &(self.fill(text) + extra))
    }

    fn fill(&self, text: &str) -> String {
        text.replace("NAME", if self.is_renamed { "otherSESSION" } else { "areaSESSION" })
            .replace("VALUE", self.typo.as_deref().unwrap_or(self.language.sound))
            .replace("SESSION", &self.number.to_string())
    }
}
