//! The import statements of Python, TypeScript and JavaScript, read loosely.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;

use crate::model::text::{identifiers, is_word_character, mentions, places};

const MAX_STATEMENT_LINES: usize = 300;

pub(super) fn starts_statement(code: &str) -> bool {
    const OPENINGS: [&str; 6] =
        ["import ", "import{", "from ", "export {", "export *", "export type {"];
    OPENINGS.iter().any(|opening| code.starts_with(opening))
        || is_a_using_directive(code)
        || code.contains("require(")
        || code.contains("import(")
}

/// C#'s, as against its statement with the same word.
pub(crate) fn is_a_using_directive(code: &str) -> bool {
    code.starts_with("using ") && code.ends_with(';') && !code.contains(['=', '('])
}

/// A file as others name it in their imports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Module {
    names: Vec<String>,
    /// Whether it stands for its folder, and so can be imported as `.` or `..`.
    is_index: bool,
}

impl Module {
    pub(crate) fn at(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.trim_end_matches(".d");
        let is_index = matches!(stem, "index" | "__init__" | "init");
        let folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
        // A package is imported by its own name, not by that of its source folder.
        let depth = if !is_index {
            0
        } else if path.parent().is_some_and(|p| p.ends_with("src") || p.ends_with("lib")) {
            2
        } else {
            1
        };
        Self {
            names: std::iter::once(stem).chain(folders.take(depth)).map(str::to_owned).collect(),
            is_index,
        }
    }

    pub(crate) fn into_names(self) -> Vec<String> {
        self.names
    }

    pub(crate) fn is_named_in(&self, text: &str) -> bool {
        const DOTS: [&str; 6] = [". import", ".'", ".\"", "./'", "./\"", ".`"];
        self.names.iter().any(|name| mentions(text, name))
            || (self.is_index && DOTS.iter().any(|dots| text.contains(dots)))
    }
}

/// One file's import statements.
pub(crate) struct Imports<'a> {
    text: &'a str,
    statements: Vec<String>,
}

impl<'a> Imports<'a> {
    pub(crate) fn of(text: &'a str) -> Self {
        let mut statements = Vec::new();
        let mut lines = text.lines().map(str::trim);
        while let Some(first) = lines.find(|line| starts_statement(line)) {
            let mut statement = first.to_owned();
            let mut depth = bracket_balance(first);
            for _ in 0..MAX_STATEMENT_LINES {
                let is_open = depth > 0 || statement.ends_with('\\');
                let Some(next) = is_open.then(|| lines.next()).flatten() else { break };
                depth += bracket_balance(next);
                statement.extend([" ", next]);
            }
            statements.push(statement);
        }
        Self { text, statements }
    }

    /// What is imported from: each quoted specifier, or the first name of a dotted path.
    pub(crate) fn sources(&self) -> Vec<String> {
        let mut sources = Vec::new();
        for statement in &self.statements {
            let code = statement.split(" #").next().unwrap_or_default();
            let quoted = code.split(['"', '\'']).skip(1).step_by(2);
            let paths = code.strip_prefix("from ").and_then(|rest| rest.split(' ').next());
            let paths =
                paths.or(code.strip_prefix("import ")).filter(|_| !code.contains(['"', '\'']));
            let first_names = paths.into_iter().flat_map(|paths| paths.split(','));
            let first_names = first_names.filter_map(|path| path.trim().split(['.', ' ']).next());
            sources.extend(quoted.chain(first_names).map(str::to_owned));
        }
        sources
    }

    pub(crate) fn any_from(&self, module: &Module) -> bool {
        self.statements.iter().any(|statement| module.is_named_in(statement))
    }

    /// Whether the file gets `word` from `module`: by name, by wildcard, or as `module.word`.
    pub(crate) fn takes(&self, word: &str, module: &Module) -> bool {
        // The module may be named like the word.
        let as_module = usize::from(module.names.iter().any(|name| name == word));
        let qualifier =
            |at: usize| self.text[..at].strip_suffix('.')?.rsplit(|c| !is_word_character(c)).next();
        let qualifiers =
            LazyCell::new(|| places(self.text, word).filter_map(qualifier).collect::<HashSet<_>>());
        let takes = |statement: &String| {
            statement.contains('*')
                || places(statement, word).count() > as_module
                || identifiers(statement).any(|bound| qualifiers.contains(bound))
        };
        self.statements.iter().filter(|statement| module.is_named_in(statement)).any(takes)
    }
}

/// How many more brackets a line opens than it closes.
pub(crate) fn bracket_balance(line: &str) -> isize {
    let step =
        |byte| isize::from(matches!(byte, b'(' | b'{')) - isize::from(matches!(byte, b')' | b'}'));
    line.bytes().map(step).sum()
}
