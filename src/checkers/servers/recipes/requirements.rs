//! How a server must be started for its recipe to work.

use serde_json::Value;

use crate::checkers::servers::options::ServerOptions;
use crate::config::merge_json;
use crate::model::digest;

/// What a recipe adds to the way its server is started.
#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct Requirements {
    pub(super) arguments: Vec<String>,
    pub(crate) is_useless_without_arguments: bool,
    /// An empty value unsets the variable.
    pub(crate) env: Vec<(&'static str, String)>,
    /// Why the server must not be started.
    pub(crate) refusal: Option<&'static str>,
    /// A server-specific notification to send after the handshake.
    pub(crate) startup_notification: Option<&'static str>,
    /// A server-specific notification that is queued for the recipe when it arrives.
    pub(crate) collected_notification: Option<&'static str>,
    /// Whether the server must never see a document as saved.
    pub(crate) is_slowed_by_saves: bool,
    /// Whether it answers an open and a close with a publish, but not a change.
    pub(crate) publishes_only_on_opening: bool,
    /// Whether it is sent the texts of changed files in place of events.
    pub(crate) is_slowed_by_events: bool,
    pub(crate) settings: Value,
    pub(crate) initialization_options: Value,
    /// JSON pointers into the settings or the initialization options. If the user overrides one of
    /// these values, answers are no longer proven.
    pub(super) required_settings: &'static [&'static str],
    /// The section of the settings that the server also takes as its initialization options.
    pub(super) options_section: Option<&'static str>,
    pub(crate) publishes: PublishTrust,
}

/// What a server's publishes are worth as events.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum PublishTrust {
    #[default]
    Trusted,
    /// They are independent of what a pull returns, and go by this name.
    Channel(&'static str),
    Untrusted,
}

impl Requirements {
    /// The arguments that `command` does not already set.
    pub(crate) fn arguments_besides<'a>(
        &'a self,
        command: &'a [String],
    ) -> impl Iterator<Item = &'a String> {
        let flag = |argument: &'a String| argument.split('=').next();
        self.arguments
            .iter()
            .filter(move |ours| command.iter().all(|theirs| flag(theirs) != flag(ours)))
    }

    /// Stands for all in them that a recipe may take from the project's files.
    pub(crate) fn digest(&self) -> u64 {
        digest(&(&self.arguments, &self.env, &self.settings, &self.initialization_options))
    }

    /// With the user's values laid over the recipe's.
    pub(crate) fn merged(&self, user: &ServerOptions) -> Self {
        let mut merged = self.clone();
        merge_json(&mut merged.settings, &user.settings);
        merge_json(&mut merged.initialization_options, &user.initialization_options);
        if let Some(section) = self.options_section {
            merge_json(&mut merged.initialization_options, &user.settings[section]);
            merged.settings[section] = merged.initialization_options.clone();
        }
        merged
    }

    pub(crate) fn are_overridden(&self, user: &ServerOptions) -> bool {
        let merged = self.merged(user);
        let differs = |key: &str, ours: &Value, merged: &Value| {
            ours.pointer(key).is_some_and(|needed| merged.pointer(key) != Some(needed))
        };
        self.required_settings.iter().any(|key| {
            differs(key, &self.settings, &merged.settings)
                || differs(key, &self.initialization_options, &merged.initialization_options)
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checkers::servers::recipes::named;

    #[test]
    fn only_overriding_what_the_proof_needs_weakens_it() {
        let analysis =
            |value| ServerOptions::new("/project").settings(json!({"python": {"analysis": value}}));
        let (harmless, harmful) = (
            analysis(json!({"typeCheckingMode": "strict"})),
            analysis(json!({"diagnosticMode": "openFilesOnly"})),
        );
        let requirements = named("pyright-langserver").unwrap().requirements(&harmless);
        assert_eq!(
            requirements.merged(&harmless).settings["python"]["analysis"],
            json!({"diagnosticMode": "workspace", "autoSearchPaths": true, "typeCheckingMode": "strict"}),
        );
        assert!(!requirements.are_overridden(&harmless));
        assert!(requirements.are_overridden(&harmful));
    }

    #[test]
    fn a_distributions_version_is_no_part_of_the_name() {
        assert!(named("clangd-18").is_some());
    }
}
