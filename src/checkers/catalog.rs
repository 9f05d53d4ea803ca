//! Which checkers there are: `servers.toml`, amended by the configuration.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::project_file;
use crate::config::{Config, ConfigError, ServerConfig, ServerEntry};
use crate::model::digest;

static BUILT_IN: LazyLock<BuiltIn> =
    LazyLock::new(|| toml::from_str(include_str!("servers.toml")).expect("servers.toml is tested"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    languages: BTreeMap<String, Language>,
    servers: Vec<Spec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Language {
    extensions: BTreeMap<String, String>,
    #[serde(default)]
    linking: Linking,
    #[serde(default)]
    headers: Vec<String>,
    comment: Option<String>,
}

/// How one file of a language comes to depend on another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Linking {
    Imports,
    Includes,
    #[default]
    Names,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    #[default]
    Lsp,
    Cargo,
}

/// One checker. `servers.toml` explains the fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "mirrors the file")]
pub(crate) struct Spec {
    pub(crate) name: String,
    pub(crate) languages: Vec<String>,
    pub(crate) command: Vec<String>,
    pub(crate) protocol: Protocol,
    pub(crate) root_markers: Vec<String>,
    project_files: Vec<String>,
    project_keys: BTreeMap<String, Vec<String>>,
    pub(crate) package_dirs: Vec<String>,
    pub(crate) probe: Option<Vec<String>>,
    pub(crate) optional: bool,
    pub(crate) whole_project: bool,
    pub(crate) supplement: bool,
    pub(crate) runs_project_code: bool,
    pub(crate) install: Vec<toml::Table>,
    /// Language ids, by the extensions that it checks.
    #[serde(skip)]
    pub(crate) extensions: BTreeMap<String, String>,
    /// What the configuration says of it.
    #[serde(skip)]
    pub(crate) amendments: ServerConfig,
}

impl Spec {
    pub(super) fn for_command(command: &[String]) -> Self {
        let mut spec = Self::default();
        spec.run(command);
        spec
    }

    pub(crate) fn language_id(&self, path: &Path) -> Option<&str> {
        self.extensions.get(path.extension()?.to_str()?).map(String::as_str)
    }

    pub(crate) fn claims(&self, path: &Path) -> bool {
        self.language_id(path).is_some()
    }

    pub(crate) fn is_project_file(&self, path: &Path) -> bool {
        let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        self.project_files.iter().any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == pattern,
        })
    }

    /// Whether a change to this file is one for this checker to look into.
    pub(crate) fn reads(&self, path: &Path) -> bool {
        self.claims(path) || self.is_project_file(path)
    }

    /// Whether a project file changed only in parts that are other tools' business.
    pub(crate) fn is_indifferent(&self, path: &Path, before: &str, after: &str) -> bool {
        let Some(keys) = path.file_name().and_then(|name| self.project_keys.get(name.to_str()?))
        else {
            return false;
        };
        let parse = |text| project_file::parse(path, text).ok();
        parse(before).zip(parse(after)).is_some_and(|(before, after)| {
            keys.iter().all(|key| before.pointer(key) == after.pointer(key))
        })
    }

    /// Equal for two specs that would start the same process and ask it the same way.
    pub(crate) fn identity(&self) -> u64 {
        digest(&format!("{self:?}"))
    }

    /// The built-in server that this one's executable belongs to.
    pub(crate) fn built_in(&self) -> Option<&'static Spec> {
        built_in_running(&self.command)
    }

    fn amend(&mut self, config: &ServerConfig) {
        if let Some(command) = &config.command {
            self.run(command);
        }
        if let Some(extensions) = &config.extensions {
            let bare = extensions.iter().map(|extension| extension.trim_start_matches(['*', '.']));
            self.extensions = bare
                .map(|extension| (extension.to_owned(), usual_language_id(extension)))
                .collect();
        }
        if let Some(id) = &config.language_id {
            self.extensions.values_mut().for_each(|value| value.clone_from(id));
        }
        if let Some(markers) = &config.root_markers {
            self.root_markers.clone_from(markers);
        }
        self.amendments = config.clone();
    }

    /// What is known of an executable follows it, and a command that the user chose is never
    /// optional.
    fn run(&mut self, command: &[String]) {
        let known = built_in_running(command);
        self.command = command.to_vec();
        self.protocol = known.map(|spec| spec.protocol).unwrap_or_default();
        self.probe = known.and_then(|spec| spec.probe.clone());
        self.runs_project_code = known.is_some_and(|spec| spec.runs_project_code);
        self.whole_project = known.is_some_and(|spec| spec.whole_project);
        self.project_keys = known.map(|spec| spec.project_keys.clone()).unwrap_or_default();
        self.supplement &= known.is_some();
        self.optional = false;
    }
}

/// The checkers in force, in the order in which their wording is preferred.
#[derive(Debug)]
pub(crate) struct Catalog(Vec<Arc<Spec>>);

impl Catalog {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut specs: Vec<_> = built_in().iter().map(with_extensions).collect();
        for (key, entry) in &config.servers {
            apply(&mut specs, key, entry)
                .map_err(|problem| ConfigError::new(format!("lsp.servers.{key}"), problem))?;
        }
        specs.retain(|spec| spec.amendments.enabled != Some(false) && !spec.extensions.is_empty());
        Ok(Self(specs.into_iter().map(Arc::new).collect()))
    }

    pub(crate) fn specs(&self) -> &[Arc<Spec>] {
        &self.0
    }
}

