//! What source text shows of whether a stand-in's error is certain to fail. Most of it is about Python.

use std::sync::LazyLock;

use regex::Regex;

use super::change_set::{ChangeSet, Content};
use super::diagnostic::Diagnostic;
use super::kind::Kind;
use super::matching::line_of;
use super::position::{Position, one_based};
use super::text::{identifiers, is_word_character, mentions, places};

/// A condition with one of these picks the code that fits the platform or the versions at hand.
#[rustfmt::skip]
const GUARDS: &[&str] = &[
    "hasattr", "getattr", "sys.platform", "platform.", "os.name", "version_info", "__version__", "sys.version",
    "django.version", "version(", "type_checking", "windows", "win32", "py2", "py3", "find_spec", "sys.modules",
];
const TESTS_FOR_FAILURE: &[&str] = &["raises", "xfail", "expectedfailure"];
/// Code with one of these can make names that its text does not show.
const REFLECTION: &[&str] =
    &["setattr", "__dict__", "globals()", "vars(", "exec(", "metaclass", "sys.modules"];
/// These decorators leave a function's parameters, or a class's fields, as they are written.
#[rustfmt::skip]
const PLAIN_DECORATORS: &[&str] = &[
    "staticmethod", "classmethod", "abstractmethod", "overload", "override", "final", "cache",
    "lru_cache", "contextmanager", "asynccontextmanager", "dataclass", "total_ordering", "unique",
];

/// A name, and where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word<'a> {
    pub(crate) text: &'a str,
    pub(crate) at: Position,
}

/// An error in its file's lines.
pub(crate) struct Site<'a> {
    pub(crate) lines: &'a [&'a str],
    pub(crate) error: &'a Diagnostic,
}

