//! Reads diagnostics leniently and one at a time: a bad field costs only itself.

use std::path::Path;

use serde_json::Value;

use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::escape::shorten;
use crate::model::position::{Encoding, LineIndex, Position, one_based};

/// Results are kept, saved and sent on, so their size is bounded at the door.
const MAX_TEXT_CHARACTERS: usize = 4000;

/// A whole number, also when written as `1.0` or `"1"`.
pub(crate) fn integer(value: &Value) -> Option<i64> {
    #[expect(clippy::cast_possible_truncation, reason = "saturating is what we want")]
    let rounded = || value.as_f64().map(|number| number as i64);
    value.as_i64().or_else(rounded).or_else(|| value.as_str()?.parse().ok())
}

/// The items of an array. Anything else has none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// Turns a server's positions in one file into ours.
pub(crate) struct Positions<'a>(Option<LineIndex<'a>>);

impl<'a> Positions<'a> {
    /// Without the text, columns are taken as they come.
    pub(crate) fn new(text: Option<&'a str>, encoding: Encoding) -> Self {
        Self(text.map(|text| LineIndex::new(text, encoding)))
    }

    pub(crate) fn read(&self, position: &Value) -> Position {
        let field =
            |name| integer(&position[name]).and_then(|n| usize::try_from(n).ok()).unwrap_or(0);
        let (line, units) = (field("line"), field("character"));
        let unconverted = || Position::new(one_based(line), one_based(units));
        self.0.as_ref().map_or_else(unconverted, |index| index.decode(line, units))
    }
}

pub(crate) fn diagnostics(
    path: &Path,
    list: &[Value],
    positions: &Positions<'_>,
) -> Vec<Diagnostic> {
    let objects = list.iter().filter(|item| item.is_object());
    objects.map(|item| diagnostic(path, item, positions)).collect()
}

fn diagnostic(path: &Path, item: &Value, positions: &Positions<'_>) -> Diagnostic {
    let severity = match integer(&item["severity"]) {
        Some(2) => Severity::Warning,
        Some(3) => Severity::Information,
        Some(4) => Severity::Hint,
        _ => Severity::Error,
    };
    // Dropping an error for want of words would make the file look clean.
    let message = scalar(&item["message"]).unwrap_or_else(|| "(no message)".to_owned());
    let range = &item["range"];
    Diagnostic {
        source: scalar(&item["source"]),
        code: scalar(&item["code"]),
        ..Diagnostic::new(path, positions.read(&range["start"]), severity, message)
            .ending_at(positions.read(&range["end"]))
    }
}

/// A string, a number or a `{value}` wrapper, as text.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(shorten(text, MAX_TEXT_CHARACTERS)),
        Value::Number(number) => Some(number.to_string()),
        Value::Object(wrapper) => scalar(wrapper.get("value")?),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sloppy_fields_cost_only_themselves() {
        let range = |from: Value, to: Value| json!({"start": {"line": 1.0, "character": from}, "end": {"line": 1, "character": to}});
        let list = json!([
            {"range": range(json!(-1), json!(9_007_199_254_740_991_u64)), "message": "a", "severity": 0},
            "junk",
            {"range": range(json!(2), json!(0)), "message": {"kind": "markdown", "value": "b"},
             "severity": 2, "code": 4_294_967_295_u32, "codeDescription": {}, "tags": [9]},
            {"severity": null},
        ]);
        let positions = Positions::new(Some("x\n😀yz"), Encoding::Utf16);
        let read = diagnostics(Path::new("/a"), items(&list), &positions);
        let summary: Vec<_> = read
            .iter()
            .map(|d| (d.line, d.column, d.end_column, d.severity, d.message.as_str()))
            .collect();
        assert_eq!(
            summary,
            [
                (2, 1, 4, Severity::Error, "a"),
                (2, 2, 2, Severity::Warning, "b"),
                (1, 1, 1, Severity::Error, "(no message)"),
            ]
        );
        assert_eq!(read[1].code.as_deref(), Some("4294967295"));
    }
}