fn apply(specs: &mut Vec<Spec>, key: &str, entry: &ServerEntry) -> Result<(), String> {
    let config = match entry {
        ServerEntry::Command(command) => {
            ServerConfig { command: Some(command.clone()), ..ServerConfig::default() }
        }
        ServerEntry::Server(config) => (**config).clone(),
    };
    if let Some(spec) = specs.iter_mut().find(|spec| spec.name == key) {
        spec.amend(&config);
        return Ok(());
    }
    let mut spec = Spec { name: key.to_owned(), ..Spec::default() };
    if let Some(language) = BUILT_IN.languages.get(key) {
        // The language's default servers give way, and lend what they know of its projects.
        let default =
            built_in().iter().find(|default| default.languages.iter().any(|name| name == key));
        spec = Spec { extensions: language.extensions.clone(), ..default.cloned().unwrap_or(spec) };
        for default in specs.iter_mut().filter(|other| !other.languages.is_empty()) {
            default.extensions.retain(|extension, _| !language.extensions.contains_key(extension));
        }
        spec.languages.clear();
        if let Some(command) = &config.command {
            spec.name = built_in_running(command)
                .map_or_else(|| executable_name(command), |known| known.name.clone());
        }
    }
    spec.amend(&config);
    if config.enabled != Some(false) && (spec.command.is_empty() || spec.extensions.is_empty()) {
        let languages = BUILT_IN.languages.keys().cloned().collect::<Vec<_>>().join(", ");
        return Err(format!(
            "this is neither a built-in server nor a known language ({languages}); \
             define it as a table with `command` and `extensions`"
        ));
    }
    // Results are kept by name.
    if specs.iter().any(|other| other.name == spec.name && !other.extensions.is_empty()) {
        spec.name = format!("{} ({key})", spec.name);
    }
    specs.push(spec);
    Ok(())
}

pub(crate) fn built_in() -> &'static [Spec] {
    &BUILT_IN.servers
}

fn built_in_running(command: &[String]) -> Option<&'static Spec> {
    built_in().iter().find(|spec| executable_name(&spec.command) == executable_name(command))
}

pub(crate) fn executable_name(command: &[String]) -> String {
    let executable = Path::new(command.first().map(String::as_str).unwrap_or_default());
    executable.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn with_extensions(spec: &Spec) -> Spec {
    let languages = spec.languages.iter().filter_map(|name| BUILT_IN.languages.get(name));
    Spec {
        extensions: languages.flat_map(|language| language.extensions.clone()).collect(),
        ..spec.clone()
    }
}

fn language_of(extension: &str) -> Option<&'static Language> {
    BUILT_IN.languages.values().find(|language| language.extensions.contains_key(extension))
}

fn usual_language_id(extension: &str) -> String {
    language_of(extension).map_or(extension, |language| &language.extensions[extension]).to_owned()
}

/// How other files can depend on this one. `None` if they cannot, as for a C file that is no
/// header.
pub(crate) fn linking(path: &Path) -> Option<Linking> {
    let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    let Some(language) = language_of(extension) else { return Some(Linking::Names) };
    let is_header = language.headers.iter().any(|header| header == extension);
    (language.linking != Linking::Includes || is_header).then_some(language.linking)
}

/// What starts a line comment in this file.
pub(crate) fn comment_marker(path: &Path) -> &'static str {
    path.extension()
        .and_then(OsStr::to_str)
        .and_then(language_of)
        .and_then(|language| language.comment.as_deref())
        .unwrap_or("//")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checkers(config: &str, file: &str) -> Vec<String> {
        let catalog = Catalog::new(&Config::from_toml(config).unwrap()).unwrap();
        let claiming = catalog.specs().iter().filter(|spec| spec.claims(Path::new(file)));
        claiming.map(|spec| spec.name.clone()).collect()
    }

    #[test]
    fn each_language_has_its_default() {
        assert_eq!(checkers("", "a.rs"), ["cargo-check", "rust-analyzer"]);
        assert_eq!(checkers("", "a.jsx"), ["typescript-language-server"]);
        assert_eq!(checkers("", "a.hpp"), ["clangd"]);
        assert_eq!(checkers("", "a.txt"), [""; 0]);
        assert!(
            built_in()
                .iter()
                .flat_map(|spec| &spec.languages)
                .all(|name| BUILT_IN.languages.contains_key(name))
        );
    }

    #[test]
    fn the_short_form_replaces_one_language_only() {
        let config = "[lsp.servers]\ntypescript = ['/bin/other', '--lsp']\nrust = ['mine']";
        assert_eq!(checkers(config, "a.ts"), ["other"]);
        assert_eq!(checkers(config, "a.js"), ["typescript-language-server"]);
        assert_eq!(checkers(config, "a.rs"), ["mine"]);
    }

    #[test]
    fn the_long_form_adds_amends_and_disables() {
        let config = "[lsp.servers]\nlint = { command = ['lint'], extensions = ['.py'] }\n\
            gopls.enabled = false\nclangd.extensions = ['cu']";
        assert_eq!(checkers(config, "a.py"), ["pyright", "lint"]);
        assert_eq!(checkers(config, "a.go"), [""; 0]);
        assert_eq!(checkers(config, "a.cu"), ["clangd"]);
    }

    #[test]
    fn a_server_without_files_is_refused_with_the_remedy() {
        let error =
            Catalog::new(&Config::from_toml("lsp.servers.pyhton = ['x']").unwrap()).unwrap_err();
        assert!(error.to_string().contains("with `command` and `extensions`"));
    }
}
