//! Lines that a change concerns, and the build configuration in which they are compiled.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::condition::Condition;
use crate::model::diagnostic::Diagnostic;
use crate::model::text::Text;

/// The arguments that select a configuration. The active one has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct BuildConfiguration(pub(crate) Vec<String>);

/// Some lines of one file.
pub(crate) struct Passage {
    pub(crate) path: PathBuf,
    pub(crate) text: Text,
    /// They are 0-based.
    pub(crate) lines: Vec<usize>,
    /// Whether they were changed or asked about, rather than merely use a changed name.
    pub(crate) is_direct: bool,
    /// If they merely use changed names, the files that declare those.
    pub(crate) uses: Vec<PathBuf>,
    /// The lines that the checker says it has left out.
    pub(crate) inactive: Vec<Range<usize>>,
}

/// Lines that need another configuration than the active one.
pub(crate) struct Elsewhere {
    pub(crate) path: PathBuf,
    pub(crate) lines: Range<usize>,
    pub(crate) is_direct: bool,
    /// Whether the active one leaves them out, so that nothing has looked at them yet.
    pub(crate) is_left_out: bool,
    /// Whether it lacks the whole file.
    pub(crate) is_whole_file: bool,
    /// Else the condition that no configuration here meets.
    pub(crate) configuration: Result<BuildConfiguration, String>,
}

impl BuildConfiguration {
    /// The active one, with the bodies of the templates in headers. That takes much longer.
    pub(crate) const TEMPLATES: &str = "--instantiate-templates";

    pub(crate) fn is_active(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it compiles other code than the active one, and so may never have compiled.
    pub(crate) fn is_another_build(&self) -> bool {
        self.0.iter().any(|it| it != Self::TEMPLATES)
    }

    /// What to say if it has errors with and without a change.
    pub(crate) fn never_compiled(&self) -> String {
        format!(
            "the project does not compile here with `{self}`, even without the edit, so the code that needs that is not checked"
        )
    }

    /// What follows a message about it, so that the reader can run the same build.
    pub(crate) fn label(&self) -> String {
        if self.is_another_build() { format!(" [with {self}]") } else { String::new() }
    }

    pub(crate) fn labelled(&self, mut found: Diagnostic) -> Diagnostic {
        found.message += &self.label();
        found
    }
}

impl std::fmt::Display for BuildConfiguration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

impl Passage {
    /// Each condition that any of its lines is under, with the first and the last such line.
    pub(super) fn by_condition(
        &self,
        at: impl Fn(usize) -> Condition,
    ) -> BTreeMap<Condition, Range<usize>> {
        let mut all = BTreeMap::new();
        for &line in &self.lines {
            all.entry(at(line)).or_insert(line..line).end = line + 1;
        }
        all
    }

    /// All its lines, as being compiled only in another configuration.
    pub(super) fn only_in(&self, configuration: Result<BuildConfiguration, String>) -> Elsewhere {
        Elsewhere { is_left_out: true, ..self.needs(configuration) }
    }

    /// All its lines, as needing another configuration too.
    pub(super) fn needs(&self, configuration: Result<BuildConfiguration, String>) -> Elsewhere {
        let lines = self
            .lines
            .first()
            .zip(self.lines.last())
            .map_or(0..0, |(first, last)| *first..last + 1);
        Elsewhere {
            path: self.path.clone(),
            lines,
            is_direct: self.is_direct,
            is_left_out: false,
            is_whole_file: false,
            configuration,
        }
    }
}
