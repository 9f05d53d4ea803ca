//! `aftercheck install`.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::{Exit, complain, say};
use crate::checkers::install::{Installable, Installed};
use crate::config::StateDir;

pub(super) fn run(names: &[String]) -> Result<Exit> {
    let wanted: Vec<_> =
        names.iter().map(|name| Installable::named(name)).collect::<Result<_>>()?;
    let servers = Installable::all().filter(|server| {
        wanted.is_empty() || wanted.iter().any(|wanted| wanted.name() == server.name())
    });
    let state = StateDir::from_environment();
    let mut exit = Exit::Success;
    for server in servers {
        let name = server.name();
        // Draws only on a terminal.
        let spinner = ProgressBar::new_spinner()
            .with_style(ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}")?);
        spinner.enable_steady_tick(Duration::from_millis(100));
        let result = server
            .install(&state, &|step| spinner.set_message(format!("installing {name} with {step}")));
        spinner.finish_and_clear();
        match result {
            Ok(Installed::Now) => say(format!("{name}: installed"))?,
            Ok(Installed::Already) => say(format!("{name}: already installed"))?,
            Err(error) => {
                complain(&error.context(format!("cannot install {name}")));
                exit = Exit::Failure;
            }
        }
    }
    Ok(exit)
}
