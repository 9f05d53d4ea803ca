//! Reads any agent's payload as one of our events.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Agent, Moment};
use crate::daemon::protocol::{Event, SessionId};
use crate::lsp::decode::items;
use crate::model::{digest, patch};
use crate::session::call::{Outcome, ToolCall};

// Where the agents put each thing. The first that is there counts.
#[rustfmt::skip]
const SESSION: &[&str] = &[
    "/parentAgentId", "/parent_agent_id", "/conversation_id", "/session_id", "/sessionId", "/input/sessionID",
    "/properties/sessionID",
];
const SUBAGENT: &[&str] = &["/agent_id", "/agentId"];
const WORKING_DIR: &[&str] = &["/cwd", "/workspace_roots/0"];
const TOOL: &[&str] = &["/tool_name", "/toolName", "/input/tool"];
const ARGUMENTS: &[&str] = &["/tool_input", "/toolArgs", "/input/args", "/output/args"];
/// A patch inside a shell command ends in the command's stead, so it takes over its id.
const CALL_ID: &[&str] = &["/parent_tool_use_id", "/tool_call_id", "/tool_use_id", "/input/callID"];
const PATH: &[&str] = &["/file_path", "/filePath", "/path", "/notebook_path", "/absolute_path"];
const PATCH: &[&str] = &["", "/command", "/patchText", "/patch", "/input"];
const FAILURE: &[&str] = &["/tool_response/error", "/error"];
const DISPLAYED_EDIT: &[&str] = &["/tool_response/returnDisplay", "/tool_response/result_display"];

/// One hook call, in our terms.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Hook {
    pub(super) session: SessionId,
    pub(super) working_dir: PathBuf,
    pub(crate) event: Event,
    /// Whether the reply reaches the model. If not, what there is to tell waits for one that does.
    pub(super) is_heard: bool,
}

/// The agent that calls, and the one whose hook file it runs, which is usually itself.
#[derive(Clone, Copy)]
pub(super) struct Parties {
    pub(super) caller: &'static Agent,
    pub(super) host: &'static Agent,
}

impl Parties {
    pub(super) fn of(host: &'static Agent, payload: &Value) -> Self {
        let is_marked = |agent: &Agent| agent.marks.iter().any(|key| payload.get(key).is_some());
        let is_around = |agent: &Agent| {
            agent.mark_variable.as_ref().is_some_and(|it| std::env::var_os(it).is_some())
        };
        let mut guests = Agent::all().iter().filter(|agent| host.guests.contains(&agent.name));
        let guest = guests.find(|guest| is_marked(guest) || (is_around(guest) && !is_marked(host)));
        Self { caller: guest.unwrap_or(host), host }
    }

    pub(super) fn has_a_guest(self) -> bool {
        self.caller.name != self.host.name
    }

    pub(super) fn moment(self, event_name: &str) -> Option<Moment> {
        self.caller.events.get(event_name).or(self.host.events.get(event_name)).copied()
    }

    pub(super) fn read(self, moment: Moment, payload: &Value) -> Hook {
        let named = Path::new(text(payload, WORKING_DIR).unwrap_or_default());
        let working_dir = std::env::current_dir().unwrap_or_default().join(named);
        let finished = |fields: &Value| {
            let has_failed = moment == Moment::Failed
                || find(fields, FAILURE).is_some()
                || matches!(fields["status"].as_str(), Some("error" | "cancelled"));
            let outcome = if has_failed { Outcome::Failed } else { Outcome::Succeeded };
            (self.tool_call(fields, &working_dir), outcome)
        };
        let event = match moment {
            Moment::Start if payload["source"] == "compact" => Event::Compacted,
            Moment::Compacted => Event::Compacted,
            Moment::Start | Moment::Prompt => Event::Prompt,
            Moment::Before => Event::BeforeTool(self.tool_call(payload, &working_dir)),
            Moment::After | Moment::Failed => Event::AfterTools(vec![finished(payload)]),
            Moment::Batch => {
                Event::AfterTools(items(&payload["tool_calls"]).iter().map(finished).collect())
            }
            Moment::Stop => {
                let is_repeat = payload["stop_hook_active"] == true
                    || payload["loop_count"].as_u64().is_some_and(|count| count > 0);
                let is_cut_short = matches!(payload["status"].as_str(), Some("aborted" | "error"));
                Event::Stop { may_block: !is_repeat && !is_cut_short }
            }
            Moment::End => Event::End,
        };
        let has_failed = moment == Moment::After && find(payload, FAILURE).is_some();
        let session = SessionId {
            session: text(payload, SESSION).unwrap_or_default().to_owned(),
            subagent: text(payload, SUBAGENT).map(str::to_owned),
        };
        let is_heard = self.is_heard(if has_failed { Moment::Failed } else { moment });
        Hook { session, working_dir, event, is_heard }
    }