impl<'a> Site<'a> {
    /// The name with which the marked text ends, apart from the alias of an import.
    pub(crate) fn last_word(&self) -> Option<Word<'a>> {
        let start = self.error.start();
        self.word_before(self.marked().split_once(" as ").map_or(self.error.end(), |(name, _)| {
            Position::new(start.line, start.column - 1 + one_based(name.chars().count()))
        }))
    }

    /// What stands before the dot that precedes `word`, if that is a name.
    pub(crate) fn receiver(&self, word: Word<'_>) -> Option<Word<'a>> {
        let dot = Position::new(word.at.line, word.at.column.checked_sub(1)?);
        self.split(word.at).0.ends_with('.').then(|| self.word_before(dot))?
    }

    /// Whether the marked text is assigned to, which makes an attribute rather than needing one.
    pub(crate) fn is_assigned(&self) -> bool {
        let rest = self.split(self.error.end()).1.trim_start();
        rest.starts_with('=') && !rest.starts_with("==")
    }

    pub(crate) fn is_called(&self) -> bool {
        self.split(self.error.end()).1.starts_with('(')
    }

    /// The marked text on its first line.
    pub(crate) fn marked(&self) -> &'a str {
        let (before, rest) = self.split(self.error.start());
        let end = (self.error.end_line == self.error.line).then(|| self.split(self.error.end()).0);
        end.and_then(|end| end.get(before.len()..)).unwrap_or(rest)
    }

    /// The last name of the module in the `from … import` that the error is in.
    pub(crate) fn imported_module(&self) -> Option<Word<'a>> {
        let lines = self.lines.get(..=line_of(self.error))?.iter().enumerate();
        let (index, line) = lines.rev().find(|(_, it)| it.trim_start().starts_with("from "))?;
        let column = one_based(line[..line.find(" import")?].chars().count());
        self.word_before(Position::new(one_based(index), column))
    }

    /// The name of what is called. An error about a missing argument marks the call or its callee,
    /// and any other marks an argument.
    pub(crate) fn callee(&self) -> Option<Word<'a>> {
        let (end, marks_the_call) =
            (self.error.end(), self.error.kind == Some(Kind::MissingArgument));
        let from = match self.split(end) {
            (before, _) if marks_the_call && before.ends_with(')') => {
                Position::new(end.line, end.column - 1)
            }
            (_, rest) if marks_the_call && rest.starts_with('(') => return self.word_before(end),
            _ => self.error.start(),
        };
        let mut depth = 0;
        for line in (1..=from.line).rev() {
            let end = Position::new(line, if line == from.line { from.column } else { u32::MAX });
            let characters: Vec<_> = self.split(end).0.chars().collect();
            for (index, character) in characters.into_iter().enumerate().rev() {
                depth += i32::from(character == ')') - i32::from(character == '(');
                if depth < 0 {
                    return self.word_before(Position::new(line, one_based(index)));
                }
            }
        }
        None
    }

    /// Whether the code expects that line to fail, or avoids it where it would.
    pub(crate) fn is_guarded(&self) -> bool {
        let line = line_of(self.error);
        let holds = |index: usize, words: &[&str]| {
            let text = self.lines.get(index).map(|it| it.to_lowercase()).unwrap_or_default();
            words.iter().any(|word| text.contains(word))
        };
        let is_a_guard = |index: usize| match first_word(self.lines[index]) {
            "try" => self.catches(index),
            "except" => holds(index, &["importerror", "modulenotfounderror", "nameerror"]),
            "if" | "elif" | "else" => {
                let siblings = self.siblings((0..=index).rev(), index);
                let mut conditions = siblings.scan(false, |is_done, it| {
                    (!std::mem::replace(is_done, first_word(self.lines[it]) == "if")).then_some(it)
                });
                conditions.any(|it| holds(it, GUARDS))
            }
            "def" | "class" => (index > 0) && holds(index - 1, TESTS_FOR_FAILURE),
            "with" if holds(index, &["suppress("]) => self.lines[index].contains(self.exception()),
            _ => holds(index, TESTS_FOR_FAILURE),
        };
        holds(line, TESTS_FOR_FAILURE)
            || holds(line, &["hasattr("])
            || enclosing(self.lines, line).any(is_a_guard)
    }

    /// Whether a test of TypeScript or JavaScript asserts that its line fails.
    pub(crate) fn is_expected_to_fail(&self) -> bool {
        let line = self.lines.get(line_of(self.error)).copied().unwrap_or_default();
        ["expectError(", ".toThrow", ".throws(", ".rejects"].iter().any(|it| line.contains(it))
    }

    /// What the error would raise. Any handler around an import is taken to be meant for it.
    fn exception(&self) -> &'static str {
        match self.error.kind {
            Some(Kind::Import | Kind::Member) => "",
            Some(Kind::Name) => "NameError",
            Some(Kind::Attribute) => "AttributeError",
            _ => "TypeError",
        }
    }

    /// Whether the `try` on this line handles what the error would raise.
    fn catches(&self, line: usize) -> bool {
        let clauses = self.siblings(line + 1..self.lines.len(), line).map(|it| self.lines[it]);
        // Around more than one line, a handler of everything would excuse any misspelling.
        let is_a_probe = self.lines.get(line + 2).is_some_and(|it| first_word(it) == "except");
        let catches_all =
            |clause: &str| clause.contains("except:") || mentions(clause, "Exception");
        let mut clauses = clauses.take_while(|it| first_word(it) == "except");
        clauses.any(|it| it.contains(self.exception()) || (is_a_probe && catches_all(it)))
    }

    /// Those of `lines` that are in the same block as `line`, and as deep.
    fn siblings(
        &self,
        lines: impl Iterator<Item = usize>,
        line: usize,
    ) -> impl Iterator<Item = usize> {
        let depth = indentation(self.lines[line]);
        let code = lines.filter_map(|it| Some((it, indentation(self.lines[it])?)));
        let block = code.take_while(move |(_, it)| Some(*it) >= depth);
        block.filter(move |(_, it)| Some(*it) == depth).map(|(line, _)| line)
    }

    fn split(&self, at: Position) -> (&'a str, &'a str) {
        let line = self.lines.get((at.line as usize).wrapping_sub(1)).copied().unwrap_or_default();
        let offset = line.char_indices().nth((at.column as usize).saturating_sub(1));
        line.split_at(offset.map_or(line.len(), |(offset, _)| offset))
    }

    fn word_before(&self, end: Position) -> Option<Word<'a>> {
        let before = self.split(end).0;
        let (rest, text) = before.split_at(before.trim_end_matches(is_word_character).len());
        let at = Position::new(end.line, one_based(rest.chars().count()));
        (!text.is_empty()).then_some(Word { text, at })
    }
}

/// `None` for a line without code, or one that only closes a bracket.
fn indentation(line: &str) -> Option<usize> {
    let code = line.trim_start();
    (!code.is_empty() && !code.starts_with(['#', ')', ']'])).then(|| line.len() - code.len())
}

