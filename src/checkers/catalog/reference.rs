//! Generates the table of servers in the docs. On Windows one verdict is lower than it says.
#![cfg(unix)]

use std::fmt::Write;
use std::path::Path;

use super::BUILT_IN;
use crate::checkers::servers::recipes;
use crate::checkers::spec::{Protocol, Spec};
use crate::config::reference::assert_section;

/// Whether `tests/it/real` has a module for it.
fn is_tested(spec: &Spec) -> bool {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/real/special");
    spec.protocol == Protocol::Cargo
        || [&tests, &tests.with_file_name("untidy")]
            .iter()
            .any(|it| it.join(spec.name.replace('-', "_")).with_extension("rs").exists())
        || [tests.join("others.rs"), tests.with_file_name("untidy/others.rs")].iter().any(|file| {
            let (text, name) =
                (std::fs::read_to_string(file).unwrap(), spec.name.replace('-', "_"));
            text.contains(&format!("\n    {name}: ")) || text.contains(&format!("\nmod {name} {{"))
        })
}

#[test]
fn the_table_of_servers_is_current() {
    let mut table =
        "| Server | Languages | Used | Best verdict | Tested, and installed as | Worth knowing |\n\
        |---|---|---|---|---|---|\n"
            .to_owned();
    for spec in &BUILT_IN.servers {
        let used = match spec {
            Spec { only_if_configured: true, .. } => "if configured",
            Spec { optional: true, .. } => "if present",
            _ => "by default",
        };
        let verdict = match recipes::named(&spec.command[0]) {
            _ if spec.leaves_out.is_some() => "incomplete".into(),
            _ if spec.protocol != Protocol::Lsp || spec.host.is_some() => "proven".into(),
            recipe => serde_json::json!(recipe.unwrap_or_else(recipes::fallback).best_verdict()),
        };
        let package = spec.install.last().and_then(|way| way["packages"][0].as_str());
        let tested = match package {
            _ if !is_tested(spec) => "no".to_owned(),
            Some(package) => format!("yes, `{package}`"),
            None => "yes".to_owned(),
        };
        let (name, languages) = (&spec.name, spec.languages.join(", "));
        let caveat =
            format!("{} {}", spec.side_effects.as_deref().unwrap_or_default(), spec.caveat);
        let caveat = caveat.trim();
        let verdict = verdict.as_str().unwrap();
        writeln!(table, "| `{name}` | {languages} | {used} | {verdict} | {tested} | {caveat} |")
            .unwrap();
        assert!(is_tested(spec) || spec.install.is_empty(), "{name} is installed untested");
    }
    assert_section("docs/servers.md", "servers", &table);
}
