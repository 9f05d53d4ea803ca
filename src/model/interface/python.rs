//! The declarations of a Python module.

use super::declaration::{Declaration, Line, names_in, words};
use crate::model::digest;
use crate::model::import_graph::python::{SUBMODULE, imports_in};
use crate::model::import_graph::{ALL, Names, Takes, all};
use crate::model::text::{indentation, mentions};

/// They go on with the statement before.
const CLAUSES: [&str; 4] = ["elif", "else", "except", "finally"];
/// What they bind is not worked out.
const BINDING: [&str; 8] = ["if", "try", "for", "while", "with", "match", "del", "type"];

/// A line and those that continue it.
#[derive(Default)]
struct Statement {
    indent: usize,
    text: String,
    code: String,
    outer_code: String,
}

pub(super) fn declarations(lines: &[Line<'_>], infers: bool) -> Vec<Declaration> {
    let statements = statements(lines);
    let goes_on = |earlier: &Statement, later: &Statement| {
        later.indent > 0 || earlier.is_a_decorator() || CLAUSES.contains(&later.first_word())
    };
    let blocks = statements.chunk_by(goes_on).flat_map(|block| read_block(block, infers));
    blocks.chain([Declaration::of_name(SUBMODULE, &())]).collect()
}

fn statements(lines: &[Line<'_>]) -> Vec<Statement> {
    let (mut statements, mut is_continued) = (Vec::<Statement>::new(), false);
    for line in lines {
        if line.code.trim().is_empty() {
            let is_a_type = line.text.trim_start().starts_with("# type:");
            if let Some(last) = statements.last_mut().filter(|_| is_a_type) {
                last.text += line.text;
            }
            continue;
        }
        // The rest of a line on which a string ends has no indentation of its own.
        let first = line.code.trim_start().chars().next();
        let ends_a_string = line.text.trim_start().chars().next() != first
            || indentation(line.text) != indentation(&line.code);
        if !(is_continued || ends_a_string || line.depth > 0) || statements.is_empty() {
            statements.push(Statement { indent: indentation(&line.code), ..Statement::default() });
        }
        is_continued = line.code.trim_end().ends_with('\\');
        if let Some(Statement { text, code, outer_code, .. }) = statements.last_mut() {
            text.extend([line.text, "\n"]);
            code.extend([line.code.trim(), "\n"]);
            outer_code.extend([line.outer_code.trim(), " "]);
        }
    }
    statements
}

/// Reads a statement at the top of the module, with all that is indented under it.
fn read_block(block: &[Statement], infers: bool) -> Vec<Declaration> {
    let head = block.iter().find(|it| !it.is_a_decorator()).unwrap_or(&block[0]);
    let mut visible = visible(block, infers);
    if let Some(name) = head.defined_name() {
        let globals = block.iter().filter(|it| it.first_word() == "global");
        let mut names: Names = globals.flat_map(|it| names_in(&it.code)).collect();
        names.insert(if name == "__getattr__" { ALL } else { name }.to_owned());
        let whole = Declaration::new(names, visible.iter().map(|it| &*it.text));
        let has_members = !infers && head.first_word() == "class";
        return vec![if has_members { with_members_apart(whole, &visible) } else { whole }];
    }
    // What runs only as a script declares nothing for importers.
    if head.code.starts_with("if __name__ ==") && block.iter().skip(1).all(|it| it.indent > 0) {
        return Vec::new();
    }
    if head.first_word() == "__all__" && !head.outer_code.contains(".__all__") {
        let listed = words(&head.code).map(|name| Declaration::of_name(name, &"__all__"));
        return listed.chain([Declaration::of_name(ALL, &head.outer_code)]).collect();
    }
    let imports = visible.extract_if(.., |it| it.is_an_import() && !it.code.contains(';'));
    let mut declarations: Vec<_> = imports.flat_map(imported).collect();
    let mut names: Names = match head.targets() {
        _ if block.iter().any(|it| mentions(&it.code, "__all__") || it.code.contains(';')) => all(),
        _ if BINDING.contains(&head.first_word()) || block.len() > 1 => {
            visible.iter().flat_map(|it| names_in(&it.code)).collect()
        }
        targets => names_in(targets.unwrap_or_default()),
    };
    if !visible.is_empty() {
        // An import depends on the condition that it stands under.
        names.extend(declarations.iter().flat_map(|it| it.names.clone()));
        declarations.push(Declaration::new(names, visible.iter().map(|it| &*it.text)));
    }
    declarations
}

/// Takes a class's methods, and the attributes that they set, out of its digest. Special methods stay,
/// since they are called without being named.
fn with_members_apart(class: Declaration, visible: &[&Statement]) -> Declaration {
    let (mut rest, mut members) = (Vec::new(), Vec::new());
    let (mut owner, mut method_indent) = ("", None);
    for decorated in visible.chunk_by(|earlier, _| earlier.is_a_decorator()) {
        let statement = decorated[decorated.len() - 1];
        method_indent = method_indent.filter(|it| statement.indent > *it);
        let names = match statement.defined_name() {
            _ if method_indent.is_some() => statement.attributes_set(),
            Some(_) if statement.first_word() == "class" => {
                owner = &statement.text;
                Vec::new()
            }
            Some(name) => {
                method_indent = Some(statement.indent);
                let is_special = name.starts_with("__") && name.ends_with("__");
                if is_special {
                    Vec::new()
                } else {
                    [vec![name], statement.attributes_set()].concat()
                }
            }
            None => Vec::new(),
        };
        let texts: Vec<_> = decorated.iter().map(|it| &it.text).collect();
        members.extend(names.iter().map(|&name| (name.to_owned(), digest(&(owner, &texts)))));
        rest.extend(names.is_empty().then_some(texts));
    }
    Declaration { digest: digest(&rest), members, ..class }
}

fn imported(statement: &Statement) -> Vec<Declaration> {
    let mut declarations = Vec::new();
    for (import, takes) in imports_in(&statement.code) {
        let module = import.names().first().map(|it| it.to_path_buf());
        let names = if let Takes::Names(names) = takes { names } else { vec![Default::default()] };
        for (name, own) in &names {
            // `a as a` passes a name on where `a` does not.
            let origin = (&module, name, statement.code.contains(&format!(" as {own}")));
            declarations
                .push(Declaration::of_name(if own.is_empty() { ALL } else { own }, &origin));
        }
    }
    declarations
}

/// Leaves out the body of each function whose type does not depend on it.
fn visible(block: &[Statement], infers: bool) -> Vec<&Statement> {
    let (mut visible, mut rest) = (Vec::new(), block);
    while let [statement, after @ ..] = rest {
        visible.push(statement);
        rest = after;
        if statement.defined_name().is_none() || statement.first_word() == "class" {
            continue;
        }
        let body;
        (body, rest) =
            after.split_at(after.iter().take_while(|it| it.indent > statement.indent).count());
        let declares = |it: &&Statement| {
            it.first_word() == "global" || (statement.indent > 0 && it.sets_an_attribute())
        };
        if !infers {
            visible.extend(body.iter().filter(declares));
        } else if !statement.outer_code.contains("->") || body.iter().any(|it| declares(&it)) {
            visible.extend(body);
        } else {
            // The first makes a coroutine a generator, and the second a protocol's method abstract.
            let is_async = statement.first_word() == "async";
            visible.extend(body.iter().find(|it| is_async && mentions(&it.code, "yield")));
            visible.extend(body.first().filter(|it| statement.indent > 0 && it.does_nothing()));
        }
    }
    visible
}

impl Statement {
    fn first_word(&self) -> &str {
        words(&self.code).next().filter(|word| self.code.starts_with(word)).unwrap_or_default()
    }

    fn is_a_decorator(&self) -> bool {
        self.code.starts_with('@')
    }

    fn does_nothing(&self) -> bool {
        ["...", "pass\n", "raise NotImplementedError"].iter().any(|it| self.code.starts_with(it))
    }

    fn is_an_import(&self) -> bool {
        ["import", "from"].contains(&self.first_word())
    }

    fn defined_name(&self) -> Option<&str> {
        let mut words = words(&self.code).skip_while(|word| *word == "async");
        let is_a_definition =
            !self.first_word().is_empty() && ["def", "class"].contains(&words.next()?);
        words.next().filter(|_| is_a_definition)
    }

    /// The code that names what it assigns to or annotates. It may hold more.
    fn targets(&self) -> Option<&str> {
        let operators = ["==", "!=", "<=", ">="];
        let plain = operators.iter().fold(self.outer_code.clone(), |code, it| code.replace(it, ""));
        match plain.matches('=').count() {
            0 => self
                .code
                .split_once(':')
                .filter(|_| plain.trim_end().trim_end_matches(':').contains(':')),
            1 => self.code.split_once('='),
            _ => self.code.rsplit_once('='),
        }
        .map(|(targets, _)| targets)
    }

    fn sets_an_attribute(&self) -> bool {
        !self.attributes_set().is_empty()
    }

    /// It may return more.
    fn attributes_set(&self) -> Vec<&str> {
        let binds_one = ["for self.", "as self."].iter().any(|it| self.code.contains(it));
        let code = if binds_one { &self.code } else { self.targets().unwrap_or_default() };
        code.split('.').skip(1).filter_map(|it| words(it).next()).collect()
    }
}
