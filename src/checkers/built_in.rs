//! The languages and servers of `servers.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::adoption::OtherChecker;
use super::spec::{Host, Spec, executable_name};

pub(super) static BUILT_IN: LazyLock<BuiltIn> =
    LazyLock::new(|| toml::from_str(include_str!("servers.toml")).expect("servers.toml is tested"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BuiltIn {
    pub(super) languages: BTreeMap<String, Language>,
    pub(super) servers: Vec<Spec>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(super) others: Vec<OtherChecker>,
}

/// `servers.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Language {
    pub(super) extensions: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) linking: Linking,
    #[serde(default)]
    pub(super) headers: Vec<String>,
    pub(super) comment: Option<String>,
    #[serde(default)]
    pub(super) is_a_component: bool,
    #[serde(default)]
    pub(super) is_data: bool,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(super) broken: Option<String>,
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

/// The names of the built-in servers and languages.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    BUILT_IN
        .servers
        .iter()
        .map(|spec| &spec.name)
        .chain(BUILT_IN.languages.keys())
        .map(String::as_str)
}

/// The server that checks a language unless the project has configured another.
pub(super) fn default_for(language: &str) -> Option<&'static Spec> {
    let checks_it = |spec: &&Spec| spec.languages.iter().any(|name| name == language);
    BUILT_IN.servers.iter().filter(checks_it).find(|spec| !spec.only_if_configured)
}

/// The built-in server that a command's executable belongs to. An executable that we run as a
/// command is not taken for one, since a user may mean a language server that it also has.
pub(super) fn running(command: &[String]) -> Option<&'static Spec> {
    let name = executable_name(command);
    // With arguments, `dotnet` runs some other server.
    let runs_another = |spec: &Spec| spec.host == Some(Host::Roslyn) && command.len() > 1;
    let mut servers =
        BUILT_IN.servers.iter().filter(|spec| spec.output.is_none() && !runs_another(spec));
    servers.find(|spec| spec.command[0] == name || spec.aliases.contains(&name))
}

/// The built-in checker that `spec` runs, unless it names an executable by its path.
pub(super) fn run_by(spec: &Spec) -> Option<&'static Spec> {
    BUILT_IN.servers.iter().find(|known| spec.command.first() == known.command.first())
}
