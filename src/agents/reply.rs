//! Puts a report into the shape that gets it to an agent's model.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Agent, Moment};
use crate::model::render::Style;
use crate::model::report::Report;

/// No one shape serves all: an agent may drop a whole reply for one key that it does not know.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Shape {
    Nested,
    Flat,
    SnakeCase,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Channel {
    Context,
    Stop,
}

impl Agent {
    pub(super) fn text(&self, moment: Moment, report: &Report) -> String {
        let channel = if moment == Moment::Stop { Channel::Stop } else { Channel::Context };
        // A person reads it if the agent is not sent back.
        let is_for_the_user = channel == Channel::Stop && report.findings.is_empty();
        let is_plain = self.escapes == Some(channel) || is_for_the_user;
        report.render(if is_plain { Style::Plain } else { Style::Tagged })
    }

    /// `None` if the agent has no way to take it.
    pub(super) fn reply(&self, event_name: &str, moment: Moment, report: &Report) -> Option<Value> {
        let text = Some(self.text(moment, report)).filter(|text| !text.is_empty())?;
        Some(match (moment, self.reply) {
            // What went unchecked is no reason to go on, so that goes to the user instead.
            (Moment::Stop, Shape::Nested) if report.findings.is_empty() => {
                json!({"systemMessage": format!("aftercheck {text}")})
            }
            (Moment::Stop, _) if report.findings.is_empty() => return None,
            (Moment::Stop, Shape::SnakeCase) => json!({"followup_message": text}),
            (Moment::Stop, _) => json!({"decision": "block", "reason": text}),
            (_, Shape::Nested) => {
                json!({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}})
            }
            (_, Shape::Flat) => json!({"additionalContext": text}),
            (_, Shape::SnakeCase) => json!({"additional_context": text}),
        })
    }
}
