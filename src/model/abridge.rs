//! Shortens a long message by leaving out what explains least.

use std::borrow::Cow;

use super::escape::{one_line, shorten};

/// A quoted type is cut to the first of these lengths with which the message fits.
const QUOTE_CHARACTERS: [usize; 3] = [200, 80, 40];

/// A message that is too long for `room` characters, reduced to its first line and the innermost of its
/// indented reasons. For an overloaded call, those say why each overload fails, and the lines between
/// only repeat the signatures. The result may still be too long.
pub(crate) fn abridge(message: &str, room: usize) -> Cow<'_, str> {
    let fits = |text: &str| text.chars().nth(room).is_none();
    if fits(message) || fits(&one_line(message)) {
        return message.into();
    }
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let lines: Vec<_> = message.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut kept = Vec::new();
    for (index, line) in lines.iter().enumerate().take(1000) {
        let is_innermost = lines.get(index + 1).is_none_or(|next| indent(next) <= indent(line));
        if (index == 0 || is_innermost) && !kept.contains(&line.trim()) {
            kept.push(line.trim());
        }
    }
    let mut abridged = kept.join("\n");
    for length in QUOTE_CHARACTERS {
        if !fits(&abridged) {
            let lines: Vec<_> = kept.iter().map(|line| with_short_quotes(line, length)).collect();
            abridged = lines.join("\n");
        }
    }
    abridged.into()
}

fn with_short_quotes(line: &str, length: usize) -> String {
    let Some(quote) = line.chars().find(|c| "'\"`".contains(*c)) else { return line.to_owned() };
    let cut = |(index, part): (usize, &str)| {
        if index % 2 == 1 { shorten(part, length) } else { part.to_owned() }
    };
    line.split(quote).enumerate().map(cut).collect::<Vec<_>>().join(&quote.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_overloads_the_reasons_stay() {
        let long = "{ a: number; }".repeat(40);
        let overload = |number, reason| {
            format!(
                "\n  Overload {number} of 3, '({long}): void', gave the following error.\
                 \n    Argument of type '{long}' is not assignable.\n      {reason}"
            )
        };
        let message = [
            "No overload matches this call.".to_owned(),
            overload(1, "No 'b'."),
            overload(2, "No 'c'."),
            overload(3, "No 'b'."),
        ]
        .concat();
        assert_eq!(abridge(&message, 400), "No overload matches this call.\nNo 'b'.\nNo 'c'.");
        assert_eq!(abridge(&message, 9000), message);
    }

    #[test]
    fn a_long_type_gives_way_to_the_words_after_it() {
        let message = format!("Type '{}' lacks 'size'.", "x".repeat(900));
        assert_eq!(abridge(&message, 110), format!("Type '{}…' lacks 'size'.", "x".repeat(79)));
    }
}