fn first_word(line: &str) -> &str {
    identifiers(line).find(|word| *word != "async").unwrap_or_default()
}

/// The lines that open the blocks around a 0-based line, the innermost first.
fn enclosing(lines: &[&str], line: usize) -> impl Iterator<Item = usize> {
    let mut depth = lines.get(line).and_then(|it| indentation(it)).unwrap_or(0);
    (0..line.min(lines.len())).rev().filter(move |&index| {
        let outer = indentation(lines[index]).filter(|it| *it < depth);
        depth = outer.unwrap_or(depth);
        outer.is_some()
    })
}

pub(crate) fn is_in_a_function(lines: &[&str], line: usize) -> bool {
    enclosing_function(lines, line).is_some()
}

/// The first line of the innermost one.
pub(super) fn enclosing_function(lines: &[&str], line: usize) -> Option<usize> {
    enclosing(lines, line).find(|index| is_a_function(lines[*index]))
}

pub(super) fn is_a_function(line: &str) -> bool {
    first_word(line) == "def"
}

/// How many places in `text` may define `name`: all but those that plainly only use it.
pub(crate) fn definitions(text: &str, name: &str) -> usize {
    let is_a_definition = |&at: &usize| {
        let (before, after) = (&text[..at], text[at + name.len()..].trim_start_matches(' '));
        let line = after.lines().next().unwrap_or_default();
        let is_assigned = after.starts_with(['=', ':']) && !after.starts_with("==");
        let is_unpacked = after.starts_with(',') && line.contains(" = ");
        let start = before.rsplit('\n').next().unwrap_or_default();
        if before.ends_with('.') {
            // After `if` and its like, a colon opens a block.
            let is_annotated =
                start.trim_start().chars().all(|it| is_word_character(it) || it == '.');
            return is_unpacked || (is_assigned && (is_annotated || after.starts_with('=')));
        }
        let keyword = identifiers(start).last().filter(|_| start.ends_with(' '));
        is_assigned
            || is_unpacked
            || before.ends_with(['"', '\''])
            || after.starts_with(['"', '\'', ';', '[', '?'])
            || matches!(keyword, Some("def" | "class" | "as" | "import" | "function"))
    };
    places(text, name).filter(is_a_definition).count()
}

/// Whether a file has more places that may define `name` after the changes than before.
pub(crate) fn adds_a_definition(changes: &ChangeSet, name: &str) -> bool {
    let count = |content: &Content| content.text().map_or(0, |text| definitions(text, name));
    changes.values().any(|change| count(&change.after) > count(&change.before))
}

/// Whether a module can have global names that its text does not show.
pub(crate) fn makes_globals(text: &str) -> bool {
    // With a second argument, `exec` has a namespace of its own.
    let executes = |line: &str| {
        mentions(line, "exec") && line.split_once("exec(").is_some_and(|it| !it.1.contains(','))
    };
    ["globals()", "sys.modules[__name__]", "(builtins", "builtins.__dict__"]
        .iter()
        .any(|it| text.contains(it))
        || text.lines().any(executes)
}

/// Whether a module runs other files, and may give them a global of this name.
pub(crate) fn hands_out(text: &str, name: &str) -> bool {
    let runs_others = ["exec(", "exec_module(", "execfile(", "run_path(", "builtins"];
    let forms =
        [format!("'{name}'"), format!("\"{name}\""), format!(".{name} = "), format!("{name}=")];
    runs_others.iter().any(|it| text.contains(it)) && forms.iter().any(|it| text.contains(it))
}

/// Whether `wrong` is a slip or two away from `right`.
pub(crate) fn is_a_near_miss(wrong: &str, right: &str) -> bool {
    (1..=1 + usize::from(wrong.len() > 5)).contains(&strsim::osa_distance(wrong, right))
}

/// A test can replace anything with a mock, which has these attributes.
pub(crate) fn is_of_a_mock(name: &str) -> bool {
    ["assert_", "call_", "await_", "mock_", "_mock_"].iter().any(|start| name.starts_with(start))
        || name.ends_with("_mock")
        || ["called", "return_value", "side_effect", "method_calls"].contains(&name)
}

pub(crate) fn uses_reflection(text: &str) -> bool {
    REFLECTION.iter().any(|word| text.contains(word))
}

