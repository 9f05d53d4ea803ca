//! The entries of `[lsp.servers]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de};
use serde_json::Value;

/// The argument of a command that stands for the files to check.
pub(crate) const FILES: &str = "{files}";

/// One key of `[lsp.servers]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum ServerEntry {
    /// Under a language's name: the command that replaces its default servers.
    Command(Vec<String>),
    /// Under a server's name: defines it, or amends the built-in one.
    Server(Box<ServerConfig>),
}

// Written out because the errors of `#[serde(untagged)]` name neither the line nor the fault.
impl<'de> Deserialize<'de> for ServerEntry {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm)
    }
}

struct EitherForm;

impl<'de> de::Visitor<'de> for EitherForm {
    type Value = ServerEntry;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a command such as [\"server\", \"--stdio\"], or a table")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, words: A) -> Result<ServerEntry, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(words)).map(ServerEntry::Command)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, keys: A) -> Result<ServerEntry, A::Error> {
        Box::deserialize(de::value::MapAccessDeserializer::new(keys)).map(ServerEntry::Server)
    }
}

/// The long form of a server's entry. What is left out keeps its built-in value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The executable and its arguments. Required for a new server.
    pub command: Option<Vec<String>>,
    /// The file extensions that it checks. Required for a new server.
    pub extensions: Option<Vec<String>>,
    /// Makes it a command that prints its findings, rather than a
    /// language server: `"gnu"`, `"sarif"` or `"github"`.
    pub output: Option<OutputFormat>,
    /// The language id under which its documents are opened. The default is the usual one for the
    /// extension, else the extension.
    pub language_id: Option<String>,
    /// File names or globs. The first that exists above a file marks its root. The default is the
    /// workspace's root.
    pub root_markers: Option<Vec<String>>,
    /// Variables added to its environment.
    pub env: Option<BTreeMap<String, String>>,
    /// Answers to `workspace/configuration`, merged deeply into the recipe's.
    pub settings: Option<Value>,
    /// Sent with `initialize`, merged deeply into the recipe's.
    pub initialization_options: Option<Value>,
    /// When false, it is never started. When true, it is used even where the project has configured
    /// another or none.
    pub enabled: Option<bool>,
    /// Without a recipe: how long to wait for a first publish. The default is 3000.
    pub first_wait_ms: Option<u64>,
    /// Without a recipe: how long it must then stay quiet. The default is 300.
    pub settle_wait_ms: Option<u64>,
}

/// How a command prints its findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OutputFormat {
    /// Lines of the form `FILE:LINE[:COLUMN]: [SEVERITY:] MESSAGE`.
    Gnu,
    /// A SARIF 2.1 log.
    Sarif,
    /// The annotations of GitHub Actions, such as `::error file=a,line=1::MESSAGE`.
    Github,
}
