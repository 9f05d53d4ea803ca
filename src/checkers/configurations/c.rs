//! Macros that turn on the lines which the preprocessor has skipped.

use super::passage::{BuildConfiguration, Elsewhere, Passage};
use crate::checkers::language::{extension, is_header, name};
use crate::model::condition::{Condition, c::regions};
use crate::model::text::is_word_character;

const OF_SYSTEMS: [&str; 7] = ["WIN32", "WIN64", "WINDOWS", "APPLE", "ANDROID", "linux", "unix"];

pub(crate) fn place(passage: &Passage) -> Vec<Elsewhere> {
    let is_skipped = |line: usize| passage.inactive.iter().any(|it| it.contains(&line));
    let mut regions = if passage.inactive.is_empty() { Vec::new() } else { regions(&passage.text) };
    regions.retain(|it| is_skipped(it.lines.start));
    let conditions = passage.by_condition(|line| Condition::at(&regions, line));
    let skipped = conditions.into_iter().filter_map(|(condition, lines)| {
        let flags = condition.flags();
        // Without a flag it is `#if 0`. Each includer decides on the language.
        (!flags.is_empty() && !flags.contains("__cplusplus")).then_some(())?;
        let configuration = macros_for(&condition).ok_or_else(|| condition.to_string());
        Some(Elsewhere { lines, ..passage.only_in(configuration) })
    });
    let has_templates = name(&passage.path) == "cpp" && passage.text.contains("#include");
    let templates = BuildConfiguration(vec![BuildConfiguration::TEMPLATES.to_owned()]);
    let is_compiled = !is_header(&passage.path) || extension(&passage.path) != "h";
    (has_templates && is_compiled)
        .then(|| passage.needs(Ok(templates)))
        .into_iter()
        .chain(skipped)
        .collect()
}

/// The compiler's own macros stand for another system or compiler, whose headers are not here.
fn macros_for(condition: &Condition) -> Option<BuildConfiguration> {
    let is_the_projects = |flag: &str| {
        flag.starts_with(char::is_alphabetic)
            && flag.chars().all(is_word_character)
            && !OF_SYSTEMS.contains(&flag)
    };
    let choices = condition.choices(is_the_projects);
    let defined = choices.iter().find(|set| condition.holds(&|it| set.contains(&it)))?;
    let argument = |flag| format!("-{}{flag}", if defined.contains(flag) { 'D' } else { 'U' });
    Some(BuildConfiguration(choices.last()?.iter().map(argument).collect()))
        .filter(|it| !it.is_active())
}
