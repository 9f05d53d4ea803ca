//! Generates the JSON schema and the reference tables from the types, and tests that the committed
//! ones are current. `UPDATE_DOCS=1 cargo test --lib` rewrites them.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::table::File;
use crate::model::escape::one_line;

/// Asserts that the part of a page between two `<!-- NAME -->` lines is `text`.
pub(crate) fn assert_section(page: &str, name: &str, text: &str) {
    assert_file(page, |old| {
        let mark = format!("<!-- {name} -->\n");
        let [before, _, after] = old.split(&mark).collect::<Vec<_>>()[..] else {
            panic!("{page} lacks two of {mark}");
        };
        [before, text, after].join(&mark)
    });
}

pub(crate) fn assert_file(name: &str, generate: impl FnOnce(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let old = fs::read_to_string(&path).unwrap_or_default();
    let new = generate(&old);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, new).unwrap();
    }
    assert!(old == new, "{name} is out of date; run `UPDATE_DOCS=1 cargo test --lib`");
}

fn schema() -> Value {
    let mut schema = json!(schemars::schema_for!(File));
    tidy(&mut schema);
    schema
}

/// TOML has no null, and a comment's line breaks mean nothing.
fn tidy(value: &mut Value) {
    let Some(object) = value.as_object_mut() else {
        return value.as_array_mut().into_iter().flatten().for_each(tidy);
    };
    object.retain(|_, value| !value.is_null());
    for (key, value) in object {
        match (key.as_str(), &*value) {
            ("type", Value::Array(types)) => *value = types[0].clone(),
            ("description", Value::String(text)) => *value = one_line(text).into(),
            _ => tidy(value),
        }
    }
}

#[test]
fn the_schema_is_current() {
    assert_file("docs/config.schema.json", |_| format!("{:#}\n", schema()));
}

#[test]
fn the_reference_is_current() {
    for (section, definition) in [("lsp keys", "Config"), ("server keys", "ServerConfig")] {
        let mut table = "| Key | Meaning |\n|---|---|\n".to_owned();
        for (key, property) in schema()["$defs"][definition]["properties"].as_object().unwrap() {
            let default = property.get("default").map(|value| format!(" = {value}"));
            let meaning = property["description"].as_str().unwrap();
            writeln!(table, "| `{key}{}` | {meaning} |", default.unwrap_or_default()).unwrap();
        }
        assert_section("docs/configuration.md", section, &table);
    }
}
