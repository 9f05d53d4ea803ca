//! Reads diagnostics leniently and one at a time: a bad field costs only itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::abridge::abridge;
use crate::model::details::{
    Details, MAX_ITEMS, MAX_TEXT_CHARACTERS, RelatedPlace, SharedDetails, Suggestion, TextEdit,
};
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::escape::shorten;
use crate::model::position::{Encoding, LineIndex, Position, one_based};
use crate::model::text::Text;
use crate::model::uri;

/// How many files are read for the related places of one list. Places in further files are dropped.
const MAX_RELATED_FILES: usize = 200;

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

/// One diagnostic for each object in `list`, whose positions are in `text`. For the file of a
/// related place, `read` gives the name by which we know it, and its text.
pub(crate) fn diagnostics(
    (path, text): (&Path, Option<&str>),
    list: &[Value],
    encoding: Encoding,
    read: impl Fn(&Path) -> (PathBuf, Option<Text>),
) -> Vec<Diagnostic> {
    let mut files = HashMap::new();
    for (uri, _) in list.iter().flat_map(related_information) {
        if files.len() < MAX_RELATED_FILES {
            files.entry(uri).or_insert_with(|| uri::to_path(uri).map(|path| read(&path)));
        }
    }
    let indexed = files.iter().filter_map(|(uri, file)| {
        let (path, text) = file.as_ref()?;
        Some((*uri, (path, Positions::new(text.as_deref(), encoding))))
    });
    let indexed: HashMap<_, _> = indexed.collect();
    let place = |(uri, related): (&str, &Value)| {
        let (path, positions) = indexed.get(uri)?;
        let at = positions.read(&related["location"]["range"]["start"]);
        Some(RelatedPlace::new(
            (*path).clone(),
            at,
            related["message"].as_str().unwrap_or_default(),
        ))
    };
    let positions = Positions::new(text, encoding);
    let with_details = |item: &Value| {
        let details = SharedDetails::bounded(Details {
            related: related_information(item).filter_map(place).collect(),
            // An extension of the protocol, with which fixes need no request.
            suggestions: suggestions(&item["codeActions"], |uri, edits| {
                (uri::to_path(uri)? == path).then(|| text_edits(path, edits, &positions))
            }),
            data: item.get("data").filter(|data| !data.is_null()).cloned(),
            ..Details::default()
        });
        Diagnostic { details, ..diagnostic(path, item, &positions) }
    };
    list.iter().filter(|item| item.is_object()).map(with_details).collect()
}

/// The code actions that only edit texts. `read` decodes the edits of one URI, or rejects their action.
pub(crate) fn suggestions(
    actions: &Value,
    read: impl Fn(&str, &[Value]) -> Option<Vec<TextEdit>>,
) -> Vec<Suggestion> {
    let suggestion = |action: &Value| {
        let edits = workspace_edit(&action["edit"], &read).filter(|it| !it.is_empty())?;
        let title = shorten(action["title"].as_str()?, MAX_TEXT_CHARACTERS);
        action["disabled"].is_null().then_some(Suggestion { title, edits, is_safe: false })
    };
    items(actions).iter().take(MAX_ITEMS).filter_map(suggestion).collect()
}

/// `None` if it also creates, moves or deletes a file.
pub(crate) fn workspace_edit(
    edit: &Value,
    read: impl Fn(&str, &[Value]) -> Option<Vec<TextEdit>>,
) -> Option<Vec<TextEdit>> {
    let by_file: Option<Vec<_>> = if let Some(changes) = edit["documentChanges"].as_array() {
        let of_one = |it: &Value| read(it["textDocument"]["uri"].as_str()?, items(&it["edits"]));
        changes.iter().map(of_one).collect()
    } else {
        let changes = edit["changes"].as_object().into_iter().flatten();
        changes.map(|(uri, edits)| read(uri, items(edits))).collect()
    };
    Some(by_file?.concat())
}

pub(crate) fn text_edits(path: &Path, list: &[Value], positions: &Positions<'_>) -> Vec<TextEdit> {
    let edit = |it: &Value| {
        let [start, end] = ["start", "end"].map(|key| positions.read(&it["range"][key]));
        TextEdit::new(path, start, end, it["newText"].as_str().unwrap_or_default())
    };
    list.iter().map(edit).collect()
}

/// The entries of a diagnostic's `relatedInformation`, each with its URI.
fn related_information(item: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = items(&item["relatedInformation"]).iter().take(MAX_ITEMS);
    entries.filter_map(|related| Some((related["location"]["uri"].as_str()?, related)))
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
        Value::String(text) if !text.is_empty() => {
            Some(shorten(&abridge(text, MAX_TEXT_CHARACTERS), MAX_TEXT_CHARACTERS))
        }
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
        let file = (Path::new("/a"), Some("x\n😀yz"));
        let read = diagnostics(file, items(&list), Encoding::Utf16, |path| (path.into(), None));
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

    #[test]
    fn related_places_are_converted_with_their_own_files_text_which_is_read_once() {
        let other = std::env::temp_dir().join("other");
        let range = json!({"start": {"line": 0, "character": 4}});
        let related =
            |uri: &str| json!({"location": {"uri": uri, "range": range}, "message": "here"});
        let related = [related("untitled:1"), json!(7), related(&uri::from_path(&other))];
        let item = json!({"range": range, "relatedInformation": related, "data": {"id": 1}});
        let reads = std::cell::Cell::new(0);
        let read = |path: &Path| {
            reads.set(reads.get() + 1);
            (path.to_owned(), Some("😀😀x".into()))
        };
        let found =
            diagnostics((Path::new("/a"), Some("plain")), &vec![item; 3], Encoding::Utf16, read);
        assert_eq!(found[2].related(), [RelatedPlace::new(other, Position::new(1, 3), "here")]);
        assert_eq!(
            (found[2].column, found[2].data(), reads.get()),
            (5, Some(&json!({"id": 1})), 1)
        );
    }
}
