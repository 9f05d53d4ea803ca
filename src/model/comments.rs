//! Removes from a text what is not code, knowing little more of its language than the comment marker.

use crate::model::text::{is_word_character, lines};

/// The lines without comments and multi-line strings. Regular expressions, and brackets in strings,
/// are blanked.
pub(crate) fn without_comments(text: &str, comment: &str) -> Vec<String> {
    let mut scanner = Scanner::new(text, comment);
    lines(text).into_iter().map(|line| scanner.strip(line)).collect()
}

/// For each line of JavaScript, whether all of it is inside a template string. None is, if that is in doubt.
pub(crate) fn template_lines(text: &str) -> Vec<bool> {
    let mut scanner = Scanner::new(text, "//");
    let is_inside = |line: &str| {
        let was_open = scanner.closer == Some("`");
        scanner.strip(line);
        was_open && !line.contains('`')
    };
    let all: Vec<_> = lines(text).into_iter().map(is_inside).collect();
    if scanner.has_a_stray_backtick { vec![false; all.len()] } else { all }
}

/// A kind of comment or string that may span lines.
struct Span<'a> {
    opener: &'static str,
    closer: &'static str,
    /// The text from the last closer on. An opener that nothing closes is taken for a stray
    /// character, or it would hide the rest of the file.
    last_closer: &'a str,
}

struct Scanner<'a> {
    comment: &'a str,
    spans: Vec<Span<'a>>,
    escapes_backticks: bool,
    /// What ends the span that is open.
    closer: Option<&'static str>,
    has_a_stray_backtick: bool,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, comment: &'a str) -> Self {
        let delimiters: &[(&str, &str)] = match comment {
            "#" => &[("\"\"\"", "\"\"\""), ("'''", "'''")],
            "--" => &[("--[[", "]]"), ("[[", "]]")],
            _ => &[("/*", "*/"), ("`", "`")],
        };
        let span = |&(opener, closer): &(&'static str, &'static str)| {
            Some(Span { opener, closer, last_closer: &text[text.rfind(closer)?..] })
        };
        Self {
            comment,
            spans: delimiters.iter().filter_map(span).collect(),
            // Go's raw strings have no escapes.
            escapes_backticks: !text.lines().any(|line| line.starts_with("package ")),
            closer: None,
            has_a_stray_backtick: false,
        }
    }

    /// `line` is a slice of the text.
    fn strip(&mut self, line: &str) -> String {
        let (mut code, mut rest, mut quote) = (String::new(), line, None);
        let mut may_have_regex = self.comment == "//";
        while let Some(c) = rest.chars().next() {
            let mut width = c.len_utf8();
            let escaped = || rest[c.len_utf8()..].chars().next().filter(|_| c == '\\');
            if let Some(closer) = self.closer {
                if rest.starts_with(closer) {
                    (self.closer, width) = (None, closer.len());
                } else if closer == "`" && self.escapes_backticks {
                    width += escaped().map_or(0, char::len_utf8);
                }
            } else if let Some(open) = quote {
                width += escaped().map_or(0, char::len_utf8);
                quote = (c != open).then_some(open);
                code.push(if "()[]{}".contains(c) { '_' } else { c });
            } else if let Some(span) = self.spans.iter().find(|span| span.opens(rest)) {
                (self.closer, width) = (Some(span.closer), span.opener.len());
            } else if rest.starts_with(self.comment) {
                break;
            } else if c == '/' && may_have_regex && expects_operand(&code) {
                // After one failure the line is not searched again, which keeps the work linear.
                let length = regex_length(rest);
                (may_have_regex, width) = (length.is_some(), length.unwrap_or(width));
                // The shape of the line must still change with the expression.
                code.extend(
                    rest[..width]
                        .chars()
                        .map(|c| if c.is_alphanumeric() || c == '/' { c } else { '_' }),
                );
            } else {
                quote = matches!(c, '"' | '\'').then_some(c);
                self.has_a_stray_backtick |= c == '`';
                code.push(c);
            }
            rest = &rest[width..];
        }
        code
    }
}

impl Span<'_> {
    fn opens(&self, rest: &str) -> bool {
        rest.strip_prefix(self.opener)
            .is_some_and(|inside| inside.as_ptr() <= self.last_closer.as_ptr())
    }
}

/// Whether a slash after `code` would start a regular expression, rather than divide or close a tag.
fn expects_operand(code: &str) -> bool {
    let code = code.trim_end();
    let is_last_word = |word: &&str| {
        code.strip_suffix(word).is_some_and(|before| !before.ends_with(is_word_character))
    };
    code.is_empty()
        || code.ends_with(['(', '[', '{', ',', ';', ':', '=', '!', '&', '|', '?'])
        || code.ends_with("=>")
        || ["return", "case", "default", "yield", "await"].iter().any(is_last_word)
}

/// The length in bytes of the regular expression at the start of `rest`, with both its slashes.
fn regex_length(rest: &str) -> Option<usize> {
    let (mut bytes, mut is_in_class) = (rest.bytes().enumerate().skip(1), false);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' | b']' => is_in_class = byte == b'[',
            // A slash that opens a comment shows that the first one was a division.
            b'/' if !is_in_class => {
                return (!rest[at + 1..].starts_with(['/', '*'])).then_some(at + 1);
            }
            _ => {}
        }
    }
    None
}