    pub(super) fn is_heard(self, moment: Moment) -> bool {
        !self.caller.mute.contains(&moment) && moment != Moment::Compacted
    }

    fn tool_call(self, fields: &Value, working_dir: &Path) -> ToolCall {
        let tool = text(fields, TOOL).unwrap_or_default();
        let is_among = |list: fn(&Agent) -> &Vec<String>| {
            [self.caller, self.host].into_iter().flat_map(list).any(|name| name == tool)
        };
        let arguments = find(fields, ARGUMENTS).unwrap_or(&Value::Null);
        // Some hand them over as a string of JSON.
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let arguments = parsed.as_ref().unwrap_or(arguments);
        let path = text(arguments, PATH).map(|path| working_dir.join(path));
        let call = match path {
            _ if is_among(|agent| &agent.harmless) => {
                ToolCall::read(path.filter(|it| it.is_file()))
            }
            Some(path) if is_among(|agent| &agent.edits) => with_original(&path, fields),
            // As a guest, an agent calls its patches edits.
            _ if is_among(|agent| &agent.patches) || is_among(|agent| &agent.edits) => {
                let paths = patch::paths(text(arguments, PATCH).unwrap_or_default());
                ToolCall::command().with_paths(paths.iter().map(|path| working_dir.join(path)))
            }
            _ => ToolCall::command(),
        };
        // Without an id, a call is known again by what it does.
        let made_up =
            || format!("{:x}", digest(&(tool, call.paths(), text(arguments, &["/command"]))));
        let id = text(fields, CALL_ID).map_or_else(made_up, str::to_owned);
        call.with_id(id)
    }
}

/// An edit of `path`, with the file's earlier text if the agent gives it.
fn with_original(path: &Path, fields: &Value) -> ToolCall {
    let response = &fields["tool_response"];
    // What is meant for display may have been cut short.
    let is_whole = |edit: &&Value| {
        let now = crate::disk::read_text(path).ok();
        now.is_some_and(|now| edit["newContent"].as_str().is_some_and(|new| now == new.into()))
    };
    let displayed =
        find(fields, DISPLAYED_EDIT).filter(is_whole).map(|edit| &edit["originalContent"]);
    let call = ToolCall::command().with_paths([path]);
    match (response["originalFile"].as_str(), displayed) {
        (Some(original), _) => call.with_original(Some(original)),
        (None, Some(original)) => call.with_original(original.as_str().filter(|it| !it.is_empty())),
        (None, None) if response["type"] == "create" => call.with_original(None),
        (None, None) => call,
    }
}

/// The event's name, even from a payload that does not parse.
pub(super) fn event_name(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes);
    let rest = text.split_once("\"hook_event_name\"")?.1.trim_start().strip_prefix(':')?;
    Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0.to_owned())
}

fn find<'a>(value: &'a Value, places: &[&str]) -> Option<&'a Value> {
    places.iter().filter_map(|place| value.pointer(place)).find(|found| !found.is_null())
}

fn text<'a>(value: &'a Value, places: &[&str]) -> Option<&'a str> {
    places.iter().filter_map(|place| value.pointer(place)?.as_str()).find(|text| !text.is_empty())
}
