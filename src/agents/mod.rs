//! Each agent's hook protocol, as a thin adapter over one event model. No other folder knows an
//! agent by name.

mod claude;
pub(crate) mod hook;
mod visits;

use std::path::PathBuf;

use serde_json::Value;

use crate::daemon::protocol::{Event, SessionId};
use crate::model::report::Report;

/// One hook call, in our terms.
#[derive(Debug, PartialEq, Eq)]
struct Hook {
    session: SessionId,
    working_dir: PathBuf,
    event: Event,
    /// The agent's own name for the event.
    event_name: String,
}

trait Agent {
    /// `None` for an event that is of no interest. `event_name` is for payloads that lack one.
    fn read(&self, payload: &Value, event_name: Option<&str>) -> Option<Hook>;

    /// The reply that gets a report, which is not empty, to the model.
    fn reply(&self, hook: &Hook, report: &Report) -> Value;
}

const AGENTS: [(&str, &(dyn Agent + Sync)); 1] = [("claude", &claude::Claude)];

fn named(name: &str) -> anyhow::Result<&'static (dyn Agent + Sync)> {
    let found = AGENTS.iter().find(|(known, _)| *known == name).map(|(_, agent)| *agent);
    found.ok_or_else(|| {
        anyhow::anyhow!(
            "there is no hook for `{name}`; the agents are: {}",
            AGENTS.map(|(name, _)| name).join(", ")
        )
    })
}
