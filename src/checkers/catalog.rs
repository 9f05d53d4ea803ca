//! Which checkers there are: `servers.toml`, amended by the configuration.

#[cfg(test)]
mod reference;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::built_in::{BUILT_IN, Language, default_for, names, running};
use super::discovery::marker::Marker;
use super::glob::NameGlobs;
use super::language;
use super::spec::{Spec, executable_name};
use crate::config::{Config, ConfigError, FILES, ServerConfig, ServerEntry};
use crate::model::nearest;

/// The checkers in force, in the order in which their wording is preferred.
#[derive(Debug)]
pub(crate) struct Catalog {
    specs: Vec<Arc<Spec>>,
    turned_off: Vec<Arc<Spec>>,
    /// What any of the specs reads, in one set and one matcher, since that is asked of every file.
    extensions: HashSet<String>,
    other_files: NameGlobs,
}

impl Catalog {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut specs: Vec<_> = BUILT_IN.servers.iter().map(with_extensions).collect();
        let located = |key: &str, problem| {
            let origin = config.provenance.origins.get(key);
            ConfigError::new(origin.map_or("lsp.servers", String::as_str), problem)
        };
        for (key, entry) in &config.servers {
            apply(&mut specs, key, entry).map_err(|problem| located(key, problem))?;
        }
        let is_unknown =
            |key: &&String| !config.servers.contains_key(*key) && names().all(|name| name != *key);
        if let Some(key) = config.provenance.short_forms.iter().find(is_unknown) {
            return Err(located(key, unknown(key)));
        }
        for key in config.rules.keys() {
            let name = key.split('/').next().unwrap_or_default();
            let known = || specs.iter().map(|spec| spec.name.as_str());
            // A checker that the project's file defines is missing while that is not trusted.
            if !known().any(|it| it.eq_ignore_ascii_case(name))
                && config.provenance.notices.is_empty()
            {
                let nearest = nearest(name, known()).unwrap_or_default();
                return Err(located(
                    key,
                    format!("`{name}` is no checker; the nearest is `{nearest}`"),
                ));
            }
        }
        specs.retain(|spec| !spec.extensions.is_empty());
        let is_off = |it: &&Spec| it.amendments.enabled == Some(false);
        let names_off: Vec<_> = specs.iter().filter(is_off).map(|it| it.name.clone()).collect();
        specs.retain(|spec| spec.part_of.as_ref().is_none_or(|whole| !names_off.contains(whole)));
        let (turned_off, specs): (_, Vec<_>) =
            specs.into_iter().map(Arc::new).partition(|it| it.amendments.enabled == Some(false));
        let extensions =
            specs.iter().flat_map(|it| it.extensions.keys().chain(&it.imported_extensions));
        let extensions = extensions.cloned().collect();
        let other_files = specs.iter().flat_map(|it| [&it.project_files, &it.inputs]).collect();
        Ok(Self { specs, turned_off, extensions, other_files })
    }

    /// Whether any checker [reads](Spec::reads) this file.
    pub(crate) fn reads(&self, path: &Path) -> bool {
        let extension = path.extension().and_then(|it| it.to_str());
        extension.is_some_and(|it| self.extensions.contains(it)) || self.other_files.is_match(path)
    }

    #[cfg(feature = "cli")]
    pub(crate) fn has_turned_off(&self, name: &str) -> bool {
        self.turned_off.iter().any(|it| it.name == name)
    }

    pub(crate) fn has_turned_off_a_rival_of(&self, spec: &Spec) -> bool {
        self.turned_off.iter().any(|it| it.shares_role_with(spec))
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Arc<Spec>> {
        self.specs.iter().find(|spec| spec.name == name)
    }

    pub(crate) fn specs(&self) -> &[Arc<Spec>] {
        &self.specs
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
        amend(spec, &config);
        return Ok(());
    }
    // With no command, a language's table amends whichever of its checkers is used.
    if let Some(default) =
        default_for(key).filter(|_| config.command.is_none() && config.enabled != Some(false))
    {
        let config = ServerConfig { enabled: None, ..config };
        specs
            .iter_mut()
            .filter(|spec| spec.shares_role_with(default))
            .for_each(|spec| amend(spec, &config));
        return Ok(());
    }
    let mut spec = match BUILT_IN.languages.get(key) {
        Some(language) => take_over(specs, key, language, &config),
        None => Spec::named(key),
    };
    amend(&mut spec, &config);
    if spec.output.is_none() && spec.takes_files() {
        return Err(format!(
            "`{key}` takes `{FILES}`, so it needs an `output`: \"gnu\", \"sarif\" or \"github\""
        ));
    }
    let is_defined = !spec.command.is_empty() && !spec.extensions.is_empty();
    // Turning off a name that nearly is a server's would leave that server on.
    let is_misspelt = names().any(|name| strsim::osa_distance(key, name) <= 2 && name != key);
    if !is_defined
        && (config.enabled != Some(false) || (is_misspelt && !BUILT_IN.languages.contains_key(key)))
    {
        return Err(unknown(key));
    }
    // Results are kept by name.
    if specs.iter().any(|other| other.name == spec.name && !other.extensions.is_empty()) {
        spec.name = format!("{} ({key})", spec.name);
    }
    specs.push(spec);
    Ok(())
}

