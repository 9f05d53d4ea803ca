//! A Jupyter notebook's code cells as one Python script, and the way between their positions.

use std::path::Path;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::details::Cell;
use super::position::{Encoding, LineIndex, Position, one_based};

/// The cell magics whose body is still Python.
const AROUND_PYTHON: [&str; 4] = ["%%time", "%%capture", "%%prun", "%%debug"];

#[rustfmt::skip]
const AUTOMAGICS: [&str; 18] = [
    "pip", "conda", "mamba", "uv", "cd", "ls", "pwd", "cat", "mkdir", "cp", "mv", "rm", "env", "run", "matplotlib", "load_ext",
    "time", "timeit",
];
/// The script's first line, with the names that the kernel gives every cell.
const PRELUDE: &str = "display = get_ipython = In = Out = _ = eval('')\n";

pub(crate) fn is_one(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "ipynb")
}

#[derive(Default)]
pub(crate) struct Script {
    pub(crate) text: String,
    /// Those after the prelude.
    lines: Vec<Line>,
}

struct Line {
    cell: Cell,
    /// For each character, and then for the line's end, its offset in the notebook.
    offsets: Vec<usize>,
}

impl Script {
    /// `None` if the text is no notebook. One for another kernel has no lines.
    pub(crate) fn of(notebook: &str) -> Option<Self> {
        let parsed =
            parse_to_ast(notebook, &CollectOptions::default(), &ParseOptions::default()).ok()?;
        let top = parsed.value.as_ref()?.as_object()?;
        let mut script = Self { text: PRELUDE.to_owned(), lines: Vec::new() };
        let cells = top.get_array("cells")?.elements.iter().filter_map(Value::as_object);
        for (index, cell) in cells.enumerate().filter(|_| is_of_python(top)) {
            if cell.get_string("cell_type").is_some_and(|it| it.value == "code") {
                script.add(one_based(index), &characters(cell, notebook));
            }
        }
        Some(script)
    }

    fn add(&mut self, number: u32, characters: &[(char, usize)]) {
        let source: String = characters.iter().map(|it| it.0).collect();
        if source.starts_with("%%") && !AROUND_PYTHON.iter().any(|it| source.starts_with(it)) {
            return;
        }
        if is_an_automagic(&source) {
            return;
        }
        let (mut depth, mut is_continued_magic) = (0, false);
        for (index, line) in characters.split_inclusive(|it| it.0 == '\n').enumerate() {
            let written: String =
                line.iter().map(|it| it.0).filter(|it| !"\r\n".contains(*it)).collect();
            let python = as_python(&written).filter(|_| depth <= 0);
            let code = if is_continued_magic { "" } else { python.as_deref().unwrap_or(&written) };
            is_continued_magic =
                (is_continued_magic || python.is_some()) && written.ends_with('\\');
            depth +=
                super::impact::imports::bracket_balance(code.split('#').next().unwrap_or_default());
            self.text.extend([code, "\n"]);
            let end = line.last().map(|(it, at)| at + if *it == '\n' { 0 } else { it.len_utf8() });
            let offsets = line.iter().map(|it| it.1).chain(end).collect();
            self.lines.push(Line { cell: Cell { number, line: one_based(index) }, offsets });
        }
    }

    /// Where a position of the script is in the notebook's file, and in which cell.
    pub(crate) fn locate(&self, at: Position, notebook: &str) -> Option<(Position, Cell)> {
        let line = self.lines.get((at.line as usize).checked_sub(2)?);
        let offset = line.and_then(|it| it.offsets.get(at.column as usize - 1));
        let line = line.or(self.lines.last())?;
        let offset = offset.or(line.offsets.last())?;
        Some((LineIndex::new(notebook, Encoding::Utf32).position(*offset), line.cell))
    }

    /// The same for a position within a cell.
    pub(crate) fn locate_in_cell(
        &self,
        number: u32,
        at: Position,
        notebook: &str,
    ) -> Option<(Position, Cell)> {
        let index = self.lines.iter().position(|it| it.cell == Cell { number, line: at.line })?;
        self.locate(Position::new(one_based(index + 1), at.column), notebook)
    }

    /// Where a position of the notebook's file is in the script.
    pub(crate) fn find(&self, at: Position, notebook: &str) -> Option<Position> {
        let offset = LineIndex::new(notebook, Encoding::Utf32).byte(at)?;
        self.lines.iter().enumerate().rev().find_map(|(line, it)| {
            let column = it.offsets.iter().position(|it| *it == offset)?;
            Some(Position::new(one_based(line + 1), one_based(column)))
        })
    }
}

