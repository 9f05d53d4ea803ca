//! Gives a call one check, whether its own event or its batch's makes it.

use super::visits::Visits;
use super::{Agent, Moment};
use crate::daemon::protocol::Event;

const HAS_BATCHES: &str = "batches";

/// The event of an entry that `init` has marked as batched.
pub(super) fn defer(event: Event, agent: &Agent, visits: &Visits) -> Event {
    let Event::AfterTools(calls) = &event else { return event };
    let [(call, _)] = &calls[..] else { return event };
    if !agent.may_skip_batches || visits.has_mark(HAS_BATCHES) {
        return Event::ToolEnded(call.clone());
    }
    visits.mark(call.id());
    event
}

/// A batch without the calls that have had their check.
pub(super) fn rest(mut event: Event, agent: &Agent, moment: Moment, visits: &Visits) -> Event {
    if let (Event::AfterTools(calls), Moment::Batch, true) =
        (&mut event, moment, agent.may_skip_batches)
    {
        visits.mark(HAS_BATCHES);
        calls.retain(|(call, _)| !visits.take_mark(call.id()));
    }
    event
}
