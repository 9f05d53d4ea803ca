//! What other files can see of one in Java, C# or PHP: all but the bodies of its methods.

use crate::model::comments::without_comments;
use crate::model::text::{identifiers, lines};

const OF_TYPES: [&str; 7] =
    ["class", "record", "struct", "interface", "enum", "namespace", "extension"];

/// Leaves out the lines that lie wholly inside a body. `None` if the braces cannot be followed.
pub(super) fn without_bodies(text: &str) -> Option<String> {
    // These strings may span lines, a preprocessor may skip a brace, and PHP defines constants anywhere.
    (!["\"\"\"", "@\"", "@$\"", "#if", "<<<", "?>\n", "define("]
        .iter()
        .any(|it| text.contains(it)))
    .then_some(())?;
    let (mut kept, mut header) = (String::new(), String::new());
    let is_php = text.contains("<?php");
    let (mut depth, mut body_at) = (0_usize, None);
    for (line, code) in lines(text).into_iter().zip(without_comments(text, "//")) {
        let mut is_inside = body_at.is_some();
        for character in code.chars().chain([' ']) {
            match character {
                '{' => {
                    body_at = body_at.or(is_of_a_method(&header, is_php).then_some(depth));
                    depth += 1;
                }
                '}' => {
                    depth = depth.checked_sub(1)?;
                    body_at = body_at.filter(|at| depth > *at);
                    is_inside &= body_at.is_some();
                }
                _ => header.push(character),
            }
            if "{};".contains(character) {
                header.clear();
            }
        }
        kept.extend((!is_inside).then_some([line, "\n"]).into_iter().flatten());
    }
    (depth == 0).then_some(kept)
}

fn is_of_a_method(header: &str, is_php: bool) -> bool {
    // PHP declares functions and classes under an `if` too.
    let has_parameters = if is_php {
        header.contains("function ")
    } else {
        header.split(" throws ").next().unwrap_or(header).trim_end().ends_with(')')
    };
    has_parameters && !identifiers(header).any(|it| OF_TYPES.contains(&it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_inside_a_method_is_hidden() {
        for (text, is_hidden) in [
            ("class A {\n  int f() {\n    return X;\n  }\n}", true),
            (
                "class A {\n  void f()\n    throws E\n  {\n    if (a) {\n g(\"}\"); }\n X();\n  }\n}",
                true,
            ),
            ("class A {\n  int f() {\n  }\n  int X;\n}", false),
            ("class A {\n  int f() {\n  } int X;\n}", false),
            ("<?php\nif (a()) {\n  function X() {}\n}", false),
            ("class A {\n  extension(string s) {\n    int X => 1;\n  }\n}", false),
            ("<?php class A {\n  function f(): int\n  {\n    return X;\n  }\n}", true),
            ("record A(int a) {\n  int X;\n}", false),
            ("class A<T> : B(1) where T : new() {\n  int X;\n}", false),
            ("class A {\n  @B(a = {\n X\n}) int a;\n}", false),
            ("class A {\n  int f() {\n  s = @\"\n{\";}\n int X;\n}", false),
            ("class A {\n  int f() {\n    X;\n}", false),
        ] {
            assert_eq!(
                without_bodies(text).is_some_and(|it| !it.contains('X')),
                is_hidden,
                "{text}"
            );
        }
    }
}
