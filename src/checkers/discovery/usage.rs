//! How a project uses one checker: whether at all, with which arguments, and on which files.

mod coverage;

use std::path::{Path, PathBuf};

use self::coverage::{Coverage, Selection};
use super::marker::upward;
use super::roots::MarkerCache;
use super::tooling::{Invocation, Tooling, UNKNOWN};
use crate::checkers::glob;
use crate::checkers::spec::Spec;
use crate::model::uri::normalize;

#[derive(Default)]
pub(crate) struct Usage {
    /// The file that runs the checker.
    pub(super) run_by: Option<PathBuf>,
    /// The file that has it as a development dependency.
    pub(crate) declared_by: Option<PathBuf>,
    /// Whether the workspace's commands run it, but only on its other projects.
    is_run_elsewhere: bool,
    /// Whether the project runs it only in ways that cannot fail on a finding, or has it only for editors.
    pub(crate) is_waived: bool,
    /// Those of the project's arguments that bear on what it finds.
    pub(crate) arguments: Vec<String>,
    /// The codes of the findings on which the project's command does not fail.
    pub(crate) ignored_codes: Vec<String>,
    /// Whether a warning makes the project's command fail.
    pub(crate) warnings_fail: bool,
    pub(crate) coverage: Coverage,
}

/// One of the project's commands, as far as it concerns one checker.
struct Run<'a> {
    invocation: &'a Invocation,
    arguments: Vec<String>,
    /// The other words, among which are the paths to check.
    operands: Vec<String>,
    /// The patterns of what is not to be checked.
    excluded: Vec<String>,
    ignored_codes: Vec<String>,
    /// Whether it runs only some of the checker's checks, as `go test` does of `go vet`'s.
    is_partial: bool,
    is_strict: bool,
    can_fail: bool,
}

impl Usage {
    pub(crate) fn of(spec: &Spec, root: &Path, workspace: &Path) -> Self {
        let adoption = &spec.adoption;
        if adoption.commands.is_empty() {
            return Self::default();
        }
        let toolings: Vec<_> = upward(root, workspace).map(Tooling::of).collect();
        let declaration =
            |it: &Tooling| adoption.packages.iter().find_map(|name| it.packages.get(name).cloned());
        let invocations = toolings.iter().flat_map(|it| &it.invocations);
        let runs: Vec<_> = invocations.filter_map(|it| Run::new(spec, it, root)).collect();
        let has_a_known_place =
            |it: &Run<'_>| !it.invocation.folder.to_string_lossy().contains(UNKNOWN);
        let is_run = runs.iter().any(|it| it.can_fail) && runs.iter().all(has_a_known_place);
        let runs = runs.into_iter().filter_map(|run| {
            Some((Selection::new(spec, run.invocation, (&run.operands, &run.excluded), root)?, run))
        });
        let (mut runs, waived): (Vec<_>, Vec<_>) = runs.partition(|(_, run)| run.can_fail);
        if runs.iter().any(|(_, run)| !run.is_partial) {
            runs.retain(|(_, run)| !run.is_partial);
        }
        let main = main_run(runs.iter().map(|(_, run)| run));
        let arguments = main.map_or(&adoption.default_arguments, |run| &run.arguments).clone();
        let ignored_codes = main.map(|run| run.ignored_codes.clone()).unwrap_or_default();
        // Flags that are meant for some files must not be applied to others.
        runs.retain(|(_, run)| run.arguments == arguments);
        let declared_by = toolings.iter().find_map(|it| declaration(it));
        // Its default rules, which differ between releases, are then nothing that the project has chosen.
        let is_for_editors = || {
            declared_by.is_none()
                && toolings.iter().any(|it| it.has_ci)
                && adoption.chooses_rules.as_ref().is_some_and(|it| it.find_in(root).is_none())
        };
        let mut roots = MarkerCache::new(workspace);
        let own = runs.iter().find(|(selection, run)| {
            let home = roots.root(spec, &run.invocation.folder).folder;
            root.starts_with(&home) || !selection.stays_in(&home)
        });
        Self {
            run_by: own.map(|(_, run)| run.invocation.file.clone()),
            is_run_elsewhere: is_run && own.is_none(),
            is_waived: runs.is_empty() && (!waived.is_empty() || is_for_editors()),
            declared_by,
            arguments,
            ignored_codes,
            warnings_fail: adoption.warnings_fail || runs.iter().any(|(_, run)| run.is_strict),
            coverage: Coverage::new(
                spec,
                runs.into_iter().map(|it| it.0).collect(),
                root,
                workspace,
            ),
        }
    }

    /// The file that shows the checker to be adopted, apart from its own configuration.
    pub(crate) fn evidence(&self) -> Option<&PathBuf> {
        let declared_by = self.declared_by.as_ref().filter(|_| !self.is_run_elsewhere);
        self.run_by.as_ref().or(declared_by).filter(|_| !self.is_waived)
    }
}

