//! One checker, as data.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::adoption::{Adoption, Dialect};
use super::commands::cargo::stops_clippy;
use super::configurations::BuildConfiguration;
use super::discovery::dependencies::without_packages;
use super::discovery::marker::Marker;
use super::discovery::project_file;
use super::glob::NameGlobs;
use crate::config::{FILES, OutputFormat, ServerConfig, merge_json};
use crate::model::change_set::Change;
use crate::model::diagnostic::Diagnostic;
use crate::model::digest;
use crate::model::version::Version;

/// In a built-in command, it stands for one file at a time.
pub(super) const FILE: &str = "{file}";
const TSC_ARGUMENTS: &str =
    "{arguments} --noEmit --pretty false --incremental --tsBuildInfoFile {build}/tsbuildinfo";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    #[default]
    Lsp,
    Cargo,
    /// A command that is run for each question.
    Command,
    /// The daemon of mypy.
    Mypy,
}

/// A language server of ours, for a checker that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Host {
    Eslint,
    Javac,
    Roslyn,
}

/// How a command prints its findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Output {
    Gnu,
    Sarif,
    Github,
    Pyrefly,
    GoVet,
    GolangciLint,
    Tsc,
    Terraform,
    Pattern,
}

/// What makes one build configuration differ from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Builds {
    Cargo,
    Go,
    Macros,
    Tsconfig,
}

/// `servers.toml` explains the fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "mirrors the file")]
pub(crate) struct Spec {
    pub(crate) name: String,
    pub(crate) languages: Vec<String>,
    pub(super) also_reads: Vec<String>,
    pub(crate) command: Vec<String>,
    pub(super) older_command: Vec<String>,
    pub(super) aliases: Vec<String>,
    pub(super) protocol: Protocol,
    pub(super) output: Option<Output>,
    pub(super) pattern: String,
    pub(super) ignores: Option<String>,
    pub(super) stops_at: Option<String>,
    pub(super) of_settings: Option<String>,
    pub(super) copies: Vec<String>,
    pub(crate) leaves_out: Option<String>,
    pub(super) skips: Vec<String>,
    pub(super) counts_bytes: bool,
    pub(super) host: Option<Host>,
    pub(super) publishes_only_changes: bool,
    defaults: ServerConfig,

    pub(super) adoption: Adoption,
    pub(crate) stands_in: bool,
    pub(super) replaces_stand_ins: bool,
    pub(crate) skips_unannotated: bool,
    pub(super) built_with: Option<Marker>,
    pub(super) builds: Option<Builds>,
    pub(crate) foreign: Vec<Dialect>,
    pub(crate) is_a_linter: bool,
    pub(crate) after: Option<String>,

    pub(super) part_of: Option<String>,
    pub(super) role: Option<String>,
    pub(super) configured_by: Option<Marker>,
    pub(super) only_if_configured: bool,
    pub(super) root_markers: Vec<Marker>,
    pub(super) split_marker: Option<Marker>,
    pub(super) project_files: NameGlobs,
    project_keys: BTreeMap<String, Vec<String>>,
    pub(super) inputs: NameGlobs,
    pub(crate) lists_inputs_at_start: bool,
    pub(super) package_dirs: Vec<String>,

    pub(super) probe: Option<Vec<String>>,
    pub(super) needs: Option<String>,
    pub(super) version_flag: Option<String>,
    pub(super) version_files: Vec<String>,
    pub(super) npm_package: Option<String>,
    pub(crate) plugin: Option<String>,
    pub(super) least_version: Option<Version>,
    pub(super) oldest_good: Option<Version>,
    pub(crate) optional: bool,
    pub(crate) whole_project: bool,
    pub(crate) per_file: bool,
    pub(crate) depends_on_order: bool,
    pub(crate) previews: Option<String>,
    pub(crate) previewed_by: Option<String>,
    pub(crate) runs_project_code: bool,
    pub(super) install: Vec<toml::Table>,
    pub(super) install_hint: Option<String>,
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "for `doctor`"))]
    pub(crate) broken: Option<String>,
    pub(super) side_effects: Option<String>,
    side_effects_if: Option<Marker>,
    #[cfg_attr(not(all(test, unix)), allow(dead_code, reason = "for the docs"))]
    pub(super) caveat: String,

    /// Language ids, by the extensions that it checks.
    #[serde(skip)]
    pub(super) extensions: BTreeMap<String, String>,
    /// Those of the languages that it only reads.
    #[serde(skip)]
    pub(super) imported_extensions: Vec<String>,
    /// What the configuration says of it.
    #[serde(skip)]
    pub(super) amendments: ServerConfig,
    #[serde(skip)]
    pub(crate) build: BuildConfiguration,
}

