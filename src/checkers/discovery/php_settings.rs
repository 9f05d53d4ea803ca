//! Reads the configurations of PHPStan and Psalm, as far as they say which files are checked.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

/// PHPStan's format is YAML with tabs, and with values that YAML would have quoted. Only its lists of
/// paths are given, each as one flat list.
pub(super) fn of_phpstan(text: &str) -> Option<Value> {
    static BARE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)(-|:) +([%*@][^\r\n]*)"));
    let text = text.replace('\t', "    ").replace(" (?)", "");
    let all: Value = serde_saphyr::from_str(&BARE.replace_all(&text, "$1 '$2'")).ok()?;
    let mut parameters = json!({});
    for key in ["paths", "excludePaths"] {
        let Some(value) = all["parameters"].get(key) else { continue };
        let lists = value.as_object().map_or_else(|| vec![value], |it| it.values().collect());
        let paths =
            lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        parameters[key] = paths.map(glob).collect();
    }
    Some(json!({"parameters": parameters}))
}

/// Its `*` also spans folders.
fn glob(path: &str) -> String {
    let path = path.trim_start_matches("%currentWorkingDirectory%/");
    let segments = path.trim_start_matches("%rootDir%/../../../").split('/');
    segments.map(|it| if it == "*" { "**" } else { it }).collect::<Vec<_>>().join("/")
}

/// Gives its `projectFiles` as `include` and `exclude`.
pub(super) fn of_psalm(text: &str) -> Option<Value> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)<!--.*?-->"));
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#"\bname\s*=\s*["']([^"']*)"#));
    let text = COMMENT.replace_all(text, "");
    let files = text.split_once("<projectFiles")?.1.split_once("</projectFiles")?.0;
    let (before, rest) = files.split_once("<ignoreFiles").unwrap_or((files, ""));
    let (ignored, after) = rest.split_once("</ignoreFiles").unwrap_or(("", rest));
    let names =
        |part: &str| NAME.captures_iter(part).map(|it| it[1].to_owned()).collect::<Vec<_>>();
    let include = [names(before), names(after)].concat();
    Some(json!({"include": include, "exclude": names(ignored)}))
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
