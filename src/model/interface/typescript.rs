//! The declarations of a TypeScript module.

use super::declaration::{Declaration, Line, names_in, words};
use crate::model::digest;
use crate::model::import_graph::javascript::takes;
use crate::model::import_graph::{Names, Takes, all};
use crate::model::text::{indentation, is_word_character, mentions, places};

const VARIABLES: [&str; 3] = ["const", "let", "var"];
const OTHERS: [&str; 7] = ["function", "class", "interface", "type", "enum", "namespace", "module"];
const MODIFIERS: [&str; 4] = ["export", "default", "async", "abstract"];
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
    let is_a_block = line.code.trim_end() == "{" && earlier.code.trim_end().ends_with([';', '}']);
    let has_a_first_word = line.code.starts_with(|c| is_word_character(c) || "@$".contains(c))
        && (!is_unfinished || earlier.text.ends_with('`'))
        && words(&line.code).next().is_some_and(|word| !CONTINUATIONS.contains(&word));
    line.depth == 0 && (is_a_block || has_a_first_word)
}

fn read(statement: &[Line<'_>]) -> Vec<Declaration> {
    let joined = |part: for<'a> fn(&'a Line<'_>) -> &'a str| {
        statement.iter().map(part).collect::<Vec<_>>().join(" ")
    };
    let (code, outer_code) = (joined(|it| &it.code), joined(|it| &it.outer_code));
    if let Some(declarations) = read_list(code.trim()) {
        return declarations;
    }
    let texts = visible(statement, &outer_code);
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
    } else if names.is_empty() && outer_code.starts_with(&format!("{first}(")) {
        // A call, such as that of `test`, changes nothing about the function, and so declares no word.
        names.insert("()".to_owned());
    } else if names.is_empty()
        || outer_code.strip_prefix(first).is_some_and(|it| it.starts_with(['.', '[']))
    {
        // As in `component.displayName = ""`.
        names.insert(first.to_owned());
    } else if let Some((name, head)) =
        names.first().filter(|_| names.len() == 1).zip(typed_head(statement))
    {
        // Its value can narrow its type for the other declarations of this file, which the second stands for.
        let mut stated = Declaration { is_exported, ..Declaration::new(names.clone(), head) };
        stated.words.retain(|word| *word != digest(name.as_str()));
        let value = Declaration::new([format!("{name} =")].into(), texts);
        return vec![stated, Declaration { is_exported: false, ..value }];
    }
    vec![Declaration { is_exported, ..Declaration::new(names, texts) }]
}

/// The lines of `const NAME: TYPE =`.
fn typed_head<'a>(statement: &[Line<'a>]) -> Option<Vec<&'a str>> {
    let first = &statement.first()?.code;
    let (name, _) = first.trim_start_matches("export ").strip_prefix("const ")?.split_once(':')?;
    words(name).eq([name]).then_some(())?;
    // The default of a type parameter has an equals sign too.
    let mut open = 0_usize;
    let mut ends_it = |sign: char| {
        open = (open + usize::from(sign == '<')).saturating_sub((sign == '>').into());
        sign == '=' && open == 0
    };
    let last = statement
        .iter()
        .position(|it| it.outer_code.replace("=>", "").chars().any(&mut ends_it))?;
    Some(statement[..=last].iter().map(|it| it.text).collect())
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

/// Leaves out the body of each function that states its return type, of a declared function or a
/// method that returns nothing, and of a constructor that gives no field its type.
fn visible<'a>(statement: &[Line<'a>], outer_code: &str) -> Vec<&'a str> {
    let keyword = words(outer_code).find(|it| !MODIFIERS.contains(it));
    let header_depth = ["function", "class"].iter().position(|it| Some(*it) == keyword);
    let (mut texts, mut rest, mut header) = (Vec::new(), statement, "");
    while let [line, after @ ..] = rest {
        texts.push(line.text);
        if Some(line.depth) == header_depth {
            header = &line.code;
        }
        let depth = after.first().map_or(0, |it| it.depth);
        let is_inside =
            |it: &&Line<'_>| it.depth >= depth && indentation(it.text) > indentation(line.text);
        let is_a_body =
            header_depth.map(|it| it + 1) == Some(depth) && line.code.trim_end().ends_with(") {");
        let decides_no_type = || match header.split_once('(').map(|it| it.0) {
            // The value of a field may never return.
            Some(name) if name.contains('=') => false,
            Some(name) if keyword == Some("class") && is_a_constructor(name) => {
                !has_a_bare_field(statement)
            }
            Some(_) => !after.iter().take_while(|it| it.depth >= depth).any(gives_a_value),
            None => false,
        };
        let is_hidden = opens_a_typed_body(&line.code) || (is_a_body && decides_no_type());
        rest = &after[if is_hidden { after.iter().take_while(is_inside).count() } else { 0 }..];
    }
    texts
}

fn is_a_constructor(name: &str) -> bool {
    words(name).filter(|it| !["public", "protected", "private"].contains(it)).eq(["constructor"])
}

/// A field with neither a type nor a value gets its type from the constructor's assignments.
fn has_a_bare_field(class: &[Line<'_>]) -> bool {
    let mut depth = 0_usize;
    let code = class.iter().flat_map(|it| it.code.chars().chain([';']));
    // The code directly inside the class, with the brackets of each member but nothing in them.
    let members: String = code
        .filter(|c| {
            depth = depth.saturating_sub(")]}".contains(*c).into());
            let is_kept = depth == 1;
            depth += usize::from("([{".contains(*c));
            is_kept
        })
        .collect();
    let is_bare = |it: &str| {
        !it.contains([':', '='])
            && it.trim_end().ends_with(|c| is_word_character(c) || "$?]'\"".contains(c))
    };
    members.split([';', '}']).any(is_bare)
}

/// It reads the text, in which no stray quote can hide the word.
fn gives_a_value(line: &Line<'_>) -> bool {
    let text = if is_a_comment(line) { "" } else { line.text };
    let is_followed = |at: usize| !["", ";"].contains(&text[at + "return".len()..].trim());
    places(text, "return").any(is_followed) || mentions(text, "yield")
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
