//! Finds a checker's executable, for one caller.

use std::env;
use std::path::{Path, PathBuf};

use super::marker::upward;
use super::program::{Installation, Program, Source};
use super::python::Environment;
use super::release::{is_recent, is_too_old};
use super::site::{Site, Toolchain};
use crate::checkers::built_in;
use crate::checkers::spec::Spec;
use crate::config::trust::Trust;
use crate::disk::is_too_broad;
use crate::model::escape::visible_path;
use crate::model::uri::normalize;

/// Where npm and Composer put the executables of a project's packages.
const PACKAGE_TOOLS: [&str; 2] = ["node_modules/.bin", "vendor/bin"];

/// The programs that could serve as a checker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Candidates {
    /// The best first: the project's own, those on `PATH`, then the one that `install` got.
    pub(crate) programs: Vec<Program>,
    /// The best executable, if it lies in the project.
    pub(crate) in_project: Option<PathBuf>,
    /// Why the best executable may not be run.
    pub(crate) refusal: Option<String>,
}

impl Candidates {
    pub(crate) fn find(spec: &Spec, site: &Site, root: &Path) -> Self {
        let mut found = Self::default();
        if spec.runs_project_code && site.is_restricted {
            let why =
                format!("{} would run the project's code, which `restricted` forbids", spec.name);
            return Self { refusal: Some(why), ..found };
        }
        let trust = Trust::read(&site.state, &site.workspace);
        let toolchain = toolchain_for(spec, site, &trust);
        for (executable, source) in executables(spec, site, root) {
            let is_best = found.programs.is_empty() && found.in_project.is_none();
            if site.is_the_projects(&executable) {
                found.in_project = found.in_project.or(is_best.then(|| executable.clone()));
                if site.is_restricted || !trust.covers_file(&executable) {
                    found.refusal =
                        found.refusal.or(is_best.then(|| untrusted_reason(&executable, site)));
                    // Another version would judge by other rules, and run the project's configuration.
                    if is_best && spec.runs_project_code && spec.is_additional() {
                        return found;
                    }
                    continue;
                }
            }
            let installation =
                Installation { command: vec![executable], ..Installation::default() };
            found.programs.push(installation.into_program(&toolchain, source));
        }
        let installation =
            built_in::run_by(spec).and_then(|known| Installation::read(&site.state, &known.name));
        found
            .programs
            .extend(installation.map(|it| it.into_program(&toolchain, Source::Installed)));
        found
    }

    /// One that is [too old](is_too_old) comes last.
    pub(crate) async fn first_working(&self, spec: &Spec, folder: &Path) -> Option<&Program> {
        let mut old = None;
        for program in &self.programs {
            if program.works(spec, folder).await {
                if self.programs.len() == 1 || !is_too_old(program, spec, folder).await {
                    return Some(program);
                }
                old = old.or(Some(program));
            }
        }
        old
    }

    /// Why there is no program, and what follows from that.
    pub(crate) fn explain_absence(&self, spec: &Spec, site: &Site, consequence: &str) -> String {
        let absent = || match spec.needs.as_ref().filter(|_| !self.programs.is_empty()) {
            Some(lacking) => format!("{} needs {lacking}", spec.name),
            None => format!("{} is not installed", spec.name),
        };
        let cause = self.refusal.clone().unwrap_or_else(absent);
        match self.remedy(spec, site) {
            Some(remedy) => format!("{cause}, so {consequence}; ask the user to {remedy}"),
            None => format!("{cause}, so {consequence}"),
        }
    }

    /// What the user can do to have the best program run.
    pub(crate) fn remedy(&self, spec: &Spec, site: &Site) -> Option<String> {
        let known = built_in::run_by(spec);
        Some(match known {
            _ if site.is_restricted && (spec.runs_project_code || !self.programs.is_empty()) => {
                return None;
            }
            _ if self.refusal.is_some() && !site.is_restricted => "run `aftercheck trust`".into(),
            _ if spec.needs.is_some()
                && self.programs.iter().any(|it| it.source == Source::Installed) =>
            {
                "install one".into()
            }
            Some(known) if !known.install.is_empty() => {
                let is_default = |language: &&String| {
                    built_in::default_for(language)
                        .is_some_and(|default| default.name == known.name)
                };
                let name = known.languages.first().filter(is_default).unwrap_or(&known.name);
                format!("run `aftercheck install {name}`")
            }
            Some(Spec { install_hint: Some(hint), .. }) => hint.clone(),
            _ => format!("install `{}` or correct its command", spec.command.first()?),
        })
    }
}

fn untrusted_reason(executable: &Path, site: &Site) -> String {
    let name = visible_path(executable.strip_prefix(&site.workspace).unwrap_or(executable));
    let when = if site.is_restricted { "while `restricted` is set" } else { "until it is trusted" };
    format!("{name} is inside the project and is not run {when}")
}

fn executables(spec: &Spec, site: &Site, root: &Path) -> Vec<(PathBuf, Source)> {
    let environment = spec.checks_python().then(|| Environment::of(root, site)).flatten();
    let packages =
        upward(root, &site.workspace).flat_map(|folder| PACKAGE_TOOLS.map(|it| folder.join(it)));
    let own = environment.iter().map(Environment::scripts).chain(packages);
    // The project's executables are candidates only where trust records can allow them.
    let own =
        env::join_paths(own.filter(|_| site.needs_trust && !is_too_broad(&site.workspace))).ok();
    let configured = spec.amendments.env.as_ref().and_then(|env| env.get("PATH"));
    let path = configured.or(site.toolchain.0.get("PATH")).map(Into::into);
    let mut found: Vec<(PathBuf, Source)> = Vec::new();
    // A relative command is written from the workspace's root, where the configuration is.
    let places = [(own, &site.workspace, Source::Project), (path, &root.to_owned(), Source::Path)];
    for (folders, start, source) in places {
        for name in spec.command.iter().take(1).chain(&spec.aliases) {
            let all = which::which_in_all(name, folders.as_ref(), start).into_iter().flatten();
            let source = if Path::new(name).is_absolute() { Source::Path } else { source };
            for executable in all.map(|executable| normalize(&executable)) {
                let is_new = found.iter().all(|(known, _)| *known != executable);
                if is_new && (spec.aliases.contains(name) || is_recent(spec, &executable)) {
                    found.push((executable, source));
                }
            }
        }
    }
    found
}

/// A server looks for its interpreter and helpers on `PATH`, where an untrusted project gets no say.
fn toolchain_for(spec: &Spec, site: &Site, trust: &Trust) -> Toolchain {
    let mut toolchain = site.toolchain.clone();
    let variables: &[_] = if site.is_restricted {
        &["PATH", "PYTHONPATH", "NODE_PATH"]
    } else if spec.runs_project_code || trust.exists() {
        &[]
    } else {
        &["PATH"]
    };
    let is_the_projects = site.test_for_the_projects();
    for (_, path) in toolchain.0.iter_mut().filter(|(name, _)| variables.contains(&name.as_str())) {
        let kept = env::split_paths(path).filter(|it| it.is_absolute() && !is_the_projects(it));
        *path = env::join_paths(kept).unwrap_or_default().to_string_lossy().into_owned();
    }
    toolchain
}
