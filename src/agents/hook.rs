//! One hook call: the agent's JSON in, its reply out, on time and without ever failing the agent.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use serde_json::Value;

use super::courier::{Manner, tell_daemon};
use super::journal::{self, Entry};
use super::payload::{self, Hook, Parties};
use super::routes::routes;
use super::visits::Visits;
use super::{Agent, Moment, batches};
use crate::config::Config;
use crate::daemon::protocol::{Event, Reply};
use crate::daemon::root;
use crate::model::json::parse_leniently;
use crate::model::report::{Note, NoteKind, Report};

/// Marks an entry whose check is left to the batch's event, which only a guest lacks.
pub(crate) const BATCHED: &str = "--batched";

/// One call of `aftercheck hook`.
pub(crate) struct Invocation {
    parties: Parties,
    event_name: String,
    moment: Moment,
    is_batched: bool,
    payload: serde_json::Result<Value>,
    began: Instant,
}

impl Invocation {
    /// `None` for an event of no interest. Flags that it does not know are no reason to fail.
    pub(crate) fn new(arguments: &[String], input: &[u8]) -> Result<Option<Self>> {
        let mut words = arguments.iter().filter(|word| !word.starts_with('-'));
        let host = Agent::named(words.next().map_or("", String::as_str))?;
        let payload = parse_leniently(input);
        let fields = payload.as_ref().unwrap_or(&Value::Null);
        let parties = Parties::of(host, fields);
        let own_name = match &payload {
            Ok(payload) => payload["hook_event_name"].as_str().map(str::to_owned),
            Err(_) => payload::event_name(input),
        };
        let event_name = own_name.or(words.next().cloned()).unwrap_or_default();
        let is_batched = !parties.has_a_guest() && arguments.iter().any(|word| word == BATCHED);
        let moment = parties.moment(&event_name);
        let began = Instant::now();
        Ok(moment.map(|moment| Self { parties, event_name, moment, is_batched, payload, began }))
    }

    pub(crate) fn hook(&self) -> Result<Hook> {
        let payload =
            self.payload.as_ref().map_err(ToString::to_string).map_err(anyhow::Error::msg);
        let payload = payload.context("the hook's input is not JSON")?;
        ensure!(payload.is_object(), "the hook's input is not a JSON object");
        Ok(self.parties.read(self.moment, payload))
    }

    /// What to print, if anything.
    pub(crate) async fn answer(&self) -> Result<Option<Value>> {
        let mut hook = self.hook()?;
        let here = root::of(Path::new(""), &hook.working_dir);
        if self.parties.has_a_guest() && self.parties.caller.has_working_hooks(&here) {
            return Ok(None);
        }
        let (caller, visits) = (self.parties.caller, Visits::of(&hook.session.session));
        hook.event = if self.is_batched {
            batches::defer(hook.event, caller, &visits)
        } else {
            batches::rest(hook.event, caller, self.moment, &visits)
        };
        let routes = routes(&hook, &here).into_iter();
        let reports = join_all(routes.map(|(root, event)| self.tell(root, &hook, event))).await;
        let told = reports.into_iter().flatten().filter(|report| !report.is_empty());
        let Some(mut report) = told.reduce(Report::joined) else { return Ok(None) };
        // From outside a nested worktree, its own paths would name other files.
        if report.root.starts_with(&here) && here.join(".git").exists() {
            report.root = here;
        }
        Ok(self.reply(&report))
    }

    /// The line that says why an edit went unchecked.
    pub(crate) fn apology(&self, error: &anyhow::Error) -> Option<Value> {
        let here = root::of(Path::new(""), &std::env::current_dir().unwrap_or_default());
        let is_off = Config::load(&here).is_ok_and(|config| !config.enabled);
        let is_owed = self.moment.follows_a_tool() && self.parties.is_heard(self.moment) && !is_off;
        self.reply(&unchecked(here, error)).filter(|_| is_owed && !self.is_batched)
    }

    fn reply(&self, report: &Report) -> Option<Value> {
        self.parties.caller.reply(&self.event_name, self.moment, report)
    }

    async fn tell(&self, root: PathBuf, hook: &Hook, event: Event) -> Option<Report> {
        let is_owed_a_check = matches!(event, Event::Stop { may_block: true })
            || (matches!(event, Event::AfterTools(_)) && event.may_change_files());
        let is_a_tools = self.moment.follows_a_tool() || self.moment == Moment::Before;
        let reply = tell_daemon(
            &root,
            &hook.session,
            event,
            if hook.is_heard { Manner::Heard } else { Manner::Unheard },
        )
        .await;
        if matches!(reply, Ok(Some(_)))
            && (is_a_tools || !self.parties.caller.lacks_tool_events_under_acp)
        {
            journal::note_hook(&root);
        }
        let report = match reply {
            Ok(Some(Reply::Report(report))) => report,
            Err(error) if is_owed_a_check && hook.is_heard => unchecked(root.clone(), &error),
            _ => return None,
        };
        if is_owed_a_check || !report.is_empty() {
            // Without a state folder there is nowhere to say so either.
            let Parties { caller, .. } = self.parties;
            let told = caller.text(self.moment, &report);
            let _ = Entry::new(
                &caller.name,
                &hook.session,
                &self.event_name,
                self.began,
                &report,
                told,
            )
            .append(&root);
        }
        Some(report)
    }
}

fn unchecked(root: PathBuf, error: &anyhow::Error) -> Report {
    let mut report = Report::new(root, 1);
    let message = format!("the changes were not checked: {error:#}");
    report.note(Note::new(NoteKind::Incomplete, message));
    report
}
