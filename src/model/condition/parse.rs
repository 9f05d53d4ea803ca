//! Reads a condition, whether it is written with operators or as calls of `all`, `any` and `not`.

use std::sync::LazyLock;

use regex::Regex;

use super::Condition;

/// Bounds the depth of the recursion.
const MAX_TOKENS: usize = 400;

impl Condition {
    pub(crate) fn parse(text: &str) -> Self {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"[\w.]+(\s*=\s*"[^"]*")?|&&|\|\||\S"#).expect("the pattern is valid")
        });
        let tokens: Vec<_> = TOKEN.find_iter(text).map(|it| it.as_str()).collect();
        let mut rest = &tokens[..tokens.len().min(MAX_TOKENS)];
        let whole = any(&mut rest).filter(|_| rest.is_empty() && tokens.len() <= MAX_TOKENS);
        whole.unwrap_or_else(|| Self::Flag(text.trim().to_owned()))
    }
}

type Tokens<'a, 'b> = &'a mut &'b [&'b str];

fn skips(tokens: Tokens<'_, '_>, token: &str) -> bool {
    tokens.first() == Some(&token) && tokens.split_off_first().is_some()
}

fn any(tokens: Tokens<'_, '_>) -> Option<Condition> {
    let mut alternatives = vec![vec![operand(tokens)?]];
    loop {
        if skips(tokens, "||") {
            alternatives.push(Vec::new());
        } else if !skips(tokens, "&&") {
            return Some(Condition::Any(alternatives.into_iter().map(Condition::All).collect()));
        }
        alternatives.last_mut()?.push(operand(tokens)?);
    }
}

fn operand(tokens: Tokens<'_, '_>) -> Option<Condition> {
    Some(match *tokens.split_off_first()? {
        "!" => operand(tokens)?.negated(),
        "defined" => operand(tokens)?,
        "(" => any(tokens).filter(|_| skips(tokens, ")"))?,
        "0" | "false" => Condition::Any(Vec::new()),
        "1" | "true" => Condition::All(Vec::new()),
        call @ ("all" | "any" | "not") if skips(tokens, "(") => {
            let mut arguments = Vec::new();
            while !skips(tokens, ")") {
                arguments.push(operand(tokens)?);
                skips(tokens, ",");
            }
            match call {
                "all" => Condition::All(arguments),
                "any" => Condition::Any(arguments),
                _ => arguments.pop()?.negated(),
            }
        }
        flag if flag.starts_with(|c: char| c.is_alphanumeric() || c == '_') => {
            Condition::Flag(flag.replace([' ', '"'], ""))
        }
        _ => return None,
    })
}
