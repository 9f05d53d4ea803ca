//! Which of intelephense's errors are certain to fail when the code is run.

use super::sources::Sources;
use crate::delta::diff::Diff;
use crate::model::certainty::Site;
use crate::model::kind::Kind;
use crate::model::matching::line_of;
use crate::model::text::mentions;

/// With any of these, a function may have variables that it does not assign.
const BRINGING_VARIABLES: [&str; 6] =
    ["extract", "include", "include_once", "require", "require_once", "eval"];
/// With these, code asks whether a name is there before it uses it.
const GUARDS: [&str; 5] =
    ["_exists(", "is_callable(", "defined(", "extension_loaded(", "PHP_VERSION"];

pub(super) fn is_certain(site: &Site<'_>, sources: &Sources<'_>, diff: &Diff) -> bool {
    let holds =
        |words: &[&str]| site.lines.iter().any(|line| words.iter().any(|it| line.contains(it)));
    let Some(name) = site.last_word().map(|it| it.text.trim_start_matches('$')) else {
        return site.error.kind == Some(Kind::Unloadable);
    };
    match site.error.kind {
        Some(Kind::Unloadable) => true,
        // A template gets its variables from whoever includes it.
        _ if site.marked().starts_with('$') => {
            let above = &site.lines[..site.lines.len().min(line_of(site.error) + 1)];
            let brings_some = |line: &&str| {
                BRINGING_VARIABLES.iter().any(|it| mentions(line, it)) || line.contains("$$")
            };
            enclosing_function(above).is_some_and(|start| !above[start..].iter().any(brings_some))
        }
        _ if diff.removes(name) => true,
        _ if holds(&GUARDS) => false,
        // A name that the project relies on may come from an extension or an alias, unless it only lacks its `use`.
        Some(Kind::Name) => !sources.used_before(name) || is_declared_or_imported(name, sources),
        // The value may be of a subclass, which has it.
        _ => {
            !sources.used_before(name)
                && !sources.define(name)
                && !sources.may_be_of_a_package(name)
        }
    }
}

fn is_declared_or_imported(name: &str, sources: &Sources<'_>) -> bool {
    let declarations = ["class", "interface", "trait", "enum"].map(|it| format!("{it} {name}"));
    let import = format!("\\{name};");
    let is_one = |line: &str| {
        (line.starts_with("use ") && line.ends_with(&import))
            || declarations.iter().any(|it| mentions(line, it))
    };
    sources.texts().any(|text| text.contains(name) && text.lines().any(is_one))
}

/// Where the innermost function begins that is still open at the last of these lines.
fn enclosing_function(lines: &[&str]) -> Option<usize> {
    let (last, earlier) = lines.split_last()?;
    let (mut closed, mut is_in_a_block) = (0_usize, false);
    for (number, line) in earlier.iter().enumerate().rev() {
        for brace in line.chars().rev().filter(|it| "{}".contains(*it)) {
            is_in_a_block = brace == '{' && closed == 0;
            closed = if brace == '}' { closed + 1 } else { closed.saturating_sub(1) };
        }
        if is_in_a_block && mentions(line, "function") {
            return Some(number);
        }
    }
    mentions(last, "function").then_some(earlier.len())
}
