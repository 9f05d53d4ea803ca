//! Adds a table to a TOML file or removes one, and leaves every other byte as it is.
//!
//! `toml_edit` renders the new table and locates the old one, but does not print the user's file:
//! it would turn CRLF into LF and regroup dotted keys.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;
use toml_edit::{Document, DocumentMut, Item, Table};

pub(super) fn value(text: &str) -> Result<Value> {
    toml::from_str(text).map_err(|error| invalid(error.message()))
}

/// `text` with `table` at its end, as `[key.name]`.
pub(super) fn append(text: &str, key: &str, name: &str, table: Table) -> Result<String> {
    let mut parent = Table::from_iter([(name, Item::Table(table))]);
    parent.set_implicit(true);
    let addition = DocumentMut::from(Table::from_iter([(key, Item::Table(parent))]));
    let gap = match text.chars().next_back() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let new = text.to_owned() + &format!("{gap}{addition}").replace('\n', line_end);
    ensure!(
        Document::parse(&new).is_ok_and(|document| document[key].is_table()),
        "its `{key}` cannot take another table; add ours by hand"
    );
    Ok(new)
}

/// `text` without `key.name`, however that is spelt. Comments on lines of their own stay. `None` if
/// nothing else is left.
pub(super) fn unset(text: &str, key: &str, name: &str) -> Result<Option<String>> {
    let document = Document::parse(text).map_err(|error| invalid(error.message()))?;
    let Some((parent, entry)) = document.get(key).and_then(|it| Some((it, it.get(name)?))) else {
        return Ok(Some(text.to_owned()));
    };
    // Only in an inline table can the entry share its lines with something else.
    ensure!(parent.is_table(), "its `{key}` is an inline table; remove `{name}` from it by hand");
    let removed = lines_of(entry, text);
    let is_kept = |(at, _): &(usize, char)| !removed.iter().any(|lines| lines.contains(at));
    let rest: String = text.char_indices().filter(is_kept).map(|(_, kept)| kept).collect();
    Ok(Some(rest).filter(|rest| !rest.trim().is_empty()))
}

/// The byte ranges of the lines that define `item`.
fn lines_of(item: &Item, text: &str) -> Vec<Range<usize>> {
    match item {
        Item::None => Vec::new(),
        Item::Value(value) => Vec::from_iter(value.span().map(|span| whole_lines(span, text))),
        Item::Table(table) => lines_of_table(table, text),
        Item::ArrayOfTables(all) => all.iter().flat_map(|it| lines_of_table(it, text)).collect(),
    }
}

fn lines_of_table(table: &Table, text: &str) -> Vec<Range<usize>> {
    let header = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()).map(|span| {
        let line = whole_lines(span.start..span.start, text);
        // The blank line above a header goes with it, since `append` adds one.
        let above = text[..line.start].split_inclusive('\n').next_back();
        line.start - above.filter(|above| above.trim().is_empty()).map_or(0, str::len)..line.end
    });
    header.into_iter().chain(table.iter().flat_map(|(_, item)| lines_of(item, text))).collect()
}

fn whole_lines(span: Range<usize>, text: &str) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    start..text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1)
}

fn invalid(why: &str) -> anyhow::Error {
    anyhow!("it is not valid TOML ({why}); mend it, and run this again")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_removed_however_it_is_spelt_and_nothing_else_is() {
        for (text, rest) in [
            ("x = 1\r\n\r\n[a.b]\r\nk = 1\r\n[c]\ny = 2", "x = 1\r\n[c]\ny = 2"),
            ("[ a . \"b\" ] # Ours.\n# Mine.\nk = 1\n[a.bc]\n", "# Mine.\n[a.bc]\n"),
            ("[a.b]\nk = [\n  [1],\n]\n[c]\n\n[a.b.env]\nA = 'b'\n[[a.b.list]]\nk = 1", "[c]\n"),
            ("s = '''\n[a.b]\nk = 1\n'''\n[a.b]\nk = 1\n", "s = '''\n[a.b]\nk = 1\n'''\n"),
            ("[a]\nb.k = 1\nc.k = 2\nb.l = 3\nd = 4\nc.l = 5\n", "[a]\nc.k = 2\nd = 4\nc.l = 5\n"),
            ("[a]\nb = { k = 1 }\nc = 2\n", "[a]\nc = 2\n"),
            ("[a.c]\n", "[a.c]\n"),
        ] {
            assert_eq!(unset(text, "a", "b").unwrap().as_deref(), Some(rest), "{text}");
        }
        assert_eq!(unset("[a.b]\nk = 1\n", "a", "b").unwrap(), None);
        assert!(unset("a = { b = { k = 1 }, c = 2 }", "a", "b").is_err());
    }

    #[test]
    fn a_table_is_appended_with_the_files_line_ends() {
        let append = |text| append(text, "a", "b", Table::from_iter([("k", toml_edit::value(1))]));
        for (text, added) in [
            ("", "[a.b]\nk = 1\n"),
            ("# Mine.\n", "\n[a.b]\nk = 1\n"),
            ("[a.c]\r\nk = 2", "\r\n\r\n[a.b]\r\nk = 1\r\n"),
        ] {
            assert_eq!(append(text).unwrap(), format!("{text}{added}"));
        }
        for closed in ["a = { c = 1 }", "a = 1", "[[a]]"] {
            assert!(append(closed).is_err(), "{closed}");
        }
    }
}
