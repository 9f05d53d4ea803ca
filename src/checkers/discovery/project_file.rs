//! Reads the JSON, TOML, YAML and INI files that configure a project.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::php_settings;
use crate::disk::{self, Memo};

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

/// Null for a file that is missing or does not parse. Unlike [`parse`], it also reads YAML and INI,
/// of which each tool accepts another dialect, and the settings of PHP's analyzers.
pub(crate) fn read(path: &Path) -> Arc<Value> {
    static KNOWN: Memo<Arc<Value>> = Memo::new();
    let read = || {
        let text = disk::read_text(path).ok()?;
        let name = path.file_name()?.to_str()?.trim_end_matches(".dist");
        match name.rsplit('.').next() {
            Some("neon") => php_settings::of_phpstan(&text),
            _ if name == "psalm.xml" => php_settings::of_psalm(&text),
            Some("yaml" | "yml") => serde_saphyr::from_str(&text).ok(),
            Some("ini" | "cfg") => {
                let mut parser = configparser::ini::Ini::new();
                parser.set_multiline(true);
                parser.set_inline_comment_symbols(Some(&[]));
                serde_json::to_value(parser.read(text.into()).ok()?).ok()
            }
            _ => parse(path, &text).ok(),
        }
    };
    KNOWN.get(path, &[path], || Arc::new(read().unwrap_or_default()))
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