impl Spec {
    /// What it downloads or writes in the project at `root`.
    pub(crate) fn side_effects_at(&self, root: &Path) -> Option<&str> {
        let applies = || self.side_effects_if.as_ref().is_none_or(|it| it.find_in(root).is_some());
        self.side_effects.as_deref().filter(|_| applies())
    }

    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// The name of the tool, in findings and in rules.
    pub(crate) fn tool_name(&self) -> &str {
        self.part_of.as_ref().unwrap_or(&self.name)
    }

    pub(super) fn language_id(&self, path: &Path) -> Option<&str> {
        self.extensions.get(path.extension()?.to_str()?).map(String::as_str)
    }

    pub(crate) fn claims(&self, path: &Path) -> bool {
        self.language_id(path).is_some()
    }

    pub(crate) fn checks_python(&self) -> bool {
        self.extensions.contains_key("py")
    }

    pub(crate) fn is_project_file(&self, path: &Path) -> bool {
        self.project_files.is_match(path)
    }

    /// Whether it reads this file by its name alone, whatever the sources say.
    pub(crate) fn reads(&self, path: &Path) -> bool {
        self.is_a_source(path) || self.affects_all(path)
    }

    /// Whether the files that it checks can import this one as code.
    pub(crate) fn is_a_source(&self, path: &Path) -> bool {
        self.claims(path)
            || self.imported_extensions.iter().any(|it| path.extension() == Some(it.as_ref()))
    }

    /// Whether this is a source of another checker's, which its own files can import.
    pub(crate) fn only_imports(&self, path: &Path) -> bool {
        self.is_a_source(path) && !self.claims(path) && !self.affects_all(path)
    }

    pub(crate) fn reads_other_languages(&self) -> bool {
        !self.also_reads.is_empty()
    }

    /// Whether a change to this file can alter the result for any other.
    pub(crate) fn affects_all(&self, path: &Path) -> bool {
        self.is_project_file(path) || self.inputs.is_match(path)
    }

    /// Whether it is asked only while `main` is late, where both check a file.
    pub(crate) fn is_a_preview_of(&self, main: &Self) -> bool {
        self.previews.as_ref().is_some_and(|program| *program == executable_name(&main.command))
    }

    /// Whether it reads packages from inside the workspace, where they may be generated.
    pub(crate) fn has_package_folders(&self) -> bool {
        !self.package_dirs.is_empty()
    }

    /// Whether it reads a file. A path that is not Unicode does not count, since no report could
    /// name it, and nor does a change to another tool's part of a project file.
    pub(crate) fn is_concerned_by(&self, path: &Path, change: Option<&Change>) -> bool {
        self.reads(path)
            && path.to_str().is_some()
            && change
                .and_then(Change::texts)
                .is_none_or(|(before, after)| !self.is_indifferent(path, before, after))
    }

    /// Whether a project file changed only in parts that are other tools' business.
    pub(crate) fn is_indifferent(&self, path: &Path, before: &str, after: &str) -> bool {
        are_written_alike([before, after].map(|text| self.own_part(path, text)))
    }

    /// The same, while the installed packages stay as they are. A compiler goes by those alone, and a
    /// linter's rules at most by the names that are asked for.
    pub(crate) fn has_same_settings(&self, path: &Path, before: &str, after: &str) -> bool {
        let settings =
            |text| Some(without_packages(path, self.own_part(path, text)?, self.is_a_linter));
        are_written_alike([before, after].map(settings))
    }

    /// Like [`is_concerned_by`](Self::is_concerned_by), for a change with which no package was installed.
    pub(crate) fn is_concerned_by_the_text(&self, path: &Path, change: Option<&Change>) -> bool {
        self.is_concerned_by(path, None)
            && change
                .and_then(Change::texts)
                .is_none_or(|(before, after)| !self.has_same_settings(path, before, after))
    }

    /// What it reads of a project file that it shares with other tools, by JSON pointer.
    fn own_part(&self, path: &Path, text: &str) -> Option<BTreeMap<&str, Value>> {
        let keys = self.own_keys(path)?;
        let mut all = project_file::parse(path, text).ok()?;
        Some(keys.iter().filter_map(|key| Some((&**key, all.pointer_mut(key)?.take()))).collect())
    }

    /// Whether this is a project file that it shares with other tools.
    pub(crate) fn shares(&self, path: &Path) -> bool {
        !self.project_keys.is_empty() && self.own_keys(path).is_some()
    }

