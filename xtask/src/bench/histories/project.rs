//! A public project, and a prepared checkout of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::judge::Judge;
use crate::bench::edits::Rules;
use crate::hooks::Hooked;
use crate::server_home;

/// No checker reads these, and a clone that was made without large files lacks them.
pub const MEDIA: [&str; 7] = ["gif", "png", "jpg", "mp4", "webm", "pdf", "sketch"];

/// `projects.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    /// Anything that git can clone.
    pub url: String,
    pub commit: String,
    pub language: String,
    pub commits: usize,
    pub breaks: usize,
    #[serde(default)]
    pub stand_in: bool,
    pub warm: Option<super::warm::Tool>,
    pub affected: Option<String>,
}

/// `languages.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Language {
    pub extensions: Vec<String>,
    pub prepare: String,
    #[serde(default)]
    pub prepares_each_commit: bool,
    pub breaks: Rules,
    #[serde(default)]
    pub certain: Rules,
    #[serde(default)]
    pub is_code: String,
    pub reference: Option<String>,
    pub judges: Vec<Judge>,
}

/// A scratch clone with its dependencies. The clone that it was made from is only read.
pub struct Checkout {
    pub hooked: Hooked,
    pub language: Language,
    /// The last commit.
    pub last: String,
}

impl Project {
    pub fn pinned() -> Result<Vec<Self>> {
        let mut file: BTreeMap<String, Vec<Self>> = toml::from_str(include_str!("projects.toml"))?;
        Ok(file.remove("projects").unwrap_or_default())
    }

    pub fn name(&self) -> &str {
        self.url.trim_end_matches('/').rsplit('/').next().unwrap_or(&self.url)
    }
}

impl Language {
    pub fn all() -> Result<BTreeMap<String, Self>> {
        Ok(toml::from_str(include_str!("languages.toml"))?)
    }

    pub fn has(&self, path: &Path) -> bool {
        self.extensions.iter().any(|it| path.extension() == Some(it.as_ref()))
    }

    /// The name of the one with the most files in a checkout.
    pub fn of(folder: &Path) -> Result<String> {
        let files = git(folder, &["ls-tree", "-r", "-z", "--name-only", "HEAD"])?;
        let count = |it: &Self| files.split('\0').filter(|file| it.has(file.as_ref())).count();
        let most = Self::all()?.into_iter().map(|(name, it)| (count(&it), name)).max();
        let most = most.filter(|(count, _)| *count > 0);
        Ok(most.context("the checkout has no Python, TypeScript, Rust or Go")?.1)
    }
}

impl Checkout {
    pub fn new(source: &str, commit: &str, language: Language, hooked: Hooked) -> Result<Self> {
        git(&hooked.root, &["clone", "--quiet", "--shared", "--no-checkout", "--", source, "."])?;
        let media = MEDIA.map(|extension| format!("!*.{extension}"));
        let mut sparse = vec!["sparse-checkout", "set", "--no-cone", "/*"];
        sparse.extend(media.iter().map(String::as_str));
        git(&hooked.root, &sparse)?;
        git(&hooked.root, &["checkout", "--quiet", "--detach", commit])?;
        let last = git(&hooked.root, &["rev-parse", "HEAD"])?.trim().to_owned();
        let checkout = Self { hooked, language, last };
        checkout.prepare(&checkout.last)?;
        Ok(checkout)
    }

    /// Moves to a commit, and installs its dependencies.
    pub fn prepare(&self, commit: &str) -> Result<()> {
        self.reset(commit)?;
        let date = self.git(&["log", "-1", "--format=%cI"])?;
        let script = format!("set -e\n{}", self.language.prepare);
        let output = self.shell(Path::new(""), &script, &[("DATE", date.trim())])?;
        let complaint = String::from_utf8_lossy(&output.stdout);
        ensure!(output.status.success(), "its dependencies could not be installed: {complaint}");
        self.reset(commit)
    }

    pub fn root(&self) -> &Path {
        &self.hooked.root
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        git(self.root(), arguments)
    }

    pub fn reset(&self, commit: &str) -> Result<()> {
        self.git(&["reset", "--quiet", "--hard", commit]).map(drop)
    }

    pub fn sources(&self) -> Result<Vec<PathBuf>> {
        let files = self.git(&["ls-files", "-z"])?;
        let files = files.split('\0').map(|name| self.root().join(name));
        Ok(files.filter(|path| self.language.has(path)).collect())
    }

    /// A script that finds the project's own tools first, and then those that `install` got.
    pub fn script(&self, folder: &Path, script: &str) -> Command {
        let path = "$PWD/node_modules/.bin:$TOP/node_modules/.bin:$TOP/.venv/bin:$TOOLS/tools/node/bin:$PATH:\
                    $TOOLS/tools/python/bin:$TOOLS/servers/gopls/bin:$TOOLS/servers/golangci-lint/bin";
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1\nPATH=\"{path}\"\n{script}")]);
        shell.current_dir(self.root().join(folder)).env("TOP", self.root());
        shell.env("TOOLS", server_home()).env("SCRATCH", &self.hooked.scratch);
        shell
    }

    pub fn shell(&self, folder: &Path, script: &str, variables: &[(&str, &str)]) -> Result<Output> {
        Ok(self.script(folder, script).envs(variables.iter().copied()).output()?)
    }
}

pub fn git_bytes(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").args(arguments).current_dir(folder).output();
    let output = output.with_context(|| format!("cannot run git in {}", folder.display()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`git {}` failed: {}", arguments.join(" "), complaint.trim());
    Ok(output.stdout)
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&git_bytes(folder, arguments)?).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pinned_list_has_200_commits_in_known_languages() {
        let (projects, languages) = (Project::pinned().unwrap(), Language::all().unwrap());
        assert!(projects.iter().all(|it| languages.contains_key(&it.language)));
        assert!(projects.iter().map(|it| it.commits).sum::<usize>() >= 200);
    }
}
