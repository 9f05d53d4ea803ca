//! What a project's `composer.json` says of where its classes are.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::lsp::decode::items;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::escape::relative_name;
use crate::model::position::{Encoding, LineIndex};
use crate::model::uri::normalize;

pub(super) fn lacks_packages(manifest: &Value, root: &Path) -> bool {
    let names = ["require", "require-dev"].into_iter().filter_map(|key| manifest[key].as_object());
    let folder = manifest["config"]["vendor-dir"].as_str().unwrap_or("vendor");
    names.flat_map(|it| it.keys()).any(|name| name.contains('/')) && !root.join(folder).exists()
}

/// The error of a file whose one class the autoloader would look for elsewhere. A server finds a class in any file.
pub(super) fn misplaced_class(
    manifest: &Value,
    root: &Path,
    path: &Path,
    text: &str,
) -> Option<Diagnostic> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:(?:final|abstract|readonly) )*(namespace|class|interface|trait|enum) +([\w\\]+)").expect("the pattern is valid")
    });
    let [namespace, class] =
        <[_; 2]>::try_from(DECLARATION.captures_iter(text).collect::<Vec<_>>()).ok()?;
    let name =
        (&namespace[1] == "namespace").then(|| format!("{}\\{}", &namespace[2], &class[2]))?;
    let rules = &manifest["autoload"];
    let folders = |list| {
        items(list)
            .iter()
            .chain([list])
            .filter_map(Value::as_str)
            .map(|it| normalize(&root.join(it)))
    };
    let (mut expected, mut is_under_a_rule) = (Vec::new(), false);
    for (prefix, list) in rules["psr-4"].as_object()? {
        is_under_a_rule |= folders(list).any(|folder| path.starts_with(folder));
        let rest = name.strip_prefix(prefix).map(|it| it.replace('\\', "/") + ".php");
        expected.extend(
            rest.iter().flat_map(|rest| folders(list).map(move |folder| folder.join(rest))),
        );
    }
    let is_listed =
        ["classmap", "files"].iter().any(|key| folders(&rules[key]).any(|it| path.starts_with(it)));
    (is_under_a_rule && !is_listed && !expected.iter().any(|it| it == path)).then_some(())?;
    let message = format!(
        "Composer's autoloader looks for {name} in {}",
        relative_name(expected.first()?, root)
    );
    let (index, at) = (LineIndex::new(text, Encoding::Utf32), class.get(2)?);
    let error = Diagnostic::new(path, index.position(at.start()), Severity::Error, message);
    Some(Diagnostic {
        source: Some("composer".into()),
        code: Some("psr-4".into()),
        ..error.ending_at(index.position(at.end()))
    })
}