    fn own_keys(&self, path: &Path) -> Option<&Vec<String>> {
        // The first pattern that fits says what kind of file it is.
        self.project_keys.get(self.project_files.first_match(path)?)
    }

    /// Whether a project has either this checker or the other, never both.
    pub(crate) fn shares_role_with(&self, other: &Self) -> bool {
        self.name == other.name || (self.role.is_some() && self.role == other.role)
    }

    /// Whether it runs beside a language's own checker, where a project has adopted it.
    pub(crate) fn is_additional(&self) -> bool {
        self.only_if_configured && self.role.is_none()
    }

    /// Whether it has an [interim](super::Checker::interim) answer, with which it previews itself.
    pub(crate) fn has_an_interim_answer(&self) -> bool {
        self.protocol == Protocol::Cargo && !self.is_a_linter
    }

    /// Whether it can find nothing while the compiler that goes before it finds this error.
    pub(crate) fn is_stopped_by(&self, error: &Diagnostic) -> bool {
        self.protocol == Protocol::Cargo && self.is_a_linter && stops_clippy(error)
    }

    /// Whether it can [leave out](super::Checker::affected_by) parts of its root.
    pub(crate) fn can_leave_parts_out(&self) -> bool {
        self.protocol == Protocol::Cargo
    }

    /// Whether it can be run in [other](super::Checker::other_configurations) build configurations. A command that
    /// the user chose is run as it is.
    pub(crate) fn has_other_builds(&self) -> bool {
        self.builds.is_some() && !self.has_chosen_command()
    }

    /// Whether it gives way to the compiler that an edit's answer waits for.
    pub(crate) fn is_secondary(&self) -> bool {
        self.is_a_linter || self.build.is_another_build()
    }

    /// The same checker in another build configuration, whose arguments it is started with.
    pub(crate) fn in_build(self: &Arc<Self>, build: &BuildConfiguration) -> Arc<Self> {
        if build.is_active() {
            return Arc::clone(self);
        }
        let mut spec = Self { build: build.clone(), ..(**self).clone() };
        match self.builds {
            Some(Builds::Cargo) => spec.command.truncate(2),
            // No server can be told to use another `tsconfig` file, so the compiler is run.
            Some(Builds::Tsconfig) => {
                spec.command.splice(1.., TSC_ARGUMENTS.split(' ').map(str::to_owned));
                (spec.protocol, spec.output, spec.whole_project) =
                    (Protocol::Command, Some(Output::Tsc), true);
            }
            _ => {}
        }
        Arc::new(spec)
    }

    /// Whether it runs anew for each question, and on a private copy of the files if any text is unsaved.
    pub(crate) fn reads_all_afresh(&self) -> bool {
        matches!(self.protocol, Protocol::Cargo | Protocol::Command)
    }

    /// Whether a file that is on disk can at most be shown to it as empty.
    pub(crate) fn sees_all_saved_files(&self) -> bool {
        self.protocol == Protocol::Lsp
    }

    /// Whether it can say what a name means.
    pub(crate) fn can_look_up(&self) -> bool {
        self.protocol == Protocol::Lsp && !self.is_additional()
    }

    /// Whether the configuration asks for it, whatever the project says.
    pub(super) fn is_demanded(&self) -> bool {
        self.amendments.enabled == Some(true)
            || (self.has_chosen_command() && (self.only_if_configured || self.stands_in))
    }

    /// Whether the configuration has all its errors count, although the project may not have adopted it.
    pub(crate) fn is_imposed(&self) -> bool {
        self.amendments.enabled == Some(true) || self.has_own_settings()
    }

    pub(super) fn has_own_settings(&self) -> bool {
        self.amendments.settings.is_some() || self.amendments.initialization_options.is_some()
    }

    /// Makes it a command that prints its findings in this format.
    pub(super) fn set_output(&mut self, format: OutputFormat) {
        (self.protocol, self.host, self.stands_in) = (Protocol::Command, None, false);
        self.whole_project = !self.takes_files();
        self.is_a_linter |= !self.replaces_stand_ins;
        // The command is the user's, so the project's arguments are not added to it.
        self.adoption = Adoption::default();
        self.output = Some(match format {
            OutputFormat::Gnu => Output::Gnu,
            OutputFormat::Sarif => Output::Sarif,
            OutputFormat::Github => Output::Github,
        });
    }

    pub(crate) fn has_chosen_command(&self) -> bool {
        self.amendments.command.is_some()
    }

    pub(super) fn takes_files(&self) -> bool {
        self.command.iter().any(|word| word == FILES || word == FILE)
    }

    pub(crate) fn has_chosen_output(&self) -> bool {
        self.amendments.output.is_some()
    }