impl<'a> Run<'a> {
    fn new(spec: &Spec, invocation: &'a Invocation, root: &Path) -> Option<Self> {
        let adoption = &spec.adoption;
        let other = invocation.arguments_of(&adoption.other_commands);
        let partial = invocation.arguments_of(&adoption.partial_commands);
        let is_partial = partial.is_some();
        let whole = || invocation.arguments_of(&adoption.commands);
        let mut words = other.clone().or(partial).or_else(whole)?;
        if words.iter().any(|word| ["--version", "--help", "--init"].contains(&word.as_str())) {
            return None;
        }
        if invocation.has_default_arguments {
            words.extend_from_slice(&adoption.hook_arguments);
        }
        if invocation.is_isolated {
            words.extend_from_slice(&adoption.isolated_arguments);
        }
        let inherited =
            adoption.flags_variable.as_ref().and_then(|it| invocation.variables.get(it));
        if let Some(flags) = inherited {
            words.extend((!words.iter().any(|word| word == "--")).then(|| "--".to_owned()));
            words.extend(flags.split_whitespace().map(str::to_owned));
        }
        let arguments = if is_partial { adoption.partial_arguments.clone() } else { Vec::new() };
        let (operands, excluded, ignored_codes) = Default::default();
        let can_fail = other.is_none() && !invocation.is_advisory;
        let mut run = Self {
            invocation,
            arguments,
            operands,
            excluded,
            ignored_codes,
            is_partial,
            is_strict: false,
            can_fail,
        };
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let (name, value) = split_option(&word, &adoption.options);
            let takes_a_value = adoption.takes_a_value(name);
            let value = value.map(str::to_owned).or_else(|| takes_a_value.then(|| words.next())?);
            run.take(spec, name, value.as_deref(), root);
        }
        Some(run)
    }

    /// An agent can write the project's commands, so only the listed arguments are passed on.
    fn take(&mut self, spec: &Spec, name: &str, value: Option<&str>, root: &Path) {
        let adoption = &spec.adoption;
        let is_one_of = |options: &[String]| options.iter().any(|option| option == name);
        let whole = value.map_or_else(|| name.to_owned(), |value| format!("{name}={value}"));
        let is_in = |list: &[String]| list.iter().any(|pattern| glob::is_match(pattern, &whole));
        match value {
            _ if is_in(&adoption.strict) => self.is_strict = true,
            _ if is_in(&adoption.lenient) => self.can_fail = false,
            None if !name.starts_with('-') => {
                let path = normalize(&self.invocation.folder.join(name));
                let inside =
                    path.strip_prefix(root).ok().filter(|_| adoption.passes_paths && path.exists());
                self.arguments.extend(inside.map(|it| format!("./{}", it.display())));
                self.operands.push(whole);
            }
            _ if whole.contains(UNKNOWN) => {}
            Some(value) if is_one_of(&adoption.excluding_options) => {
                self.excluded.push(value.to_owned());
            }
            Some(code) if is_one_of(&adoption.ignoring_options) => {
                self.ignored_codes.push(code.to_owned());
            }
            // The server cannot be given this file, so it would not judge as the command does.
            Some(value) if is_one_of(&adoption.configuring_options) => {
                let file = self.invocation.folder.join(value);
                self.can_fail &= !file.is_file() || spec.is_project_file(&file);
            }
            None if is_in(&adoption.flags) && !self.is_partial => self.arguments.push(whole),
            Some(value) if is_one_of(&adoption.options) => {
                // The checker runs at its root, which need not be where the project runs it.
                let file =
                    Some(normalize(&self.invocation.folder.join(value))).filter(|it| it.is_file());
                let file =
                    file.map(|it| it.strip_prefix(root).unwrap_or(&it).display().to_string());
                self.arguments.extend([name.to_owned(), file.unwrap_or(value.to_owned())]);
            }
            _ => {}
        }
    }
}

/// The project's commands of these names that can fail, in `folder` and above it. Their words are only their arguments.
pub(crate) fn runs_of(names: &[&str], folder: &Path, top: &Path) -> Vec<Invocation> {
    let names: Vec<_> = names.iter().map(|it| (*it).to_owned()).collect();
    let toolings: Vec<_> = upward(folder, top).map(Tooling::of).collect();
    let runs = toolings.iter().flat_map(|it| &it.invocations).filter(|it| !it.is_advisory);
    runs.filter_map(|it| Some(it.with_words(it.arguments_of(&names)?))).collect()
}

/// The run whose arguments count. A file may have several for the same paths, of which one only sorts
/// imports, say, or is stricter than what CI calls. So the plainest is taken.
fn main_run<'a>(mut runs: impl Iterator<Item = &'a Run<'a>> + Clone) -> Option<&'a Run<'a>> {
    let all = runs.clone();
    let first = runs.next()?;
    let alike = all
        .filter(|it| it.invocation.file == first.invocation.file && it.operands == first.operands);
    alike.min_by_key(|it| it.arguments.len())
}

/// Splits `--name=value`, and `-name=value` or `-Xvalue` if that name is among `options`.
fn split_option<'a>(word: &'a str, options: &[String]) -> (&'a str, Option<&'a str>) {
    let is_listed = |name: &str| options.iter().any(|it| it == name);
    let short = word.split_at_checked(2).filter(|(name, _)| is_listed(name));
    let long = word.split_once('=').filter(|(name, _)| name.starts_with("--") || is_listed(name));
    match short.or(long) {
        Some((name, value)) if !value.is_empty() => (name, Some(value.trim_start_matches('='))),
        _ => (word, None),
    }
}

#[cfg(test)]
mod tests;
