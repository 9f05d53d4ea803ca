//! Which kinds of target a cargo command checks.

pub(super) const ALL_TARGETS: &str = "--all-targets";
/// Each argument for one kind, with how that for one target of the kind begins.
const KINDS: [(&str, &str); 5] = [
    ("--lib", "--lib"),
    ("--bins", "--bins"),
    ("--tests", "--test="),
    ("--examples", "--example="),
    ("--benches", "--bench="),
];
const NARROWING: [&str; 6] = ["--bin", "--test", "--example", "--bench", "--package", "--exclude"];

/// The arguments by which a command selects kinds of target in all packages.
pub(super) struct Selector<'a>(Vec<&'a str>);

impl<'a> Selector<'a> {
    /// `None` unless the command checks all tests, and names no package or target.
    pub(super) fn of(words: &[&'a str]) -> Option<Self> {
        let is_narrowing = |word: &&str| {
            word.starts_with("-p")
                || word.split('=').next().is_some_and(|it| NARROWING.contains(&it))
        };
        let is_for_all = words.iter().any(|it| ["--workspace", "--all"].contains(it));
        let selector = Self(words.iter().copied().filter(|it| selects_a_kind(it)).collect());
        (is_for_all && !words.iter().any(is_narrowing) && selector.covers("--test="))
            .then_some(selector)
    }

    /// Whether the command checks what `argument` selects.
    pub(super) fn covers(&self, argument: &str) -> bool {
        self.0.contains(&ALL_TARGETS)
            || KINDS.iter().any(|(all, one)| self.0.contains(all) && argument.starts_with(one))
    }
}

/// Puts `arguments` in place of the words that select kinds of target.
pub(super) fn replace<'a>(words: &mut Vec<&'a str>, arguments: &'a [String]) {
    if let Some(at) = words.iter().position(|it| selects_a_kind(it)) {
        words.retain(|it| !selects_a_kind(it));
        words.splice(at..at, arguments.iter().map(String::as_str));
    }
}

fn selects_a_kind(word: &str) -> bool {
    word == ALL_TARGETS || KINDS.iter().any(|(all, _)| *all == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_covers_the_kinds_that_it_names() {
        let covered = |command: &str| {
            let words: Vec<_> = command.split(' ').collect();
            let selector = Selector::of(&words)?;
            let all = ["--lib", "--bins", "--test=a", "--example=a", "--bench=a"].into_iter();
            Some(all.filter(|it| selector.covers(it)).collect::<Vec<_>>().join(" "))
        };
        for (command, expected) in [
            ("--workspace --all-targets", Some("--lib --bins --test=a --example=a --bench=a")),
            ("--all --examples --tests --benches", Some("--test=a --example=a --bench=a")),
            ("--workspace --lib --tests", Some("--lib --test=a")),
            ("--workspace --lib --examples", None),
            ("--workspace --tests --example a", None),
            ("--workspace --tests --exclude=a", None),
            ("--workspace --tests -pa", None),
            ("--all-targets", None),
        ] {
            assert_eq!(covered(command).as_deref(), expected, "{command}");
        }
    }
}
