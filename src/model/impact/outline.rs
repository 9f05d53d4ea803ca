//! What each line of a file declares, by indentation and a few keywords. It needs no server, so it
//! reads an earlier text as readily as the current one.

use std::collections::BTreeSet;

use super::imports;
use crate::model::comments::without_comments;
use crate::model::declaration::CONSTRUCTORS;
use crate::model::text::{identifiers, indentation, is_word_character};

/// Words that stand before the name being declared.
#[rustfmt::skip]
const KEYWORDS: [&str; 38] = [
    "abstract", "as", "async", "class", "const", "declare", "def", "default", "define", "enum", "export",
    "extern", "fn", "from", "func", "function", "get", "import", "inline", "interface", "let", "local",
    "namespace", "override", "private", "protected", "pub", "public", "readonly", "set", "static", "struct",
    "template", "type", "typedef", "union", "using", "var",
];
/// Words that begin a statement which declares nothing, though its block may.
const CONTROL: [&str; 13] = [
    "if", "elif", "else", "for", "while", "try", "except", "catch", "finally", "with", "return",
    "pass", "end",
];
/// A name is copied to each line of its declaration. Longer words are data, not names.
const MAX_NAME_BYTES: usize = 256;

/// Something that other files can refer to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name {
    pub(crate) word: String,
    /// The top-level declaration that it is a member of.
    pub(crate) owner: Option<String>,
}

impl Name {
    pub(super) fn top_level(word: &str) -> Self {
        Self { word: word.to_owned(), owner: None }
    }
}

#[derive(Clone)]
pub(super) enum Role {
    /// Nothing that other files can see: a blank, a comment, or part of a function's body.
    Invisible,
    /// Part of the declaration of these names.
    Declares(Vec<Name>),
    Imports,
    /// Affects importers without naming what: a default export, a wildcard, a preprocessor line.
    ReachesAllImporters,
}

pub(super) struct Line {
    /// The line without its comments.
    pub(super) code: String,
    pub(super) role: Role,
    pub(super) is_macro: bool,
}

pub(super) struct Outline {
    pub(super) lines: Vec<Line>,
    pub(super) declared: BTreeSet<Name>,
}

/// A line, and the more deeply indented ones that follow it.
struct Block {
    indent: usize,
    name: Option<String>,
    role: Role,
    is_function: bool,
    is_macro: bool,
    /// While above zero, the lines that follow are still its first line, wrapped.
    open_brackets: isize,
}

impl Outline {
    pub(super) fn new(text: &str, comment: &str) -> Self {
        let mut outline = Self { lines: Vec::new(), declared: BTreeSet::new() };
        let mut blocks = Vec::new();
        let mut decorators = Vec::new();
        for code in without_comments(text, comment) {
            let role = outline.read(&code, &mut blocks);
            // A decorator belongs to the declaration that follows it.
            if code.trim_start().starts_with('@') {
                decorators.push(outline.lines.len());
            } else if matches!(role, Role::Declares(_)) {
                decorators.drain(..).for_each(|line| outline.lines[line].role = role.clone());
            }
            let is_macro = blocks.last().is_some_and(|block| block.is_macro);
            outline.lines.push(Line { code, role, is_macro });
        }
        outline
    }

