//! The parts of a message that say where something is. They can change while the problem does not.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Without the numbered source lines that some checkers draw under their words, as React's lint rules do.
pub(crate) fn without_excerpts(message: &str) -> Cow<'_, str> {
    static EXCERPT: LazyLock<Regex> = LazyLock::new(|| {
        let (place, numbered, marker) = (r"\n.*:\d+:\d+", r"\n[ >]*\d+ *\|.*", r"\n +(\|.*|…)");
        Regex::new(&format!("({place})?{numbered}({numbered}|{marker})*"))
            .expect("the pattern is valid")
    });
    if message.contains('|') { EXCERPT.replace_all(message, "") } else { message.into() }
}

/// Without excerpts, and without the numbers in such as `a.go:12:3` or `line 12`.
pub(crate) fn without_places(message: &str) -> String {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        let (numbers, words) = ("[0-9]+([-,:][0-9]+)*", "(?i-u:(line|column|row)s? )");
        let in_brackets = r"\([0-9]+:[0-9]+\)";
        Regex::new(&format!("(?<lead>:|{words}){numbers}|{in_brackets}"))
            .expect("the pattern is valid")
    });
    PLACE.replace_all(&without_excerpts(message), "$lead").into()
}

/// Without the modules before a type, as in `shapes::Size`. rustc gives them only while it knows of another
/// type of that name, anywhere.
pub(crate) fn without_modules(message: &str) -> Cow<'_, str> {
    static MODULES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b([a-z_][a-z0-9_]*::)+(?<initial>[A-Z])").expect("the pattern is valid")
    });
    if message.contains("::") { MODULES.replace_all(message, "$initial") } else { message.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_stays_the_same_when_its_lines_move() {
        let drawn = |line: u32, above: &str| {
            let before = line - 1;
            format!(
                "No.\n\n/p/a.ts:{line}:5\n  {before} | {above}\n> {line} |     it = 1\n     |     ^^ here\n\nSo mend it."
            )
        };
        for (earlier, later) in [
            (drawn(9, "// old"), drawn(12, "// new")),
            ("see a.go:9:1".into(), "see a.go:12:3".into()),
            ("defined on line 9 column 1".into(), "defined on line 12 column 3".into()),
            ("Lines 9-11 repeat".into(), "Lines 12-14 repeat".into()),
            ("Unexpected token (9:1)".into(), "Unexpected token (12:3)".into()),
            ("at main.tf:9,1-20".into(), "at main.tf:12,3-22".into()),
        ] {
            assert_eq!(without_places(&earlier), without_places(&later));
        }
        assert_eq!(without_excerpts(&drawn(9, "")), "No.\n\n\nSo mend it.");
    }

    #[test]
    fn other_numbers_and_bars_stay() {
        for message in ["Expected 2 arguments, but got 1.", "Type '1 | 2' is not\n  | 3 (1, 2)"] {
            assert_eq!(without_places(message), message);
        }
    }
}
