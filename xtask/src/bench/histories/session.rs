//! One agent's session in a checkout, through the hooks.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::project::Checkout;
use crate::hooks::Told;

pub struct Session<'a> {
    checkout: &'a Checkout,
    transcript: Option<File>,
    /// The daemon's log, as far as it is in the transcript.
    log: RefCell<String>,
}

impl<'a> Session<'a> {
    /// Sets aftercheck up as its README says.
    pub fn start(checkout: &'a Checkout, transcript: Option<File>) -> Result<Self> {
        checkout.hooked.run(&["trust", "--yes"], "")?;
        checkout.hooked.fire("SessionStart", "", "", Path::new(""))?;
        Ok(Self { checkout, transcript, log: RefCell::default() })
    }

    /// `None` deletes the file, which takes a command.
    pub fn write(&self, file: &Path, content: Option<&[u8]>) -> Result<Told> {
        let path = self.checkout.root().join(file);
        let Some(content) = content else {
            return self.call("Bash", file, || Ok(fs::remove_file(&path)?));
        };
        self.call("Edit", file, || {
            path.parent().map(fs::create_dir_all).transpose()?;
            Ok(fs::write(&path, content)?)
        })
    }

    pub fn reset(&self, commit: &str) -> Result<Told> {
        self.call("Bash", Path::new(""), || self.checkout.reset(commit))
    }

    /// Also begins the next.
    pub fn end_turn(&self) -> Result<Told> {
        let told = self.checkout.hooked.fire("Stop", "", "", Path::new(""))?;
        self.checkout.hooked.fire("UserPromptSubmit", "", "", Path::new(""))?;
        self.record("the end of the turn", told)
    }

    /// The time is that of both hooks.
    fn call(&self, tool: &str, file: &Path, work: impl FnOnce() -> Result<()>) -> Result<Told> {
        let before = self.checkout.hooked.fire("PreToolUse", "", tool, file)?;
        work()?;
        let after = self.checkout.hooked.fire("PostToolUse", "", tool, file)?;
        let told = Told { time: before.time + after.time, ..after };
        self.record(&format!("{tool} {}", file.display()), told)
    }

    fn record(&self, event: &str, told: Told) -> Result<Told> {
        if let Some(mut transcript) = self.transcript.as_ref() {
            let log = self.checkout.hooked.log();
            let earlier = self.log.replace(log.clone());
            let (new, time) = (log.strip_prefix(&earlier).unwrap_or(&log), told.time);
            writeln!(transcript, "{new}== {event}: {time:.1?}\n{}", told.text)?;
        }
        Ok(told)
    }
}
