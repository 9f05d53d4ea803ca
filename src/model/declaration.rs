//! Reads a declaration from its own lines, in any language.

use std::sync::LazyLock;

use regex::Regex;

use super::escape::{one_line, shorten};
use super::text::{identifiers, indentation, is_word_character, places};

/// How many lines one signature may have.
const MAX_LINES: usize = 40;
const MAX_SIGNATURE_CHARACTERS: usize = 400;
const MAX_LINE_CHARACTERS: usize = 200;

/// Words after which a name is declared, whatever follows it.
const DECLARING: [&str; 14] = [
    "def",
    "class",
    "function",
    "fn",
    "func",
    "struct",
    "enum",
    "type",
    "interface",
    "trait",
    "const",
    "var",
    "mod",
    "define",
];
/// Words after which a name is only used.
#[rustfmt::skip]
const USING: [&str; 28] = [
    "return", "await", "new", "throw", "raise", "yield", "if", "elif", "else", "while", "for", "in", "not", "assert",
    "case", "match", "go", "defer", "with", "as", "del", "import", "from", "use", "extends", "implements", "impl", "except",
];
pub(super) const CONSTRUCTORS: [&str; 3] = ["__init__", "__new__", "constructor"];

/// How many bytes into a line it declares `name`, if it does.
pub(crate) fn declares(line: &str, name: &str) -> Option<usize> {
    places(line, name).take(4).find(|at| {
        let (before, after) = (line[..*at].trim_start(), &line[at + name.len()..]);
        // Rust's `pub(crate)`, and the receiver of a method in Go.
        let before = match before.split_once(") ") {
            Some((head, rest)) if head.starts_with("pub(") => rest,
            Some((head, "")) if head.starts_with("func (") => return true,
            _ => before,
        };
        let is_plain = |c: char| is_word_character(c) || " \t*#".contains(c);
        let is_assigned = after.starts_with([':', '?']) || after.starts_with(" = ");
        match identifiers(before).last() {
            _ if ["self.", "this."].contains(&before) => is_assigned,
            _ if !before.chars().all(is_plain)
                || before.starts_with(['*', '#']) && !before.contains("define") =>
            {
                false
            }
            _ if after.starts_with("::") || identifiers(before).any(|it| USING.contains(&it)) => {
                false
            }
            Some(word) if DECLARING.contains(&word) => true,
            Some(_) => is_assigned || after.starts_with(['(', '<', ';', '[']),
            None if after.starts_with(['(', '<']) => {
                after.ends_with(['{', '(']) || after.contains("): ")
            }
            None => is_assigned || is_a_go_field(name, after),
        }
    })
}

/// Whether the first word of a line is a name with its type after it, as in Go, and not a keyword as in `pub fn f()`.
fn is_a_go_field(name: &str, after: &str) -> bool {
    static TYPE: LazyLock<Regex> = LazyLock::new(|| {
        let part = r"([\w.*]|\[[^\]]*\])";
        let (literal, end) =
            (r"\b(func\(|chan |(struct|interface) ?\{)", r",?\s*($|`|/[/*]|= [^;]*$)");
        Regex::new(&format!("^ +({part}*{literal}|{part}+{end})")).expect("the pattern is valid")
    });
    name != "let" && !USING.contains(&name) && !DECLARING.contains(&name) && TYPE.is_match(after)
}

/// The line on which the parameter list opens that `line` is part of, or else `line` itself.
pub(crate) fn first_line(lines: &[&str], line: usize, comment: &str) -> usize {
    let above = |line: usize| (line.saturating_sub(MAX_LINES)..line.min(lines.len())).rev();
    let mut depth = 0;
    for index in above(line) {
        let code = code_of(lines[index], comment);
        for (at, c) in code.char_indices().rev() {
            match c {
                ')' | ']' | '}' => depth += 1,
                '(' | '[' | '{' if depth > 0 => depth -= 1,
                // Type parameters that are wrapped come before it.
                '(' if code.starts_with(">(") => {
                    return above(index).find(|it| lines[*it].ends_with('<')).unwrap_or(index);
                }
                '(' if code[..at].ends_with(|c| is_word_character(c) || ">]".contains(c)) => {
                    return index;
                }
                '(' | '[' | '{' | ';' if depth == 0 => return line,
                _ => {}
            }
        }
    }
    line
}

/// The statement that begins on a line, up to its body, as one line. A minified one is cut around `column`.
pub(crate) fn signature(
    lines: &[&str],
    first: usize,
    column: u32,
    comment: &str,
) -> Option<String> {
    if lines.get(first)?.len() > MAX_SIGNATURE_CHARACTERS {
        return Some(excerpt(lines[first], column));
    }
    let (mut whole, mut depth) = (String::new(), 0);
    for code in lines[first..].iter().take(MAX_LINES).map(|line| code_of(line, comment)) {
        let step = |c| isize::from("([".contains(c)) - isize::from(")]".contains(c));
        depth += code.chars().map(step).sum::<isize>();
        depth += isize::from(code.ends_with('<')) - isize::from(code.starts_with('>'));
        if code.starts_with([')', '>']) {
            whole.truncate(whole.trim_end_matches(',').len());
        } else if !whole.ends_with(['(', '<']) {
            whole.push(' ');
        }
        whole.push_str(code);
        if depth <= 0 && !code.ends_with('=') {
            break;
        }
    }
    let whole = one_line(whole.trim_end_matches(['{', ':', ' ']));
    (!whole.is_empty()).then(|| shorten(&whole, MAX_SIGNATURE_CHARACTERS))
}

