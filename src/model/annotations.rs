//! Python's functions without type annotations, whose bodies mypy does not check by default.

use super::certainty::{enclosing_function, is_a_function};
use super::text::lines;

pub(crate) fn has_an_unannotated_function(text: &str) -> bool {
    let all = lines(text);
    (0..all.len()).any(|at| is_a_function(all[at]) && lacks_annotations(&all[at..]))
}

pub(crate) fn is_in_an_unannotated_function(lines: &[&str], line: usize) -> bool {
    enclosing_function(lines, line).is_some_and(|at| lacks_annotations(&lines[at..]))
}

/// Of the function that begins these lines. A colon in a default value counts as an annotation.
fn lacks_annotations(lines: &[&str]) -> bool {
    let mut head = String::new();
    for line in lines {
        head += line;
        if head.matches('(').count() <= head.matches(')').count() {
            break;
        }
    }
    head.matches(':').count() == 1 && !head.contains("->")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_function_decides() {
        for (text, expected) in [
            ("def f(a, b=1):\n    x", true),
            ("async def f(\n    a,\n):\n    if a:\n        x", true),
            ("def f(a) -> int:\n    def g():\n        x", true),
            ("def f(a):\n    def g() -> int:\n        x", false),
            ("def f(\n    a: int,\n):\n    x", false),
            ("def f(a):  # type: (int) -> int\n    x", false),
            ("def f(a):\n    pass\nx", false),
        ] {
            let all = lines(text);
            assert_eq!(is_in_an_unannotated_function(&all, all.len() - 1), expected, "{text}");
        }
        let found = ["def f(a): pass", "def f(a: A): pass", "undef(a):"];
        assert_eq!(found.map(has_an_unannotated_function), [true, false, false]);
    }
}
