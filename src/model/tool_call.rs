//! A tool call, reduced to what it may have changed.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::change_set::Content;
use crate::model::{digest, patch};

const PATH_KEYS: [&str; 6] = ["path", "file_path", "filePath", "file", "filename", "target_file"];
const PATCH_KEYS: [&str; 5] = ["patch", "patchText", "input", "diff", "command"];

/// One call of one of the agent's tools.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct ToolCall {
    pub(crate) id: String,
    #[serde(rename = "effect")]
    pub(crate) kind: Kind,
    pub(crate) paths: Vec<PathBuf>,
    /// What the first file held before the call, if the agent says.
    pub(crate) original: Option<Content>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    #[serde(rename = "Reads")]
    Read,
    /// Changes the files that it names.
    #[serde(rename = "Edits")]
    Edit,
    /// May change any file.
    #[serde(rename = "Runs")]
    Command,
    /// A whole turn of an agent whose calls we hear of too late. It owns what no other call does.
    #[serde(rename = "Spans")]
    Turn,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// It did what it was asked to.
    Succeeded,
    /// It did not. Whatever it changed all the same is checked.
    Failed,
}

impl ToolCall {
    /// A call by its tool's name and JSON arguments. The paths of `edit_file`, `write_file`,
    /// `read_file` and `apply_patch` are read from the arguments. Any other tool is taken to be a
    /// [`command`](Self::command), unless given [paths](Self::with_paths).
    pub fn new(tool: &str, arguments: &Value) -> Self {
        // Some model APIs hand over the arguments as a string of JSON.
        let parsed = arguments
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok())
            .filter(Value::is_object);
        let arguments = parsed.as_ref().unwrap_or(arguments);
        let first_of = |keys: &[&str]| keys.iter().find_map(|key| arguments[key].as_str());
        let paths = match tool {
            "edit_file" | "write_file" | "read_file" => {
                Vec::from_iter(first_of(&PATH_KEYS).map(PathBuf::from))
            }
            "apply_patch" => {
                patch::paths(arguments.as_str().or(first_of(&PATCH_KEYS)).unwrap_or_default())
            }
            _ => Vec::new(),
        };
        let folder = Path::new(first_of(&["cwd", "workdir"]).unwrap_or_default());
        let paths = paths.iter().map(|path| folder.join(path));
        let call =
            if tool == "read_file" { Self::read(paths) } else { Self::command().with_paths(paths) };
        call.with_id(format!("{:x}", digest(&(tool, arguments.to_string()))))
    }

    /// A call that may change any file, such as a shell command. Tell the session of it
    /// [beforehand](crate::Session::before_tool), or its changes cannot be told from a person's.
    pub fn command() -> Self {
        Self { id: String::new(), kind: Kind::Command, paths: Vec::new(), original: None }
    }

    /// A call that changes these files, given as absolute paths or relative to the workspace's root.
    /// With none, it is a [`command`](Self::command).
    pub fn edit(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self::command().with_paths(paths)
    }

    /// A call that changes nothing, and reads these files, if any.
    pub fn read(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { kind: Kind::Read, ..Self::command().with_paths(paths) }
    }

    /// Says which files the call edits, as absolute paths or relative to the workspace's root.
    pub fn with_paths(self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let paths: Vec<_> = paths.into_iter().map(Into::into).collect();
        Self { kind: if paths.is_empty() { Kind::Command } else { Kind::Edit }, paths, ..self }
    }

    /// Tells this call from others that run at the same time.
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: id.into(), ..self }
    }

    /// A whole turn. When it ends, `paths` may say which files alone its agent has changed.
    #[cfg(feature = "cli")]
    pub(crate) fn turn(paths: Vec<PathBuf>) -> Self {
        Self { kind: Kind::Turn, paths, ..Self::command() }
    }

    /// Says what the edited file held before, `None` being no file.
    #[cfg(feature = "cli")]
    pub(crate) fn with_original(self, text: Option<&str>) -> Self {
        Self {
            original: Some(text.map_or(Content::Absent, |text| Content::Text(text.into()))),
            ..self
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn narrowed_to(&self, paths: Vec<PathBuf>) -> Self {
        Self { paths, ..self.clone() }
    }

    /// The files that the call names.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    #[cfg(feature = "cli")]
    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    #[cfg(feature = "cli")]
    pub(crate) fn may_change_files(&self) -> bool {
        self.kind != Kind::Read
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_come_from_the_arguments_of_known_tools() {
        let patch = "*** Begin Patch\n*** Update File: a.py\n*** End Patch";
        for (tool, arguments, path) in [
            ("edit_file", json!({"path": "a.py", "old": "x"}), "a.py"),
            ("write_file", json!(r#"{"file_path": "/p/a.py"}"#), "/p/a.py"),
            ("apply_patch", json!(patch), "a.py"),
            ("apply_patch", json!({"input": patch, "workdir": "sub"}), "sub/a.py"),
        ] {
            let call = ToolCall::new(tool, &arguments);
            assert_eq!((call.kind, call.paths), (Kind::Edit, vec![path.into()]), "{arguments}");
        }
    }

    #[test]
    fn a_call_whose_files_are_unknown_may_change_any() {
        assert_eq!(ToolCall::new("bash", &json!({"path": "a.py"})).kind, Kind::Command);
        assert_eq!(ToolCall::new("edit_file", &json!(7)).kind, Kind::Command);
    }
}