    /// Equal for two specs that would start the same process and ask it the same way.
    pub(crate) fn identity(&self) -> u64 {
        digest(&format!("{self:?}"))
    }

    /// Those of its default variables that are the same in every project.
    pub(super) fn fixed_variables(&self) -> impl Iterator<Item = (String, String)> {
        self.defaults.env.clone().into_iter().flatten().filter(|(_, it)| !it.contains("{build}"))
    }

    /// Its defaults under its amendments, with `{build}` standing for that folder.
    pub(super) fn configuration(&self, build: &Path) -> ServerConfig {
        let folder = Value::from(build.to_string_lossy()).to_string();
        let defaults = json!(self.defaults).to_string();
        let defaults = defaults.replace("{build}", &folder[1..folder.len() - 1]);
        let mut merged = serde_json::from_str(&defaults).unwrap_or_default();
        merge_json(&mut merged, &json!(self.amendments));
        serde_json::from_value(merged).unwrap_or_default()
    }

    /// Replaces the command. What depends on the executable is taken from `known`, the built-in
    /// server that it belongs to. A command that the user chose is never optional.
    pub(super) fn set_command(&mut self, command: &[String], known: Option<&Self>) {
        let unknown = Self::default();
        let known = known.unwrap_or(&unknown);
        *self = Self {
            command: command.to_vec(),
            older_command: Vec::new(),
            aliases: Vec::new(),
            protocol: known.protocol,
            output: known.output,
            counts_bytes: known.counts_bytes,
            host: known.host,
            side_effects: known.side_effects.clone(),
            side_effects_if: known.side_effects_if.clone(),
            copies: known.copies.clone(),
            publishes_only_changes: known.publishes_only_changes,
            // Only a known server's errors can be told apart into certain ones and others.
            stands_in: known.stands_in,
            built_with: known.built_with.clone(),
            foreign: known.foreign.clone(),
            defaults: known.defaults.clone(),
            project_keys: known.project_keys.clone(),
            probe: known.probe.clone(),
            version_files: known.version_files.clone(),
            npm_package: known.npm_package.clone(),
            least_version: known.least_version,
            oldest_good: None,
            optional: false,
            whole_project: known.whole_project,
            per_file: known.per_file,
            previews: self.previews.as_ref().and(known.previews.clone()),
            previewed_by: known.previewed_by.clone(),
            // It may be a wrapper around the server that it replaces.
            runs_project_code: known.runs_project_code
                || (self.runs_project_code && known.name.is_empty()),
            ..self.clone()
        };
    }
}

pub(crate) fn executable_name(command: &[String]) -> String {
    let executable = Path::new(command.first().map(String::as_str).unwrap_or_default());
    executable.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Unlike `==` it heeds the order of keys, since the first of a package's `exports` that fits is taken.
fn are_written_alike(parts: [Option<BTreeMap<&str, Value>>; 2]) -> bool {
    let [before, after] = parts.map(|it| Some(json!(it?).to_string()));
    before.is_some() && before == after
}

#[cfg(test)]
mod tests {
    use crate::checkers::built_in;

    #[test]
    fn only_its_own_part_of_a_manifest_counts() {
        let (eslint, path) =
            (built_in::running(&["eslint".into()]).unwrap(), "package.json".as_ref());
        for (before, after, expected) in [
            (r#""version": "1""#, r#""version": "2""#, (true, true)),
            (r#""dependencies": {"a": "1"}"#, r#""dependencies": {"a": "2"}"#, (false, true)),
            (r#""dependencies": {"a": "1"}"#, r#""dependencies": {"b": "1"}"#, (false, false)),
            (
                r#""exports": {"a": "x", "b": "y"}"#,
                r#""exports": {"b": "y", "a": "x"}"#,
                (false, false),
            ),
            ("[", "[", (false, false)),
        ] {
            let [before, after] = [before, after].map(|it| format!("{{{it}}}"));
            let is_indifferent = eslint.is_indifferent(path, &before, &after);
            assert_eq!(
                (is_indifferent, eslint.has_same_settings(path, &before, &after)),
                expected,
                "{after}"
            );
        }
    }

    #[test]
    fn a_compiler_goes_by_the_packages_that_are_installed() {
        let spec = built_in::running(&["typescript-language-server".into()]).unwrap();
        let is_the_same = |after| spec.has_same_settings("package.json".as_ref(), "{}", after);
        assert!(is_the_same(r#"{"dependencies": {"a": "1"}}"#));
        assert!(!is_the_same(r#"{"dependencies": {"a": "1"}, "type": "module"}"#));
    }
}
