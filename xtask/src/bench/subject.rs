//! A published project, and its batch compiler.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use regex::Regex;
use serde::Deserialize;

use crate::{repository, server_home};

/// `subjects.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    pub name: String,
    pub language: String,
    extensions: Vec<String>,
    repository: Option<(String, String)>,
    fetch: String,
    compile: String,
    error: String,
    pub planted: String,
    stops_at: Option<String>,
    planted_in: Option<String>,
    pub server: Option<super::bare::Server>,
    #[serde(default)]
    installs: Vec<String>,
    #[serde(default)]
    pub only: Vec<String>,
    #[serde(default)]
    pub edits: super::edits::Rules,
}

/// One error of the batch compiler.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    /// Relative to the root.
    pub file: PathBuf,
    pub line: u32,
    pub message: String,
}

impl Error {
    /// Those in the output of a command that ran in `folder`.
    pub fn all_in(output: &str, pattern: &Regex, folder: &Path, root: &Path) -> Result<Vec<Self>> {
        let error = |found: regex::Captures<'_>| {
            let file = folder.join(&found["file"]);
            let file = file.canonicalize().unwrap_or_else(|_| file.components().collect());
            let file = file.strip_prefix(root).unwrap_or(&file).to_owned();
            Ok(Self { file, line: found["line"].parse()?, message: found["message"].to_owned() })
        };
        let mut errors: Vec<_> = pattern.captures_iter(output).map(error).collect::<Result<_>>()?;
        errors.sort();
        errors.dedup();
        Ok(errors)
    }
}

impl Subject {
    pub fn all() -> Result<Vec<Self>> {
        let mut file: BTreeMap<String, Vec<Self>> = toml::from_str(include_str!("subjects.toml"))?;
        let mut subjects = file.remove("subjects").unwrap_or_default();
        let of_python = subjects[0].edits.clone();
        for large in subjects.iter_mut().filter(|subject| !subject.only.is_empty()) {
            large.edits = of_python.clone();
        }
        Ok(subjects)
    }

    /// The names, for `aftercheck install`, of what checks it.
    pub fn checkers(&self) -> impl Iterator<Item = &str> {
        self.installs.iter().map(String::as_str).chain(self.server.map(|it| it.facts().0))
    }

    /// Takes its repository from this folder, if that has a clone of the same name.
    pub fn use_clones(&mut self, folder: &Path) {
        if let Some((url, _)) = &mut self.repository {
            let clone = folder.join(url.rsplit('/').next().unwrap_or_default());
            if clone.exists() {
                *url = clone.display().to_string();
            }
        }
    }

    /// In a header an error would be one of each includer too.
    pub fn can_have_a_planted_error(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        self.planted_in.as_ref().map_or(extension != "h", |it| extension == &**it)
    }

    /// Makes `root` a fresh git checkout of the project, which is downloaded only once.
    pub fn check_out(&self, root: &Path) -> Result<()> {
        let downloads = repository().join("target/xtask/downloads");
        let download = downloads.join(&self.name);
        if !download.exists() {
            // Not under `target`, where cargo would take the folder for part of this workspace.
            let scratch = tempfile::tempdir()?;
            fs::create_dir_all(&downloads)?;
            if let Some((url, commit)) = &self.repository {
                let clone =
                    format!("git clone -qn \"$1\" clone && git -C clone checkout -q {commit}");
                shell(scratch.path(), &clone, url.as_ref())?;
            }
            shell(scratch.path(), &format!("({}\n)\nmv project \"$1\"", self.fetch), &download)?;
        }
        fs::create_dir_all(root)?;
        shell(root, "cp -R \"$1\"/. . && git init -q && git add -A", &download)
    }

    pub fn sources(&self, root: &Path) -> Vec<PathBuf> {
        if !self.only.is_empty() {
            return self.only.iter().map(|name| root.join(name)).collect();
        }
        let files = ignore::WalkBuilder::new(root)
            .sort_by_file_path(Path::cmp)
            .build()
            .flatten()
            .map(ignore::DirEntry::into_path);
        files
            .filter(|path| {
                self.extensions
                    .iter()
                    .any(|wanted| path.extension().is_some_and(|found| found == &**wanted))
            })
            .collect()
    }

    pub fn has_stopped_early(&self, errors: &[Error]) -> Result<bool> {
        let pattern = self.stops_at.as_deref().map(Regex::new).transpose()?;
        Ok(pattern
            .is_some_and(|pattern| errors.iter().any(|error| pattern.is_match(&error.message))))
    }

    pub fn compile(&self, root: &Path) -> Result<Vec<Error>> {
        self.compile_with(root, "")
    }

    pub fn compile_with(&self, root: &Path, flags: &str) -> Result<Vec<Error>> {
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!("{} {} {flags} 2>&1", self.compile, self.only.join(" ")))
            .current_dir(root);
        let output = command
            .env("TOOLS", server_home().join("tools"))
            .env("SERVERS", server_home().join("servers"))
            .output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let errors = Error::all_in(&text, &Regex::new(&self.error)?, root, root)?;
        ensure!(
            output.status.success() || !errors.is_empty(),
            "the compiler failed without an error:\n{text}"
        );
        Ok(errors)
    }
}

fn shell(folder: &Path, script: &str, argument: &Path) -> Result<()> {
    let output = Command::new("sh")
        .args(["-ec", script, "sh"])
        .arg(argument)
        .current_dir(folder)
        .env("TOOLS", server_home().join("tools"))
        .output()?;
    ensure!(
        output.status.success(),
        "`{script}` failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
