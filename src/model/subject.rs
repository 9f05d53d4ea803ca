//! Which name or call an error is about, read from its message and the text that it marks.

use std::collections::HashMap;

use super::diagnostic::Diagnostic;
use super::kind::Kind;
use super::position::{LineIndex, Position};
use super::text::{identifiers, is_word_character, mentions};

/// How many bytes around an error are read.
const REACH: usize = 2000;
const MAX_MARKED: usize = 8;
/// How the checkers whose codes have no [`Kind`] say that a name is not known.
#[rustfmt::skip]
const NOT_KNOWN: [&str; 12] = [
    "undefined", "undeclared", "not declared", "not defined", "cannot find", "not found", "unresolved",
    "failed to resolve", "no method named", "no field", "unknown field", "does not exist",
];
const OF_SYNTAX: [&str; 7] =
    ["expect", "delimiter", "closed", "terminated", "indent", "syntax", "missing"];
const OF_A_CALL: [&str; 4] = ["argument", "parameter", "overload", " call"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Word {
    pub(crate) text: String,
    pub(crate) start: Position,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Subject {
    /// The name that the checker does not know.
    pub(crate) missing: Option<Word>,
    /// Whether that follows a dot or an arrow. Members of unrelated types often share a name.
    pub(crate) is_a_member: bool,
    /// Else the names whose declaration may explain the error, the likeliest first.
    pub(crate) known: Vec<Word>,
    /// The first names in the text that the error marks.
    pub(crate) marked: Vec<String>,
    /// For those of all these names that are written as `Type::name`, that type.
    pub(crate) owners: HashMap<String, String>,
    pub(crate) is_a_call: bool,
    pub(crate) is_bad_syntax: bool,
}

impl Subject {
    pub(crate) fn of(error: &Diagnostic, text: &str, index: &LineIndex<'_>) -> Self {
        let first_line = error.message.lines().next().unwrap_or_default().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|it| first_line.contains(it));
        // Any error without a code has that kind, if it stops its checker.
        let kind =
            error.kind.filter(|it| *it != Kind::Syntax || error.code.is_some() || says(&OF_SYNTAX));
        let is_bad_syntax = kind == Some(Kind::Syntax);
        let Some(start) = index.byte(error.start()).filter(|_| !is_bad_syntax) else {
            return Self { is_bad_syntax, ..Self::default() };
        };
        // A command may give no end.
        let end = if error.end() > error.start() {
            error.end()
        } else {
            Position::new(error.line, u32::MAX)
        };
        let end = index.byte(end).unwrap_or(start).min(text.floor_char_boundary(start + REACH));
        let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
        let word = |word: &str| Word { text: word.to_owned(), start: index.position(offset(word)) };
        let (marked, message) = (&text[start..end], &error.message);
        let with_owner = |name: &str| {
            let owner = last_word(text[..offset(name)].strip_suffix("::")?)?;
            let is_a_type = owner.starts_with(char::is_uppercase) && owner != "Self";
            is_a_type.then(|| (name.to_owned(), owner.to_owned()))
        };
        let is_missing = match kind {
            Some(kind) => kind.is_of_a_missing_name(),
            None => says(&NOT_KNOWN) && !first_line.contains("assignable"),
        };
        if is_missing || matches!(error.kind, Some(Kind::Import | Kind::Unused)) {
            let named = identifiers(marked).filter(|it| is_missing && mentions(message, it));
            let name = named.last();
            let is_a_member = name.is_some_and(|it| text[..offset(it)].ends_with(['.', '>']));
            let owners = name.and_then(with_owner).into_iter().collect();
            return Self { missing: name.map(word), is_a_member, owners, ..Self::default() };
        }
        let (from, is_a_call) =
            (text.ceil_char_boundary(start.saturating_sub(REACH)), says(&OF_A_CALL));
        let is_a_callee = text[end..].starts_with('(');
        let own = match marked.strip_suffix(')') {
            Some(inside) if !is_a_callee => callee(inside),
            _ => last_word(marked),
        };
        let around = callee(&text[from..start]).filter(|_| is_a_call);
        let is_own_call = is_a_callee || error.kind == Some(Kind::MissingArgument);
        let mut known: Vec<_> =
            if is_own_call { [own, around] } else { [around, own] }.into_iter().flatten().collect();
        known.sort_by_key(|it| !mentions(message, it));
        let marked = || identifiers(marked).take(MAX_MARKED);
        Self {
            owners: marked().chain(known.iter().copied()).filter_map(with_owner).collect(),
            known: known.into_iter().map(word).collect(),
            marked: marked().map(str::to_owned).collect(),
            is_a_call,
            ..Self::default()
        }
    }

    /// The known and the marked names, the likeliest first.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.known.iter().map(|it| &it.text).chain(&self.marked)
    }
}

impl Word {
    pub(crate) fn end(&self) -> Position {
        let length = u32::try_from(self.text.chars().count()).unwrap_or(0);
        Position::new(self.start.line, self.start.column.saturating_add(length))
    }
}

/// The name before the last round bracket that `text` leaves open.
fn callee(text: &str) -> Option<&str> {
    let mut depth = 0;
    let (open, _) = text.char_indices().rfind(|(_, c)| {
        depth += i32::from(*c == ')') - i32::from(*c == '(');
        depth < 0
    })?;
    let head = &text[..open];
    last_word(if head.ends_with('>') { head.rsplit_once('<')?.0 } else { head })
}

fn last_word(text: &str) -> Option<&str> {
    identifiers(&text[text.trim_end_matches(is_word_character).len()..]).next()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diagnostic::Severity;
    use crate::model::position::Encoding;

    /// `«` and `»` mark the error. A missing name ends in `?`.
    fn subject(code: &str, message: &str, kind: Option<Kind>) -> String {
        let (start, text) = (code.find('«').unwrap(), code.replace(['«', '»'], ""));
        let (end, index) =
            (code.find('»').unwrap() - '«'.len_utf8(), LineIndex::new(&text, Encoding::Utf32));
        let error = Diagnostic::new("", index.position(start), Severity::Error, message);
        let error = Diagnostic { kind, ..error.ending_at(index.position(end)) };
        let Subject { missing, known, .. } = Subject::of(&error, &text, &index);
        let names =
            missing.map(|it| it.text + "?").into_iter().chain(known.into_iter().map(|it| it.text));
        names.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn checkers_mark_a_call_in_different_ways() {
        let missing = Some(Kind::MissingArgument);
        for (code, message, kind, expected) in [
            ("g(«f»(1))", "Expected 2 arguments, but got 1.", missing, "f g"),
            ("g(«m.f(1)»)", "Argument missing for parameter \"b\"", missing, "f g"),
            ("f(g(1),\n  2«)»", "not enough arguments in call to m.f", None, "f"),
            ("f<T>(«g(1)»)", "Argument of type 'A' is not assignable", None, "f g"),
            ("f(«a»)", "Argument of type 'undefined' is not assignable", None, "f a"),
            ("g(x = «f(1)»)", "Type 'A' is not assignable to type 'B'", None, "f"),
            ("«self.é»", "Object of type `Self` has no attribute `é`", Some(Kind::Attribute), "é?"),
            ("use «crate::a::b»;", "unresolved import `crate::a::b`", None, "b?"),
            ("«m»!()", "cannot find macro `m`", Some(Kind::Syntax), "m?"),
            ("«f(»", "expected an argument", Some(Kind::Syntax), ""),
        ] {
            assert_eq!(subject(code, message, kind), expected, "{code}");
        }
    }
}