fn amend(spec: &mut Spec, config: &ServerConfig) {
    if let Some(command) = &config.command {
        // The same executable at another path, unless it is now to be a language server.
        let is_the_same = executable_name(command) == executable_name(&spec.command)
            && !command.iter().any(|word| word.ends_with("lsp"));
        let own = Some(spec.clone()).filter(|_| is_the_same && spec.output.is_some());
        let known = own.as_ref().or(running(command)).filter(|_| config.output.is_none());
        spec.set_command(command, known);
    }
    if let Some(format) = config.output {
        spec.set_output(format);
    }
    if let Some(extensions) = &config.extensions {
        let bare = extensions.iter().map(|extension| extension.trim_start_matches(['*', '.']));
        spec.extensions =
            bare.map(|extension| (extension.to_owned(), language::usual_id(extension))).collect();
    }
    if let Some(id) = &config.language_id {
        spec.extensions.values_mut().for_each(|value| value.clone_from(id));
    }
    if let Some(markers) = &config.root_markers {
        spec.root_markers = markers.iter().cloned().map(Marker::from).collect();
        spec.split_marker = None;
    }
    spec.amendments = config.clone();
}

/// The spec for a command that is in no catalog.
pub(crate) fn spec_for(command: &[String]) -> Spec {
    let mut spec = Spec::default();
    spec.set_command(command, running(command));
    spec
}

fn unknown(key: &str) -> String {
    format!(
        "`{key}` is neither a built-in server nor a language; the nearest is `{}`. \
         Define a new server as a table with `command` and `extensions`",
        nearest(key, names()).unwrap_or_default()
    )
}

/// A language's servers give way, and lend what they know of its projects. Its linters stay,
/// unless the language is turned off.
fn take_over(specs: &mut [Spec], name: &str, language: &Language, config: &ServerConfig) -> Spec {
    let gives_way = |spec: &&mut Spec| {
        !spec.languages.is_empty() && (!spec.is_additional() || config.enabled == Some(false))
    };
    for other in specs.iter_mut().filter(gives_way) {
        other.extensions.retain(|extension, _| !language.extensions.contains_key(extension));
    }
    let known = config.command.as_deref().and_then(running);
    let mut spec = known.or(default_for(name)).map(with_extensions).unwrap_or_default();
    if let (Some(command), None) = (&config.command, known) {
        spec.name = executable_name(command);
    }
    spec.extensions.clone_from(&language.extensions);
    (spec.languages, spec.role, spec.only_if_configured) = (Vec::new(), None, false);
    spec
}

fn with_extensions(spec: &Spec) -> Spec {
    let languages = spec.languages.iter().filter_map(|name| BUILT_IN.languages.get(name));
    let mut spec = spec.clone();
    let extensions = languages.flat_map(|language| language.extensions.clone());
    spec.extensions = extensions.filter(|(it, _)| !spec.skips.contains(it)).collect();
    let imported = spec.also_reads.iter().filter_map(|name| BUILT_IN.languages.get(name));
    spec.imported_extensions = imported.flat_map(|it| it.extensions.keys().cloned()).collect();
    spec
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checkers(config: &str, file: &str) -> Vec<String> {
        let catalog = Catalog::new(&Config::from_toml(config).unwrap()).unwrap();
        let claiming = catalog
            .specs()
            .iter()
            .filter(|spec| spec.claims(Path::new(file)) && !spec.only_if_configured);
        claiming.map(|spec| spec.name.clone()).collect()
    }

    #[test]
    fn each_language_has_its_default() {
        assert_eq!(checkers("", "a.rs"), ["cargo-check", "rust-analyzer"]);
        assert_eq!(checkers("", "a.jsx"), ["typescript-language-server"]);
        assert_eq!(checkers("", "a.hpp"), ["clangd"]);
        assert_eq!(checkers("", "a.txt"), [""; 0]);
        assert!(
            BUILT_IN
                .servers
                .iter()
                .flat_map(|spec| &spec.languages)
                .all(|name| BUILT_IN.languages.contains_key(name))
        );
    }

    #[test]
    fn every_built_in_glob_compiles_and_leaves_the_identity_alone() {
        for spec in Catalog::new(&Config::default()).unwrap().specs() {
            let identity = spec.identity();
            assert!(!spec.reads(Path::new("/p/notes.txt")), "{}", spec.name);
            assert_eq!(spec.identity(), identity);
        }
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
        assert_eq!(checkers(config, "a.py"), ["ty", "lint"]);
        assert_eq!(checkers(config, "a.go"), [""; 0]);
        assert_eq!(checkers(config, "a.cu"), ["clangd"]);
    }

    #[test]
    fn a_part_is_turned_off_with_its_checker() {
        let has_it = |config| {
            Catalog::new(&Config::from_toml(config).unwrap())
                .unwrap()
                .named("ruff-notebooks")
                .is_some()
        };
        assert!(has_it("") && !has_it("lsp.servers.ruff.enabled = false"));
    }

    #[test]
    fn a_server_without_files_is_refused_with_the_remedy() {
        let error =
            Catalog::new(&Config::from_toml("lsp.servers.pyhton = ['x']").unwrap()).unwrap_err();
        let error = error.to_string();
        assert!(error.starts_with("configuration:1: `pyhton`") && error.contains("is `python`"));
        assert!(error.contains("with `command` and `extensions`"));
        assert!(
            Catalog::new(&Config::from_toml("lsp.servers.rufff.enabled = false").unwrap()).is_err()
        );
    }
}