fn is_of_python(top: &Object<'_>) -> bool {
    let named = |table, key| top.get_object("metadata")?.get_object(table)?.get_string(key);
    let language = named("kernelspec", "language").or(named("language_info", "name"));
    language.is_none_or(|it| it.value.eq_ignore_ascii_case("python"))
}

/// A cell's source is one string or a list of them. Each character comes with the offset at which it is written.
fn characters(cell: &Object<'_>, notebook: &str) -> Vec<(char, usize)> {
    let parts = match cell.get("source").map(|it| &it.value) {
        Some(Value::Array(list)) => &list.elements[..],
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    let mut all = Vec::new();
    for part in parts.iter().filter_map(Value::as_string_lit) {
        let mut at = part.range.start + 1;
        for character in part.value.chars() {
            all.push((character, at));
            at += match notebook.as_bytes().get(at..at + 2) {
                Some(b"\\u") => 6 * character.len_utf16(),
                Some([b'\\', _]) => 2,
                _ => character.len_utf8(),
            };
        }
    }
    all
}

/// In a cell of one line, a magic needs no `%`.
fn is_an_automagic(source: &str) -> bool {
    let (first, rest) = source.trim().split_once(' ').unwrap_or((source.trim(), ""));
    AUTOMAGICS.contains(&first)
        && !rest.contains('\n')
        && !rest.trim_start().starts_with(['=', '('])
}

/// What stands for a line that is IPython's own: a magic, a shell command or a request for help.
fn as_python(line: &str) -> Option<String> {
    let (code, is_own) =
        (line.trim(), |it: &str| it.starts_with(['%', '!', '?']) && !it.starts_with("!="));
    let is_a_name = |it: &str| it.chars().all(|it| it.is_alphanumeric() || "_., ".contains(it));
    let timed = ["%time ", "%timeit "].iter().find_map(|it| code.strip_prefix(it));
    let indentation = &line[..line.len() - line.trim_start().len()];
    match timed.unwrap_or(code).split_once('=') {
        Some((names, value))
            if is_a_name(names) && (timed.is_some() || is_own(value.trim_start())) =>
        {
            Some(format!("{indentation}{}= eval('')", names.trim_start()))
        }
        _ if is_own(code)
            || (code.ends_with('?')
                && is_a_name(code.trim_end_matches('?'))
                && !code.contains(' ')) =>
        {
            Some(format!("{indentation}pass"))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn notebook(sources: &[serde_json::Value]) -> String {
        let cells = sources.iter().map(|it| json!({"cell_type": "code", "source": it}));
        let title = json!({"cell_type": "markdown", "source": "# A"});
        let cells: Vec<_> = std::iter::once(title).chain(cells).collect();
        format!("{:#}", json!({"cells": cells}))
    }

    #[test]
    fn what_is_ipythons_own_becomes_python() {
        for (cell, expected) in [
            ("if a:\n  !ls \\\n  -l\nb", "if a:\n  pass\n\nb\n"),
            ("a = !ls\n%time b = f()\nlen?", "a = eval('')\nb = eval('')\npass\n"),
            ("(a\n % b\n != c)", "(a\n % b\n != c)\n"),
            ("%%time\na = 1", "pass\na = 1\n"),
            ("%%bash\nls -l", ""),
            ("pip install numpy\n", ""),
            ("ls = 1", "ls = 1\n"),
        ] {
            assert_eq!(
                Script::of(&notebook(&[json!(cell)])).unwrap().text,
                [PRELUDE, expected].concat()
            );
        }
        let of_r = json!({"cells": [{"cell_type": "code", "source": "a"}], "metadata": {"kernelspec": {"language": "R"}}});
        assert_eq!(Script::of(&of_r.to_string()).unwrap().text, PRELUDE);
        assert!(Script::of("{").is_none());
    }

    #[test]
    fn a_position_is_found_in_both_directions_however_the_source_is_written() {
        for source in [json!(["a = 1\n", "\"é😀\" + wanted"]), json!("a = 1\n\"é😀\" + wanted")]
        {
            let plain = notebook(&[json!("b"), source]);
            for text in [plain.replace("é😀", "\\u00e9\\ud83d\\ude00"), plain] {
                let (script, at) = (Script::of(&text).unwrap(), Position::new(4, 8));
                let (place, cell) = script.locate(at, &text).unwrap();
                let offset = LineIndex::new(&text, Encoding::Utf32).byte(place).unwrap();
                assert!(text[offset..].starts_with("wanted"));
                assert_eq!((cell.number, cell.line, script.find(place, &text)), (3, 2, Some(at)));
            }
        }
    }
}
