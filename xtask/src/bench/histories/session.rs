//! One agent's session in a checkout, through the hooks.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::project::Checkout;
use crate::hooks::Told;

pub struct Session<'a>(&'a Checkout);

impl<'a> Session<'a> {
    /// Sets aftercheck up as its README says.
    pub fn start(checkout: &'a Checkout) -> Result<Self> {
        checkout.hooked.run(&["trust", "--yes"], "")?;
        checkout.hooked.fire("SessionStart", "", "", Path::new(""))?;
        Ok(Self(checkout))
    }

    /// `None` deletes the file, which takes a command.
    pub fn write(&self, file: &Path, content: Option<&[u8]>) -> Result<Told> {
        let path = self.0.root().join(file);
        let Some(content) = content else {
            return self.call("Bash", file, || Ok(fs::remove_file(&path)?));
        };
        self.call("Edit", file, || {
            path.parent().map(fs::create_dir_all).transpose()?;
            Ok(fs::write(&path, content)?)
        })
    }

    pub fn reset(&self, commit: &str) -> Result<Told> {
        self.call("Bash", Path::new(""), || self.0.reset(commit))
    }

    /// Also begins the next.
    pub fn end_turn(&self) -> Result<Told> {
        let told = self.0.hooked.fire("Stop", "", "", Path::new(""))?;
        self.0.hooked.fire("UserPromptSubmit", "", "", Path::new(""))?;
        Ok(told)
    }

    /// The time is that of both hooks.
    fn call(&self, tool: &str, file: &Path, work: impl FnOnce() -> Result<()>) -> Result<Told> {
        let before = self.0.hooked.fire("PreToolUse", "", tool, file)?;
        work()?;
        let after = self.0.hooked.fire("PostToolUse", "", tool, file)?;
        Ok(Told { time: before.time + after.time, ..after })
    }
}
