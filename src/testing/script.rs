//! How the fake server behaves.

mod server;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::faults::Fault;

/// How the fake server behaves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "independent quirks")]
pub struct Script {
    /// How it delivers diagnostics.
    pub channel: Channel,
    /// Leaves the version out of its publishes.
    pub unversioned: bool,
    /// Publishes nothing when a change leaves a clean file clean.
    pub skips_clean: bool,
    /// Publishes an empty list when a document is closed.
    pub clears_on_close: bool,
    /// Sends a configuration, a registration, a progress and an unknown request, and checks nothing
    /// until all are answered.
    pub asks_first: bool,
    /// Asks for incremental changes, and ignores a change whose range is not the whole of its text.
    pub needs_ranges: bool,
    /// Acts on a change only when the next message has come, and answers that one from the text before.
    pub lags: bool,
    /// Leaves a request that it does not know unanswered.
    pub ignores_unknown_requests: bool,
    /// Offers code actions, and never answers a request for them.
    pub ignores_code_actions: bool,
    /// Ignores `shutdown` and `exit`.
    pub refuses_to_exit: bool,
    /// How long each result takes. It is about the text as it was when the work began.
    pub delay_ms: u64,
    /// How long `initialize` takes.
    pub initialize_ms: u64,
    /// For how long it reports progress after starting, and meanwhile calls every file clean.
    pub loading_ms: u64,
    /// The position encoding that it picks, if not `utf-16`.
    pub encoding: Option<String>,
    /// An error about which it asks the user after the handshake.
    pub error_prompt: Option<String>,
    /// Keeps only the problems whose message holds this text, so that two fakes can differ.
    pub only: Option<String>,
    /// What it does on getting a text with the statement `misbehave`, after a line on standard error.
    pub fault: Option<Fault>,
    /// A file that it makes on misbehaving. Once that exists, it behaves.
    pub only_once: Option<PathBuf>,
    /// A file to which it appends the method of each message that it receives.
    pub log: Option<PathBuf>,
}

/// How the fake server delivers diagnostics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Channel {
    /// It publishes after each open and change.
    #[default]
    Push,
    /// It offers pulls in its capabilities.
    Pull,
    /// It registers pulls after the handshake.
    RegisteredPull,
    /// It offers pulls, and refuses each.
    Refusing,
    /// It never delivers any.
    Silent,
    /// It stops reading after the handshake.
    Deaf,
    /// It answers pulls, and on any `workspace/executeCommand` publishes for every `.toy` file.
    WholeProject,
}

impl Script {
    /// A well-behaved server that publishes.
    pub fn push() -> Self {
        Self::default()
    }

    /// A well-behaved server that answers pulls.
    pub fn pull() -> Self {
        Self { channel: Channel::Pull, ..Self::default() }
    }
}
