//! `aftercheck hook`.

use std::io::{self, IsTerminal, Read};

use anyhow::{Result, ensure};

use super::{Exit, block_on, complain, say};
use crate::agents::hook::answer;

/// A payload holds a file's text two or three times over.
const MAX_INPUT_BYTES: u64 = 64 << 20;

/// Succeeds whatever happens, even a panic.
pub(super) fn run(agent: &str, event: Option<&str>) -> Exit {
    if let Ok(Err(error)) = std::panic::catch_unwind(|| reply(agent, event)) {
        complain(&error);
    }
    Exit::Success
}

fn reply(agent: &str, event: Option<&str>) -> Result<()> {
    ensure!(
        !io::stdin().is_terminal(),
        "`hook` is for an agent to call, with its JSON on standard input; try `aftercheck check`"
    );
    let mut payload = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES).read_to_end(&mut payload)?;
    // Leaving the rest unread would break the agent's pipe.
    ensure!(
        io::copy(&mut io::stdin(), &mut io::sink())? == 0,
        "the hook's input is larger than {} MB",
        MAX_INPUT_BYTES >> 20
    );
    block_on(answer(agent, event, &payload))?.map_or(Ok(()), say)
}
