//! Cargo checks unit tests alone only under its `test` profile, while a run for all targets uses `dev`. Where a
//! project sets the two apart, all would be compiled twice, and `cfg(debug_assertions)` could differ.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::checkers::discovery::cargo::MANIFEST;
use crate::checkers::discovery::marker::upward;
use crate::checkers::discovery::project_file;

pub(super) const TEST_PROFILE: &str = "--profile=test";
/// What `dev` has where a project sets nothing.
const DEFAULTS: [(&str, &str); 6] = [
    ("opt-level", "0"),
    ("debug", "true"),
    ("debug-assertions", "true"),
    ("overflow-checks", "true"),
    ("lto", "false"),
    ("incremental", "true"),
];

/// The arguments that give `test` the settings of `dev` in the workspace at `root`.
pub(super) fn like_dev(root: &Path, top: &Path) -> BTreeSet<String> {
    let files = upward(root, top).map(|it| it.join(".cargo/config.toml"));
    let files: Vec<_> = files
        .chain([root.join(MANIFEST)])
        .map(|it| Value::clone(&project_file::read(&it)))
        .collect();
    overrides(&files)
}

/// Of two `files`, the earlier counts.
fn overrides(files: &[Value]) -> BTreeSet<String> {
    let of_dev = |path: &[&str]| {
        let mut values =
            files.iter().map(|it| path.iter().fold(&it["profile"]["dev"], |it, key| &it[key]));
        values.find(|it| !it.is_null()).map(Value::to_string)
    };
    let argument = |path: Vec<&str>| {
        let key = *path.last()?;
        let default = || DEFAULTS.iter().find(|it| it.0 == key).map(|it| it.1.to_owned());
        let value = of_dev(&path).or_else(|| of_dev(&[key])).or_else(default)?;
        let quoted: Vec<_> = path.into_iter().map(|it| Value::from(it).to_string()).collect();
        Some(format!("--config=profile.test.{}={value}", quoted.join(".")))
    };
    files.iter().flat_map(|it| settings(&it["profile"]["test"])).filter_map(argument).collect()
}

/// The keys that lead to each value in a table.
fn settings(table: &Value) -> Vec<Vec<&str>> {
    let Some(table) = table.as_object() else { return vec![Vec::new()] };
    let paths = table.iter().flat_map(|(key, value)| {
        settings(value).into_iter().map(move |rest| [vec![key.as_str()], rest].concat())
    });
    paths.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_setting_of_the_test_profile_gets_the_value_of_dev() {
        let settings = json!({"profile": {"dev": {"debug": "limited"}}});
        let manifest = json!({"profile": {
            "dev": {"debug": 0, "package": {"a": {"opt-level": 2}}},
            "test": {"debug": 2, "inherits": "dev", "package": {"a": {"opt-level": 3}, "*": {"opt-level": 3}}},
        }});
        let expected = [
            r#"--config=profile.test."debug"="limited""#,
            r#"--config=profile.test."package"."*"."opt-level"=0"#,
            r#"--config=profile.test."package"."a"."opt-level"=2"#,
        ];
        assert_eq!(overrides(&[settings, manifest]), expected.map(str::to_owned).into());
        assert!(overrides(&[json!({"profile": {"dev": {"debug": 0}}}), Value::Null]).is_empty());
    }
}
