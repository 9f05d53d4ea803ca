//! One request and its replies, each a line of JSON. Only `"stop"` must mean the same to every
//! build.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::checkers::Overlays;
use crate::checkers::discovery::site::Toolchain;
use crate::config::Config;
use crate::config::load::Provenance;
use crate::config::name_hash::NameHash;
use crate::model::report::Report;
use crate::model::tool_call::{Outcome, ToolCall};
use crate::questions::{Question, Response};

const MAX_LINE_BYTES: u64 = 256 << 20;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Request {
    /// An agent's event. `is_heard` says that the reply reaches the model; if it does not, what
    /// there is to tell stays queued.
    Hook {
        caller: Caller,
        session: SessionId,
        event: Event,
        is_heard: bool,
        /// Whether this is a retry, after a daemon failed to answer.
        is_repeat: bool,
    },
    Ask {
        caller: Caller,
        question: Question,
        drafts: Overlays,
        limit: Duration,
    },
    Status,
    Stop,
}

impl Request {
    /// The request with `spent` taken off its time limit.
    pub(super) fn after(mut self, spent: Duration) -> Self {
        match &mut self {
            Self::Hook { caller, .. } => caller.spent += spent,
            Self::Ask { limit, .. } => *limit = limit.saturating_sub(spent),
            Self::Status | Self::Stop => {}
        }
        self
    }
}

/// A client's configuration and toolchain. Each request carries them, so a changed file or another
/// terminal needs no restart.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Caller {
    config: Box<Config>,
    provenance: Provenance,
    toolchain: Toolchain,
    /// How much of the time limit had passed before the request reached the daemon.
    pub(super) spent: Duration,
}

impl Caller {
    pub(crate) fn new(config: Config) -> Self {
        Self {
            provenance: config.provenance.clone(),
            config: Box::new(config),
            toolchain: Toolchain::of_this_process(),
            spent: Duration::ZERO,
        }
    }

    pub(crate) fn after(self, spent: Duration) -> Self {
        Self { spent, ..self }
    }

    pub(super) fn into_parts(self) -> (Config, Toolchain) {
        (Config { provenance: self.provenance, ..*self.config }, self.toolchain)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SessionId {
    pub(crate) session: String,
    pub(crate) subagent: Option<String>,
}

impl SessionId {
    /// The name of the file in which the session is saved.
    pub(super) fn file_name(&self) -> String {
        let hash = NameHash::default().text(&self.session).optional_text(self.subagent.as_deref());
        hash.hex() + ".json"
    }
}

/// What happened in an agent, whichever agent it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Event {
    /// The session began, or the user spoke.
    Prompt,
    Compacted,
    BeforeTool(ToolCall),
    /// A call has ended, and a later `AfterTools` will check it.
    ToolEnded(ToolCall),
    AfterTools(Vec<(ToolCall, Outcome)>),
    /// The agent, or a subagent, wants to end its turn. It is sent back only once.
    Stop {
        may_block: bool,
    },
    End,
}

impl Event {
    pub(crate) fn may_change_files(&self) -> bool {
        match self {
            Self::BeforeTool(call) | Self::ToolEnded(call) => call.may_change_files(),
            Self::AfterTools(calls) => calls.iter().any(|(call, _)| call.may_change_files()),
            Self::Prompt | Self::Compacted | Self::Stop { .. } | Self::End => false,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// Sent any number of times before the final reply.
    Progress {
        done: usize,
        total: usize,
    },
    Report(Report),
    Response(Response),
    Status(Status),
    Done,
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Status {
    pub(crate) process_id: u32,
    pub(crate) sessions: usize,
    pub(crate) servers: Vec<ServerStatus>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ServerStatus {
    pub(crate) name: String,
    pub(crate) root: PathBuf,
    pub(crate) state: String,
    pub(crate) process_id: Option<u32>,
    pub(crate) memory_bytes: Option<u64>,
    pub(crate) environment: Option<PathBuf>,
    pub(crate) recent_answers: Vec<Duration>,
}

pub(super) async fn write(
    writer: &mut (impl AsyncWrite + Unpin),
    message: &impl Serialize,
) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line).await
}

pub(super) async fn read<T: DeserializeOwned>(
    reader: &mut (impl AsyncBufRead + Unpin),
) -> io::Result<T> {
    let mut line = Vec::new();
    reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await?;
    Ok(serde_json::from_slice(&line)?)
}

/// Reads a reply, and fails with `InvalidData` if it has a key that this build does not know. serde
/// would skip that key, and take a misspelt optional one for an absent one.
pub(super) async fn read_reply(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Reply> {
    let received: Value = read(reader).await?;
    let reply = Reply::deserialize(&received)?;
    // Comparing covers every type within a reply, also the public ones, which must stay lenient.
    match unknown_key(&received, &serde_json::to_value(&reply)?) {
        None => Ok(reply),
        Some(key) => {
            Err(io::Error::new(io::ErrorKind::InvalidData, format!("unknown key `{key}`")))
        }
    }
}

/// The first key of `received`, at any depth, that `understood` lacks.
fn unknown_key<'a>(received: &'a Value, understood: &Value) -> Option<&'a str> {
    match received {
        Value::Object(fields) => fields.iter().find_map(|(key, value)| {
            understood.get(key).map_or(Some(key.as_str()), |known| unknown_key(value, known))
        }),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, item)| unknown_key(item, &understood[index]))
        }
        _ => None,
    }
}
