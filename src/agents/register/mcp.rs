//! The entry of aftercheck's MCP server in an agent's settings.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::command::{Executable, is_us};
use super::settings;
use crate::checkers::discovery::site::variables_that_matter;
use crate::lsp::decode::items;

const NAME: &str = "aftercheck";
const HEADER: &str = "[mcp_servers.aftercheck]";

/// `agents.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::agents) struct Mcp {
    format: Format,
    pub(super) project_file: Option<PathBuf>,
    pub(super) user_file: Option<PathBuf>,
    #[serde(default)]
    pub(super) is_beside: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    /// `{"mcpServers": {NAME: {"command": …, "args": […]}}}`
    Json,
    /// `{"mcp": {NAME: {"type": "local", "command": […]}}}`
    Local,
    Toml,
}

impl Mcp {
    fn key(&self) -> &'static str {
        match self.format {
            Format::Json => "mcpServers",
            Format::Local => "mcp",
            Format::Toml => "mcp_servers",
        }
    }

    fn entry(&self, text: &str) -> Result<Value> {
        let mut all = match self.format {
            Format::Toml => toml::from_str(text).map_err(|error| {
                anyhow!("it is not valid TOML ({}); mend it, and run this again", error.message())
            })?,
            _ => settings::value(text)?,
        };
        Ok(all.pointer_mut(&format!("/{}/{NAME}", self.key())).map(Value::take).unwrap_or_default())
    }

    /// The executable of our entry. `None` also for an entry of that name which runs something else.
    pub(super) fn program(&self, text: &str) -> Result<Option<String>> {
        let entry = self.entry(text)?;
        let words = [&entry["command"]]
            .into_iter()
            .chain(items(&entry["command"]))
            .chain(items(&entry["args"]));
        Ok(match words.filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [program, "mcp", ..] if is_us(program) => Some(program.to_owned()),
            _ => None,
        })
    }

    /// An entry that the user has adapted, or made themselves, stays unless it names another build.
    pub(super) fn add(&self, text: &str, program: &Executable) -> Result<String> {
        let (name, old) = (program.name(), self.program(text)?);
        if !self.entry(text)?.is_null() && old.is_none_or(|old| old == name) {
            return Ok(text.to_owned());
        }
        let entry = match self.format {
            Format::Json => json!({"command": name, "args": ["mcp"]}),
            Format::Local => json!({"type": "local", "command": [name, "mcp"]}),
            Format::Toml => return self.add_table(&self.remove(text)?.unwrap_or_default(), name),
        };
        settings::set(text, self.key(), NAME, &entry)
    }

    /// Appended as text, which leaves every other byte as it is.
    fn add_table(&self, text: &str, program: &str) -> Result<String> {
        // This agent hides its own variables from a server unless they are listed.
        let (program, variables) =
            (json!(program), json!(variables_that_matter().collect::<Vec<_>>()));
        let gap = ["", "\n", "\n\n"][usize::from(!text.is_empty())
            + usize::from(!text.is_empty() && !text.ends_with('\n'))];
        let table = format!(
            "{gap}{HEADER}\ncommand = {program}\nargs = [\"mcp\"]\nenv_vars = {variables}\n"
        );
        let new = text.to_owned()
            + &if text.contains("\r\n") { table.replace('\n', "\r\n") } else { table };
        self.entry(&new)
            .ok()
            .map(|_| new)
            .context("its `mcp_servers` cannot take another table; add ours by hand")
    }

    /// `None` if nothing else is left.
    pub(super) fn remove(&self, text: &str) -> Result<Option<String>> {
        if self.program(text)?.is_none() {
            return Ok(Some(text.to_owned()));
        }
        if self.format != Format::Toml {
            return settings::unset(text, self.key(), NAME);
        }
        let (mut kept, mut is_ours) = (Vec::<&str>::new(), false);
        for line in text.split_inclusive('\n') {
            if line.trim_start().starts_with('[') {
                is_ours = line.trim_start().starts_with(HEADER)
                    || line.trim_start().starts_with("[mcp_servers.aftercheck.");
                kept.pop_if(|before| is_ours && before.trim().is_empty());
            }
            kept.extend(
                (!is_ours || line.trim().is_empty() || line.trim_start().starts_with('#'))
                    .then_some(line),
            );
        }
        let rest = kept.concat();
        ensure!(
            self.entry(&rest).is_ok_and(|entry| entry.is_null()),
            "our MCP server's entry has been reshaped; remove it by hand"
        );
        Ok(Some(rest).filter(|rest| !rest.trim().is_empty()))
    }
}
