//! The declarations of a TypeScript module.

use super::declaration::{Declaration, Line, indentation, names_in, words};
use crate::model::import_graph::javascript::takes;
use crate::model::import_graph::{Names, Takes, all};
use crate::model::text::is_word_character;

const VARIABLES: [&str; 3] = ["const", "let", "var"];
const OTHERS: [&str; 7] = ["function", "class", "interface", "type", "enum", "namespace", "module"];
/// After one of these, a `{` begins a type and not a body.
const TYPE_OPERATORS: [&str; 4] = ["extends", "is", "keyof", "readonly"];
/// At the start of a line, they go on with the statement before.
const CONTINUATIONS: [&str; 5] = ["extends", "implements", "from", "as", "satisfies"];
const UNREAD: [&str; 4] = ["declare global", "declare module", "export =", "export as "];

pub(super) fn declarations(mut lines: Vec<Line<'_>>) -> Vec<Declaration> {
    lines.retain(|line| !is_a_comment(line));
    lines.chunk_by(|earlier, later| !starts_a_statement(earlier, later)).flat_map(read).collect()
}

/// Three slashes begin a directive.
fn is_a_comment(line: &Line<'_>) -> bool {
    let text = line.text.trim_start();
    let looks_like_one = text.is_empty() || ["//", "/*", "*"].iter().any(|it| text.starts_with(it));
    line.code.trim().is_empty() && looks_like_one && !text.starts_with("/// <")
}

fn starts_a_statement(earlier: &Line<'_>, line: &Line<'_>) -> bool {
    let is_unfinished = earlier.code.trim_end().ends_with(['=', ',', ':', '|', '&', '?', '<', '+'])
        || ["=>", "default"].iter().any(|it| earlier.code.trim_end().ends_with(it))
        || earlier.code.starts_with('@');
    line.depth == 0
        && line.code.starts_with(|c| is_word_character(c) || "@$".contains(c))
        && (!is_unfinished || earlier.text.ends_with('`'))
        && words(&line.code).next().is_some_and(|word| !CONTINUATIONS.contains(&word))
}

fn read(statement: &[Line<'_>]) -> Vec<Declaration> {
    let joined = |part: for<'a> fn(&'a Line<'_>) -> &'a str| {
        statement.iter().map(part).collect::<Vec<_>>().join(" ")
    };
    let (code, outer_code) = (joined(|it| &it.code), joined(|it| &it.outer_code));
    if let Some(declarations) = read_list(code.trim()) {
        return declarations;
    }
    let texts = visible(statement);
    let is_exported = words(&outer_code).any(|word| word == "export");
    let mut names = declared_names(&outer_code).unwrap_or_else(|| names_in(&code));
    // A stray bracket or backtick hides the statements after it.
    let hides_an_export = statement
        .iter()
        .skip(1)
        .any(|it| it.text.starts_with("export") && !it.outer_code.starts_with("export"));
    let first = words(&outer_code).next().unwrap_or("import");
    if hides_an_export
        || UNREAD.iter().any(|it| outer_code.contains(it))
        || words(&outer_code).any(|word| word == "import" && first == "import")
        || words(&outer_code).filter(|word| *word == "export").count() > 1
        || outer_code.trim().is_empty()
        || (is_exported && names.is_empty())
    {
        names = all();
    } else if names.is_empty()
        || outer_code.strip_prefix(first).is_some_and(|it| it.starts_with(['.', '[']))
    {
        // As in `component.displayName = ""`.
        names.insert(first.to_owned());
    }
    vec![Declaration { is_exported, ..Declaration::new(names, texts) }]
}

/// Reads an import or export that lists its names. `None` for any other statement.
fn read_list(code: &str) -> Option<Vec<Declaration>> {
    let (keyword, rest) = code.trim_end_matches(';').split_at_checked("import".len())?;
    let is_exported = keyword == "export";
    let (clause, source) = match rest.rsplit_once("from") {
        Some((clause, source)) if source.trim_start().starts_with(['"', '\'']) => (clause, source),
        _ => (rest, ""),
    };
    let starts_a_list =
        clause.trim_start().trim_start_matches("type").trim_start().starts_with(['{', '*']);
    if !((keyword == "import" && !source.is_empty()) || (is_exported && starts_a_list)) {
        return None;
    }
    let names = match takes(clause) {
        _ if is_exported && source.is_empty() && clause.replace(' ', "") == "{}" => Vec::new(),
        Takes::Names(names) if !source.contains(';') => names,
        _ => return Some(vec![Declaration::new(all(), [code])]),
    };
    let declaration = |(name, own): &(String, String)| {
        let is_a_type =
            clause.trim_start().starts_with("type") || clause.contains(&format!("type {name}"));
        let words = Declaration::new(Names::new(), source.is_empty().then_some(&**name)).words;
        Declaration { is_exported, words, ..Declaration::of_name(own, &(name, source, is_a_type)) }
    };
    Some(names.iter().map(declaration).collect())
}

/// `None` where a pattern declares them.
fn declared_names(outer_code: &str) -> Option<Names> {
    let spaced = ["{", "[", ",", "=", ":", "(", "<", ";", "*"]
        .iter()
        .fold(outer_code.to_owned(), |code, sign| code.replace(sign, &format!(" {sign} ")));
    let tokens: Vec<_> = spaced.split_whitespace().filter(|it| *it != "*").chain([";"]).collect();
    let has_variables = tokens.iter().any(|it| VARIABLES.contains(it));
    let mut names = Names::new();
    for window in tokens.windows(3) {
        let name = match *window {
            [keyword, "{" | "[", _] if VARIABLES.contains(&keyword) => return None,
            [",", "{" | "[", _] if has_variables => return None,
            ["export", "default", _] => "default",
            [",", name, "=" | ":"] if has_variables => name,
            [keyword, name, _] if VARIABLES.contains(&keyword) || OTHERS.contains(&keyword) => name,
            _ => continue,
        };
        names.extend(words(name).next().map(str::to_owned));
    }
    Some(names)
}

/// Leaves out the body of each function that states its return type.
fn visible<'a>(statement: &[Line<'a>]) -> Vec<&'a str> {
    let (mut texts, mut rest) = (Vec::new(), statement);
    while let [line, after @ ..] = rest {
        texts.push(line.text);
        let body_depth =
            after.first().filter(|_| opens_a_typed_body(&line.code)).map(|it| it.depth);
        let is_inside = |it: &&Line<'_>| {
            body_depth.is_some_and(|depth| it.depth >= depth)
                && indentation(it.text) > indentation(line.text)
        };
        rest = &after[after.iter().take_while(is_inside).count()..];
    }
    texts
}

/// Whether a line ends in `): TYPE {` or `): TYPE => {`.
fn opens_a_typed_body(code: &str) -> bool {
    let Some(head) = code.trim_end().strip_suffix('{').map(str::trim_end) else { return false };
    let Some((_, stated)) = head.rsplit_once("):") else { return false };
    // In `(): (a: A) => {`, the brace begins the type that the returned function returns.
    let stated = stated.strip_suffix("=>").filter(|it| !it.contains('(')).unwrap_or(stated).trim();
    let plain = stated.replace("=>", "=");
    let count = |signs: &str| plain.chars().filter(|c| signs.contains(*c)).count();
    count("([{<") == count(")]}>")
        && plain.ends_with(|c| is_word_character(c) || ">]}'\"".contains(c))
        && words(stated).last().is_none_or(|word| !TYPE_OPERATORS.contains(&word))
}
