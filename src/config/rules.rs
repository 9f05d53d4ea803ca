//! `[lsp.rules]`: how much the findings with certain codes count.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a rule makes of the findings that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleLevel {
    /// They are dropped.
    Off,
    /// They are warnings.
    Warning,
    /// They are errors, even if a stand-in found them.
    Error,
}

/// Levels by `CHECKER/CODE`.
pub(crate) type Rules = BTreeMap<String, RuleLevel>;

/// The level of the most specific rule that matches, which is the one with the most characters
/// besides `*`. Case is ignored in a checker's name, since servers capitalise theirs.
pub(crate) fn level(rules: &Rules, checker: &str, code: Option<&str>) -> Option<RuleLevel> {
    let matching = rules.iter().filter(|(key, _)| {
        key.split_once('/').is_some_and(|(name, pattern)| {
            name.eq_ignore_ascii_case(checker) && is_match(pattern, code.unwrap_or_default())
        })
    });
    let specificity = |key: &str| (key.replace('*', "").len(), !key.contains('*'));
    matching.max_by_key(|(key, _)| specificity(key)).map(|(_, level)| *level)
}

/// Codes hold slashes and brackets, so only `*` is special, unlike in a glob.
fn is_match(pattern: &str, code: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == code };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = code.strip_prefix(first).and_then(|it| it.strip_suffix(last));
    middle.split('*').fold(inner, |left, part| Some(left?.split_once(part)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_rule_wins() {
        let rules: Rules = toml::from_str(
            "'a/*' = 'warning'\n'a/x/*-y*' = 'off'\n'a/x/w-y' = 'error'\n'b/f(1)' = 'off'",
        )
        .unwrap();
        for (checker, code, expected) in [
            ("a", None, Some(RuleLevel::Warning)),
            ("A", Some("x/v-yz"), Some(RuleLevel::Off)),
            ("a", Some("x/w-y"), Some(RuleLevel::Error)),
            ("a", Some("x/v"), Some(RuleLevel::Warning)),
            ("b", Some("f(1)"), Some(RuleLevel::Off)),
            ("b", Some("f(11)"), None),
        ] {
            assert_eq!(level(&rules, checker, code), expected, "{checker}/{code:?}");
        }
    }
}
