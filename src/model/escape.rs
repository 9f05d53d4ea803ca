//! Keeps text from servers and file names as text, wherever it is shown.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// One line with single spaces, free of terminal escapes.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_control(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// With its lines and their spacing, but free of terminal escapes.
pub(crate) fn many_lines(text: &str) -> String {
    text.chars().filter(|&c| matches!(c, '\n' | '\t') || !is_control(c)).collect()
}

pub(crate) fn without_colours(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[\d;]*[mK]").expect("the pattern is valid"));
    COLOUR.replace_all(text, "")
}

/// [`one_line`], in which no tag can be closed and none of ours opened. `Vec<T>` stays as it is.
pub(crate) fn message(text: &str) -> String {
    let line = one_line(text);
    let mut parts = line.split('<');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let name = part.trim_start();
        // Lowercase only: `Vec<Diagnostics>` is a type, and opens nothing.
        let is_markup = name.starts_with('/') || name.starts_with("diagnostics");
        safe.push_str(if is_markup { "&lt;" } else { "<" });
        safe.push_str(part);
    }
    safe
}

/// A path as the model and the user know it.
pub(crate) fn relative_name(path: &Path, root: &Path) -> String {
    visible_path(path.strip_prefix(root).unwrap_or(path))
}

/// A path with its control characters spelled out.
pub(crate) fn visible_path(path: &Path) -> String {
    let mut visible = String::new();
    for c in path.to_string_lossy().chars() {
        match c {
            '\\' if cfg!(windows) => visible.push('/'),
            c if is_control(c) => visible.extend(c.escape_default()),
            c => visible.push(c),
        }
    }
    visible
}

/// A path that cannot leave a quoted attribute.
pub(crate) fn path(path: &Path) -> String {
    visible_path(path).replace('"', "&quot;").replace('<', "&lt;").replace('>', "&gt;")
}

/// At most `limit` characters, the last an ellipsis if any were cut.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Control characters, line separators and the marks that reorder what a terminal shows.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