/// For the first line of a class, that of its constructor. A call of the class must fit that.
pub(crate) fn constructor(lines: &[&str], class: usize) -> Option<usize> {
    let head = lines.get(class).filter(|it| identifiers(it).take(4).any(|word| word == "class"))?;
    let is_inside = |line: &&&str| {
        line.trim().is_empty()
            || indentation(line) > indentation(head)
            || line.starts_with([')', '>'])
    };
    let mut body = lines[class + 1..].iter().take_while(is_inside);
    let at =
        body.position(|line| CONSTRUCTORS.iter().any(|name| declares(line, name).is_some()))?;
    Some(class + 1 + at)
}

/// A line without its indentation. Of a long one, the part around a 1-based column.
pub(crate) fn excerpt(line: &str, column: u32) -> String {
    if line.trim().chars().nth(MAX_LINE_CHARACTERS).is_none() {
        return line.trim().to_owned();
    }
    let skipped = (column as usize).saturating_sub(MAX_LINE_CHARACTERS / 3);
    let rest: String = line.chars().skip(skipped).take(MAX_LINE_CHARACTERS + 1).collect();
    let part = shorten(&rest, MAX_LINE_CHARACTERS);
    format!("{}{}", if skipped > 0 { "…" } else { "" }, part.trim())
}

fn code_of<'a>(line: &'a str, comment: &str) -> &'a str {
    let line = line.trim();
    let is_a_comment = line.starts_with("/*") || line.starts_with("* ") || line.starts_with("*/");
    let mut starts = line.match_indices(comment).map(|(at, _)| at);
    let end = starts.find(|at| *at == 0 || line[..*at].ends_with(' ')).unwrap_or(line.len());
    if is_a_comment && !line.contains("*/ ") { "" } else { line[..end].trim_end() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::text::lines;

    #[test]
    fn a_declaration_is_told_from_a_use() {
        for line in [
            "export async function x(a: T) {",
            "  x(a: T): U {",
            "  x?: number",
            "def x():",
            "        self.x = 1",
            "x = 1",
            "pub(crate) fn x<T>() {",
            "    pub x: u8,",
            "func (s *S) x() int {",
            "\tx    []int",
            "type x struct {",
            "static char *x(void);",
            "#define x 1",
            "    unsigned x;",
        ] {
            assert!(declares(line, "x").is_some(), "{line}");
        }
        for line in [
            "  x(a)",
            "return x(a);",
            "a = x",
            "import x",
            "self.x(1)",
            "class A extends x {",
            "static x a(void);",
            "x::new();",
            "// x = 1",
            "# x = 1",
            " * x is",
            "f(x = 1)",
        ] {
            assert_eq!(declares(line, "x"), None, "{line}");
        }
    }

    #[test]
    fn a_keyword_is_no_field_though_a_word_follows_it() {
        for (line, name, expected) in [
            ("    return None", "return", false),
            ("    raise Error", "raise", false),
            ("    fn new(a: u8) -> Self {", "fn", false),
            ("pub fn area()", "pub", false),
            ("pub struct Point {", "pub", false),
            ("def myfunc(a):", "def", false),
            ("class Point", "class", false),
            ("export function area(", "export", false),
            ("let side = 1", "let", false),
            ("char *name(void);", "char", false),
            ("\tint side;", "int", false),
            ("\tside *geo.Size[K, V] `json:\"side\"`", "side", true),
            ("\tside map[string]func(a int) error", "side", true),
            ("\tside []struct {", "side", true),
            ("\tside chan int // why", "side", true),
            ("\tside int,", "side", true),
            ("\tside Kind = iota", "side", true),
            ("  from: string", "from", true),
            ("pub fn new() {", "new", true),
        ] {
            assert_eq!(declares(line, name).is_some(), expected, "{line}");
        }
    }

    #[test]
    fn a_wrapped_signature_is_whole_from_any_of_its_lines() {
        for (text, comment, expected) in [
            (
                "a()\ndef f(\n    a: int,  # (\n    b=g(),\n) -> int:\n    pass",
                "#",
                "def f(a: int, b=g()) -> int",
            ),
            ("a;\nfunction f<\n  T,\n>(\n  a: T,\n): T {\n}", "//", "function f<T>(a: T): T"),
        ] {
            let lines = lines(text);
            let first = first_line(&lines, 4, comment);
            assert_eq!(
                (first, signature(&lines, first, 1, comment).unwrap()),
                (1, expected.to_owned())
            );
        }
        assert_eq!(first_line(&lines("f(() => {\n  a"), 1, "//"), 1);
        assert_eq!(first_line(&lines("var (\n  a = 1"), 1, "//"), 1);
    }

    #[test]
    fn a_class_is_called_through_its_constructor() {
        let lines = lines(
            "class A:\n\n    def __init__(self): ...\nclass B: ...\nclass C:\n    def __init__(self): ...",
        );
        assert_eq!([0, 3].map(|class| constructor(&lines, class)), [Some(2), None]);
    }

    #[test]
    fn a_minified_line_is_cut_around_the_column() {
        let cut = excerpt(&format!("{}here{}", "é".repeat(5000), "b".repeat(5000)), 5001);
        assert!(cut.starts_with("…é") && cut.contains("here") && cut.ends_with("b…"), "{cut}");
        assert!(cut.chars().count() <= MAX_LINE_CHARACTERS + 1);
    }
}
