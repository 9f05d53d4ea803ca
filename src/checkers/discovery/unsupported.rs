//! The checkers that a project has adopted, whether or not we run them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::marker::Marker;
use super::tooling::Tooling;
use super::usage::Usage;
use crate::checkers::built_in::BUILT_IN;
use crate::checkers::servers::launcher::program_name;
use crate::checkers::spec::Spec;

/// The name of each checker that one of `folders` has adopted and that is none of `running`, with
/// the file that shows it.
pub(crate) fn not_run(folders: &[&Path], running: &[&Spec]) -> BTreeMap<&'static str, PathBuf> {
    let mut adopted = BTreeMap::new();
    for folder in folders {
        let configuration = |it: &Option<Marker>| Some(it.as_ref()?.find_in(folder)?.file);
        for spec in BUILT_IN.servers.iter().filter(|spec| !spec.adoption.commands.is_empty()) {
            let usage = Usage::of(spec, folder, folder);
            let file = configuration(&spec.configured_by).or(usage.evidence().cloned());
            adopted.extend(file.filter(|_| !usage.is_waived).map(|file| (spec.tool_name(), file)));
        }
        let tooling = Tooling::of(folder);
        for other in &BUILT_IN.others {
            let names: Vec<_> = other.aliases.iter().chain([&other.name]).cloned().collect();
            let mut runs = tooling.invocations.iter().filter(|it| !it.is_advisory);
            let run = runs.find(|it| it.arguments_of(&names).is_some()).map(|it| &it.file);
            let declared = || names.iter().find_map(|name| tooling.packages.get(name));
            let file = configuration(&other.configured_by).or(run.or_else(declared).cloned());
            adopted.extend(file.map(|file| (other.name.as_str(), file)));
        }
    }
    let is_running = |name: &str| {
        running
            .iter()
            .any(|it| it.name == name || program_name(&it.command).as_deref() == Some(name))
    };
    adopted.retain(|name, _| !is_running(name));
    adopted
}
