//! Every answer of a run, with its wait and the daemon's log.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::hooks::Hooked;

#[derive(Default)]
pub struct Transcript {
    file: Option<File>,
    /// The daemon's log, as far as it is in the file.
    log: RefCell<String>,
}

impl Transcript {
    /// Without a folder, nothing is kept.
    pub fn new(folder: Option<&Path>, name: &str) -> Result<Self> {
        folder.map(fs::create_dir_all).transpose()?;
        let path = folder.map(|it| it.join(format!("{name}.txt")));
        Ok(Self { file: path.map(File::create).transpose()?, log: RefCell::default() })
    }

    pub fn record(&self, hooked: &Hooked, event: &str, time: Duration, answer: &str) -> Result<()> {
        if let Some(mut file) = self.file.as_ref() {
            let log = hooked.log();
            let earlier = self.log.replace(log.clone());
            let new = log.strip_prefix(&earlier).unwrap_or(&log);
            writeln!(file, "{new}== {event}: {time:.1?}\n{answer}")?;
        }
        Ok(())
    }
}
