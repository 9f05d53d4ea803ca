//! One agent's session in a checkout, through the hooks.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::project::Checkout;
use crate::bench::transcript::Transcript;
use crate::hooks::Told;

pub struct Session<'a> {
    checkout: &'a Checkout,
    transcript: Transcript,
    pause: Duration,
}

impl<'a> Session<'a> {
    /// Sets aftercheck up as its README says.
    pub fn start(checkout: &'a Checkout, transcript: Transcript) -> Result<Self> {
        checkout.hooked.run(&["trust", "--yes"], "")?;
        checkout.hooked.fire("SessionStart", "", "", Path::new(""))?;
        Ok(Self { checkout, transcript, pause: Duration::ZERO })
    }

    /// Lets this much time pass before each edit, and before each end of a turn.
    pub fn pausing(self, pause: Duration) -> Self {
        Self { pause, ..self }
    }

    /// `None` deletes the file, which takes a command.
    pub fn write(&self, file: &Path, content: Option<&[u8]>) -> Result<Told> {
        std::thread::sleep(self.pause);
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
        std::thread::sleep(self.pause);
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
        self.transcript.record(&self.checkout.hooked, event, told.time, &told.text)?;
        Ok(told)
    }
}
