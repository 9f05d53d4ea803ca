//! A session's state as it is stored. Format 1 is upgraded when it is read.

use serde_json::{Value, json};

use crate::session::state::State;

const FORMAT: u32 = 2;

/// Empty if the state names a path that is not Unicode.
pub(crate) fn to_json(state: &State) -> Vec<u8> {
    #[derive(serde::Serialize)]
    struct Saved<'a> {
        format: u32,
        state: &'a State,
    }
    serde_json::to_vec(&Saved { format: FORMAT, state }).unwrap_or_default()
}

/// `None` for a file that is damaged, or of a later format.
pub(crate) fn from_json(bytes: &[u8]) -> Option<State> {
    let mut saved: Value = serde_json::from_slice(bytes).ok()?;
    let state = match saved.get("format") {
        None => from_format_1(&saved)?,
        Some(format) if *format == FORMAT => saved.get_mut("state")?.take(),
        Some(_) => return None,
    };
    serde_json::from_value(state).ok()
}

fn from_format_1(saved: &Value) -> Option<Value> {
    let checker = |account: &Value| {
        json!({
            "id": {"name": account["checker"], "root": account["root"]},
            "tracked": account["ledger"],
            "backlog": segments(&account["backlog"]),
            "verdict": "unchecked",
        })
    };
    Some(json!({
        "last_edit": saved["step"],
        "checkers": saved["accounts"].as_array()?.iter().map(checker).collect::<Value>(),
        "open_calls": saved.get("open_calls").unwrap_or(&json!([])),
        "outbox": {"said": saved["said"]},
    }))
}

/// Format 1 has all changes in one set, and under `mended` the files that lost an error midway, each
/// with the changes since. Those count as checked up to there.
fn segments(backlog: &Value) -> Vec<Value> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mended = list(&backlog["mended"]);
    let all = [&backlog["changes"]].into_iter().chain(mended.iter().map(|it| &it["later_changes"]));
    let segment = |(index, changes): (usize, &Value)| {
        let later_mended = mended[index..].iter().flat_map(|it| list(&it["files"]));
        // The first check of each edit covered the edited files.
        let had_first_check = backlog["unseen_edits"] == 0;
        let edited =
            changes.as_object().filter(|it| had_first_check && it.len() == 1).into_iter().flatten();
        let checked = later_mended
            .chain(edited.map(|(path, _)| json!(path)))
            .chain(list(&backlog["checked"]));
        json!({
            "edits": {"start": backlog["first_step"], "end": backlog["last_step"]},
            "changes": changes,
            "is_doubtful": backlog["is_doubtful"],
            "had_first_check": had_first_check,
            "checked": checked.collect::<Value>(),
        })
    };
    all.enumerate().filter(|_| backlog.is_object()).map(segment).collect()
}
