use std::path::Path;

use proptest::prelude::*;

use super::imports::{Imports, Module};
use super::*;

const PYTHON: &str = r#"from a import (
    Base,
    helper,
)

LIMIT = 3

class Shape(Base):
    """A (shape.

Not code: x = 1
    """
    sides: int

    def __init__(self, n):
        self.cache = n

    @property
    def area(
        self,
        unit: str,
    ) -> "Shape":
        total = 1
        return total

if __name__ == "__main__":
    console = 1
"#;

const TYPESCRIPT: &str = "export * from './more';
export interface Options<T> {
  type: string;
  run(times: number): void;
}
export const scale = (by: number) => {
  return by * 2;
};
export function map<T, R>(project: (value: T) => R): R[] {
  return [];
}
";

const C: &str = "#include <stddef.h>
#define twice(x) \\
  ((x) + (x))
typedef struct {
  int width; /* (in cells */
} Box;
API int (grow) (Box *box, int by);
static inline int *first(Box *box)
{
  return &box->width;
}
";

/// What replacing `from` by `to` reaches: names, as `owner.member`, and `*` for all importers.
fn reach(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from));
    let impact = Impact::of(text, &text.replace(from, to), if text == PYTHON { "#" } else { "//" });
    let show = |name: &Name| {
        name.owner.as_ref().map_or(name.word.clone(), |owner| format!("{owner}.{}", name.word))
    };
    impact
        .names
        .iter()
        .map(show)
        .chain(impact.reaches_all_importers.then(|| "*".to_owned()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_change_in_a_body_or_a_comment_reaches_nothing() {
    assert_eq!(reach(PYTHON, "total = 1", "total = oops"), "");
    assert_eq!(reach(PYTHON, "x = 1", "y = 2"), "");
    assert_eq!(reach(PYTHON, "console = 1", "console = 2"), "");
    assert_eq!(reach(PYTHON, "LIMIT = 3", "# note\nLIMIT  = 3"), "");
    assert_eq!(reach(TYPESCRIPT, "by * 2", "by * 3"), "");
    assert_eq!(reach(TYPESCRIPT, "return []", "return [1]"), "");
    assert_eq!(reach(C, "&box->width", "0"), "");
}

#[test]
fn a_changed_declaration_reaches_its_name() {
    assert_eq!(reach(PYTHON, "unit: str", "unit: int"), "Shape.area");
    assert_eq!(reach(PYTHON, "    @property\n", ""), "Shape.area");
    assert_eq!(reach(PYTHON, "self, n)", "self, n, m)"), "Shape Shape.__init__");
    assert_eq!(reach(PYTHON, "sides: int", "sides: str"), "Shape Shape.sides");
    assert_eq!(reach(TYPESCRIPT, "by: number", "by: string"), "scale");
    assert_eq!(reach(TYPESCRIPT, "R[] {", "R {"), "map");
    assert_eq!(reach(TYPESCRIPT, "type: string", "type: number"), "Options Options.type");
    assert_eq!(reach(TYPESCRIPT, "times: number", ""), "Options Options.run");
    assert_eq!(reach(C, ", int by", ""), "grow");
    assert_eq!(reach(C, "(x) + (x)", "(x) +"), "twice");
    assert_eq!(reach(C, "int *first", "int first"), "first");
}

#[test]
fn a_rename_reaches_the_two_names_and_not_the_lines_that_follow_it() {
    assert_eq!(reach(PYTHON, "Shape", "Form"), "Form Shape");
    assert_eq!(reach(PYTHON, "cache", "memo"), "Shape.cache Shape.memo");
    assert_eq!(reach(C, "Box", "Crate"), "Box Crate");
}

#[test]
fn a_lost_import_or_re_export_reaches_importers() {
    assert_eq!(reach(PYTHON, "    helper,\n", ""), "helper");
    assert_eq!(reach(TYPESCRIPT, "export * from './more';\n", ""), "*");
    assert_eq!(reach(C, "#include <stddef.h>\n", ""), "*");
}

#[test]
fn nothing_in_a_regular_expression_and_no_unclosed_opener_hides_a_later_declaration() {
    let (declaration, closers) = ("export function late(side: number) {}", "/* note */ `text`");
    for (line, end) in [
        ("const tick = /`/;", closers),
        ("const found = text.match(/[/`]+/g);", closers),
        (r"const glob = /\/*\.ts|[/*]/;", closers),
        (r"const bracket = [/\(/, /[(]/];", closers),
        ("const quote = f(/'/, /\"/);", closers),
        ("const test = () => /`/;", closers),
        ("function f() {\n  return /`/.test(a);\n}", closers),
        (r"const escaped = `a \` b`;", closers),
        ("package raw\nvar slash = `\\`", closers),
        ("if (a) /`/.test(b);", ""),
        ("const a = 1; /* never closed", ""),
    ] {
        let text = format!("{line}\n{declaration}\n{end}\n");
        assert_eq!(reach(&text, "side: number", "side: string"), "late", "{line}");
    }
}

#[test]
fn a_division_or_a_tag_starts_no_regular_expression() {
    for line in [
        "const a = b / 2; /*",
        "const a = f(b) / c[0] / 2 /*",
        "const a = <b></b>; /*",
        "  / 2; /*",
    ] {
        let text = format!("{line}\nconst hidden = 1;\n*/\n");
        assert_eq!(reach(&text, "= 1;", "= 2;"), "", "{line}");
    }
}

#[test]
fn imports_tell_which_file_takes_a_name() {
    let takes = |text| Imports::of(text).takes("area", &Module::at(Path::new("/p/shapes.py")));
    assert!(takes("from .shapes import (\n  area,\n)"));
    assert!(takes("import shapes as s\ns.area()"));
    assert!(takes("export * from './shapes';"));
    assert!(!takes("from .shapes import Box\nfrom .land import area\nself.area"));
}

proptest! {
    #[test]
    fn no_text_panics(texts in [r#"([ é@#(){}<>:=,"'`/\[\]\\\n]|def |x|/\*|"""|import ){0,30}"#; 2], comment in "#|//|--") {
        let unchanged = Impact::of(&texts[0], &texts[0], &comment);
        Impact::of(&texts[0], &texts[1], &comment);
        prop_assert_eq!(unchanged, Impact::default());
    }
}

#[test]
fn a_parameter_after_wrapped_type_parameters_is_part_of_the_signature() {
    let text = "export function combine<\n  T,\n>(\n  first: T,\n  second: T,\n): T {\n  return first\n}\n";
    let names = |old, new| Impact::of(text, &text.replace(old, new), "//").names;
    assert_eq!(names("  second: T,\n", ""), [Name::top_level("combine")].into());
    assert_eq!(names("return first", "return second"), [].into());
}

#[test]
fn a_restricted_visibility_is_not_a_name() {
    let before =
        "pub(crate) fn area() {}\npub(in crate::a) struct Point {\n    pub(super) x: u8,\n}\n";
    let words = |after: &str| {
        Impact::of(before, after, "//").names.into_iter().map(|it| it.word).collect::<Vec<_>>()
    };
    assert_eq!(words(&before.replace("area", "size")), ["area", "size"]);
    assert_eq!(words(&before.replace("u8", "u16")), ["Point", "x"]);
}
