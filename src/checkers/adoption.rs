//! The data by which a project is seen to have adopted a checker. `servers.toml` explains the fields.

use serde::Deserialize;

use super::discovery::marker::Marker;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "mirrors the file")]
pub(crate) struct Adoption {
    pub(super) packages: Vec<String>,
    pub(super) commands: Vec<String>,
    pub(super) other_commands: Vec<String>,
    pub(super) partial_commands: Vec<String>,
    pub(super) needs_configuration: bool,
    pub(super) chooses_rules: Option<Marker>,

    pub(super) flags: Vec<String>,
    pub(super) options: Vec<String>,
    pub(super) passes_paths: bool,
    pub(super) default_arguments: Vec<String>,
    pub(super) hook_arguments: Vec<String>,
    pub(super) isolated_arguments: Vec<String>,
    pub(super) partial_arguments: Vec<String>,
    pub(super) ignoring_options: Vec<String>,
    pub(super) configuring_options: Vec<String>,
    pub(super) flags_variable: Option<String>,
    pub(super) strict: Vec<String>,
    pub(super) lenient: Vec<String>,
    pub(super) warnings_fail: bool,

    pub(super) include: Option<Marker>,
    pub(super) exclude: Vec<Marker>,
    pub(super) excluding_options: Vec<String>,
    pub(super) excludes_by_regex: bool,
    pub(super) follows_imports: bool,
    pub(super) skips_inner_roots: bool,
}

impl Adoption {
    pub(super) fn takes_a_value(&self, option: &str) -> bool {
        let Self { options, ignoring_options, configuring_options, excluding_options, .. } = self;
        let all = [options, ignoring_options, configuring_options, excluding_options];
        all.into_iter().flatten().any(|it| it == option)
    }
}

/// A dialect or environment that a checker does not model.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Dialect {
    pub(super) name: String,
    pub(super) marker: Option<Marker>,
    pub(super) head: Option<String>,
    pub(super) checked_by: Option<String>,
    /// Empty for all that the checker has.
    #[serde(default)]
    pub(super) extensions: Vec<String>,
}

/// A checker that projects adopt, and that is not built in.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(super) struct OtherChecker {
    pub(super) name: String,
    pub(super) configured_by: Option<Marker>,
    /// Besides its name, which counts as both a package and a command.
    #[serde(default)]
    pub(super) aliases: Vec<String>,
}
