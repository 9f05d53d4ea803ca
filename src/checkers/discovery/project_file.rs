//! Reads the JSON and TOML files that configure a project.

use std::path::Path;

use serde_json::Value;

use crate::disk;

/// Null for a file of another format.
pub(crate) fn parse(path: &Path, text: &str) -> Result<Value, String> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => toml::from_str(text).map_err(|error| error.message().to_owned()),
        Some("json" | "jsonc") => {
            jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default())
                .map_err(|error| error.to_string())
        }
        _ => Ok(Value::Null),
    }
}

/// Null for a file that is missing or does not parse.
pub(crate) fn read(path: &Path) -> Value {
    disk::read_text(path).ok().and_then(|text| parse(path, &text).ok()).unwrap_or_default()
}

/// Why a project file at `root` does not parse. A server would silently use its defaults instead.
pub(crate) fn first_parse_error(
    root: &Path,
    is_project_file: impl Fn(&Path) -> bool,
) -> Option<String> {
    let files = std::fs::read_dir(root).ok()?.flatten().map(|entry| entry.path());
    files
        .filter(|path| path.file_name().is_some_and(|name| is_project_file(name.as_ref())))
        .find_map(|path| {
            let fault = parse(&path, &disk::read_text(&path).ok()?).err()?;
            Some(format!("{} does not parse: {fault}", path.file_name()?.display()))
        })
}