/// Whether what is declared on a 0-based line has no decorator that could change it.
pub(crate) fn is_plain(lines: &[&str], line: usize) -> bool {
    let depth = lines.get(line).and_then(|it| indentation(it));
    let above = lines.iter().take(line).rev().take_while(|it| !it.trim().is_empty());
    let level = above.filter(|it| indentation(it).is_some_and(|it| Some(it) <= depth));
    level.map_while(|it| it.trim_start().strip_prefix('@')).all(|decorator| {
        let name = identifiers(decorator.split('(').next().unwrap_or_default()).last();
        name.is_some_and(|name| PLAIN_DECORATORS.contains(&name))
    })
}

/// The last name of each base of the class on a 0-based line. `None` if no class is declared there.
pub(crate) fn bases<'a>(lines: &[&'a str], line: usize) -> Option<Vec<Word<'a>>> {
    lines.get(line).filter(|it| first_word(it) == "class")?;
    let (mut bases, mut brackets) = (Vec::new(), Vec::new());
    for (index, text) in lines.iter().enumerate().skip(line) {
        let mut start = None;
        for (column, (offset, character)) in
            text.char_indices().chain([(text.len(), ' ')]).enumerate()
        {
            if is_word_character(character) {
                start = start.or(Some((column, offset)));
                continue;
            }
            if let Some((column, start)) = start.take()
                && brackets == ['(']
                && !matches!(character, '.' | '=')
            {
                let at = Position::new(one_based(index), one_based(column));
                bases.push(Word { text: &text[start..offset], at });
            }
            match character {
                '(' | '[' => brackets.push(character),
                ')' | ']' => _ = brackets.pop(),
                ':' if brackets.is_empty() => return Some(bases),
                '#' => break,
                _ => {}
            }
        }
    }
    Some(bases)
}

/// The first name of each module that a Python text imports by its absolute name.
pub(crate) fn imported_packages<'a>(lines: &[&'a str]) -> Vec<Word<'a>> {
    let package = |(index, line): (usize, &&'a str)| {
        let code = line.trim_start();
        let rest = code.strip_prefix("import ").or(code.strip_prefix("from "))?;
        let text = rest.split(|it| !is_word_character(it)).next().filter(|it| !it.is_empty())?;
        Some(Word { text, at: Position::new(one_based(index), one_based(line.len() - rest.len())) })
    };
    lines.iter().enumerate().filter_map(package).collect()
}

/// The class of the value that lacks an attribute, from the message of ty or pyright.
pub(crate) fn class_in(message: &str) -> Option<&str> {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:type `|Class `|class ")(?:type\[|<class ')?(\w+)[^|]*?[`"]"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    Some(CLASS.captures(message.lines().next()?)?.get(1)?.as_str())
}

/// The name of the class around a 0-based line.
pub(crate) fn enclosing_class<'a>(lines: &[&'a str], line: usize) -> Option<&'a str> {
    let class = enclosing(lines, line).find(|&index| first_word(lines[index]) == "class")?;
    identifiers(lines[class]).nth(1)
}

/// Whether some class in `text` has `name` as one of several bases.
pub(crate) fn mixes_in(lines: &[&str], name: &str) -> bool {
    let mut classes = (0..lines.len()).filter_map(|line| bases(lines, line));
    classes.any(|bases| bases.len() > 1 && bases.iter().any(|base| base.text == name))
}

/// Frameworks make names out of other names, as in `owner_id` or `get_colour_display`. So such a name
/// is certainly wrong only if one of its parts is no part of any other.
pub(crate) struct Parts<'a> {
    name: &'a str,
    unseen: Vec<String>,
}

impl<'a> Parts<'a> {
    pub(crate) fn of(name: &'a str) -> Self {
        let parts = name.split('_').filter(|part| part.contains(char::is_alphabetic));
        Self { name, unseen: parts.map(str::to_lowercase).collect() }
    }

    /// Reads a text of the project, where the name itself does not count.
    pub(crate) fn read_around_the_name(&mut self, text: &str) {
        if mentions(text, self.name) {
            let others = identifiers(text).filter(|word| *word != self.name);
            return self.read(&others.collect::<Vec<_>>().join(" "));
        }
        self.read(text);
    }

    pub(crate) fn read(&mut self, text: &str) {
        let text = text.to_lowercase().replace('_', " ");
        self.unseen.retain(|part| !mentions(&text, part));
    }

    pub(crate) fn are_all_known(&self) -> bool {
        self.unseen.is_empty()
    }
}

#[cfg(test)]
mod tests;
