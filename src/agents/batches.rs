//! Some agents fire an event after each tool call, and another after each batch of calls. This
//! makes sure that only one of the two checks a call.

use super::agent::{Agent, EventKind};
use super::session_folder::SessionFolder;
use crate::daemon::protocol::Event;

/// The flag of a hook entry that leaves the check to the batch's event.
pub(super) const BATCHED: &str = "--batched";
/// The mark of a session in which a batch's event has been seen.
const HAS_BATCHES: &str = "batches";

/// The event for a hook with [`BATCHED`]: only the end of the call, if a batch's event will follow.
/// Otherwise the call is checked now, and marked so that a batch leaves it out.
pub(super) fn defer(event: Event, agent: &Agent, folder: &SessionFolder) -> Event {
    let Event::AfterTools(calls) = &event else { return event };
    let [(call, _)] = &calls[..] else { return event };
    if !agent.may_skip_batches || folder.has_mark(HAS_BATCHES) {
        return Event::ToolEnded(call.clone());
    }
    folder.mark(call.id());
    event
}

/// A batch without the calls that have had their check.
pub(super) fn rest(
    mut event: Event,
    agent: &Agent,
    kind: EventKind,
    folder: &SessionFolder,
) -> Event {
    if let (Event::AfterTools(calls), EventKind::Batch, true) =
        (&mut event, kind, agent.may_skip_batches)
    {
        folder.mark(HAS_BATCHES);
        calls.retain(|(call, _)| !folder.take_mark(call.id()));
    }
    event
}