    fn read(&mut self, line: &str, blocks: &mut Vec<Block>) -> Role {
        // The brackets of Rust's `pub(crate)` would pass for those of a function named `pub`.
        let restricted = line.trim().strip_prefix("pub(").and_then(|it| it.split_once(") "));
        let code = restricted.map_or(line.trim(), |it| it.1);
        let indent = indentation(line);
        let is_macro =
            code.strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with("define"));
        if code.is_empty() || code.starts_with('@') {
            return Role::Invisible;
        }
        if code.starts_with('#') && !is_macro && indent == 0 {
            return Role::ReachesAllImporters;
        }
        let continues = code.starts_with([')', ']', '{', '}', '>']);
        blocks.truncate(
            blocks.partition_point(|block| block.indent < indent + usize::from(continues)),
        );
        let owner = blocks.iter().find_map(|block| block.name.clone());
        if blocks.iter().any(|block| block.is_function && block.open_brackets <= 0) {
            // In Python and JavaScript, assigning to a field in a method declares it.
            let field = ["self.", "this."].iter().find_map(|receiver| code.strip_prefix(receiver));
            let field =
                field.and_then(|rest| rest.split_once(['=', ':'])).map(|(field, _)| field.trim());
            let field = field.filter(|field| field.chars().all(is_word_character));
            self.declared.extend(field.map(|word| Name { word: word.to_owned(), owner }));
            return Role::Invisible;
        }
        if let Some(block) =
            blocks.last_mut().filter(|block| block.open_brackets > 0 || block.is_macro || continues)
        {
            block.open_brackets = open_brackets(block.open_brackets, code, &block.role);
            block.is_function |= continues && code.contains("=>");
            // As in `} Point;` after `typedef struct {`.
            let alias = identifiers(code)
                .last()
                .filter(|_| code.starts_with('}') && !matches!(block.role, Role::Imports));
            self.declared.extend(alias.map(Name::top_level));
            return block.role.clone();
        }
        let name = declared_name(code)
            .filter(|name| name.len() <= MAX_NAME_BYTES && !imports::starts_statement(code));
        let is_function = !is_macro && is_function(code);
        let own = name.map(|word| Name { word: word.to_owned(), owner: owner.clone() });
        self.declared.extend(own.clone());
        // A field, a constructor or a method without a body is part of its owner's shape.
        let shapes_owner = !is_function
            || code.ends_with(';')
            || name.is_some_and(|name| CONSTRUCTORS.contains(&name));
        let role = if code.starts_with("export default")
            || (imports::starts_statement(code) && code.contains('*'))
        {
            Role::ReachesAllImporters
        } else if imports::starts_statement(code) {
            Role::Imports
        } else {
            Role::Declares(
                own.into_iter()
                    .chain(owner.filter(|_| shapes_owner).as_deref().map(Name::top_level))
                    .collect(),
            )
        };
        let open_brackets = open_brackets(0, code, &role);
        blocks.push(Block {
            indent,
            name: name.map(str::to_owned),
            role: role.clone(),
            is_function,
            is_macro,
            open_brackets,
        });
        role
    }
}

/// How many brackets of a declaration are open after one more of its lines.
fn open_brackets(before: isize, code: &str, role: &Role) -> isize {
    let is_import = matches!(role, Role::Imports);
    let starts_body = code.ends_with('{') && !code.ends_with("({") && !is_import;
    let step = |c| match c {
        '(' | '[' => 1,
        ')' | ']' => -1,
        '{' if is_import => 1,
        '}' if is_import => -1,
        _ => 0,
    };
    // Type parameters that are wrapped begin at the end of a line, and end at the start of one.
    let angles = isize::from(code.ends_with('<')) - isize::from(code.starts_with('>'));
    if starts_body { 0 } else { before + angles + code.chars().map(step).sum::<isize>() }
}

/// The last name before the first sign that a declaration's name is over.
fn declared_name(code: &str) -> Option<&str> {
    if CONTROL.contains(&identifiers(code).next()?) || code.starts_with(['"', '\'']) {
        return None;
    }
    let leading =
        code.split(|c: char| !is_word_character(c) && !c.is_whitespace() && c != '#').next()?;
    let introduces =
        |word: &&str| ["class", "interface", "define", "def", "namespace", "type"].contains(word);
    if let Some(name) = identifiers(leading).skip_while(|word| !introduces(word)).nth(1) {
        return Some(name);
    }
    // `int (*callback)(void)` and `int (name)(void)` keep their names in brackets.
    let end = code
        .find(")(")
        .or_else(|| code.find(") ("))
        .filter(|&end| !code[..end].contains([',', '=', ':']));
    let head = &code
        [..end.or_else(|| code.find(['(', '=', ';', ',', '[', '{', '?'])).unwrap_or(code.len())];
    // But for Lua's `function Type:method`, a colon begins a type.
    let head =
        if head.contains("function ") { head } else { head.split(": ").next().unwrap_or(head) };
    let head = head
        .split('<')
        .next()
        .filter(|_| head.ends_with('>') || !head.contains('>'))
        .unwrap_or(head);
    identifiers(head)
        .last()
        .filter(|word| !is_keyword(word) || code[head.len()..].starts_with(['(', ':', '?']))
}

fn is_function(code: &str) -> bool {
    let has = |keywords: &[&str]| identifiers(code).any(|word| keywords.contains(&word));
    let head = code.split('=').next().unwrap_or(code);
    let is_call_shaped =
        head.contains('(') && !has(&["class", "interface", "enum"]) && !has(&CONTROL);
    // What runs only as a script declares nothing for importers.
    is_call_shaped || code.contains("=>") || has(&["def", "function", "__name__"])
}

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}
