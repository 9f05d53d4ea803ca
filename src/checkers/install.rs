//! Gets pinned servers with the package managers that the user has. Runs only when asked to.

mod method;

use std::fs;

use anyhow::{Context, Result, bail};

use self::method::InstallMethod;
use super::built_in::{self, BUILT_IN, default_for, names};
use super::discovery::program::Installation;
use super::spec::Spec;
use crate::config::{StateDir, create_private_dir, write_atomically};
use crate::model::nearest;

/// A server that can be installed.
#[derive(Clone, Copy)]
pub(crate) struct Installable(&'static Spec);

pub(crate) enum Installed {
    Already,
    Now,
}

impl Installable {
    fn all() -> impl Iterator<Item = Self> {
        BUILT_IN.servers.iter().filter(|spec| !spec.install.is_empty()).map(Self)
    }

    /// The one that `spec` runs.
    pub(crate) fn of(spec: &Spec) -> Option<Self> {
        built_in::run_by(spec).filter(|known| !known.install.is_empty()).map(Self)
    }

    /// By its own name, its executable's or that of its language.
    pub(crate) fn named(name: &str) -> Result<Self> {
        let is_called_so = |spec: &&Spec| {
            spec.name == name || spec.command[0] == name || spec.aliases.iter().any(|it| it == name)
        };
        let language = if name == "bash" { "shell" } else { name };
        let of_language = Self::all().map(|server| server.0).find(|spec| {
            !spec.only_if_configured && spec.languages.iter().any(|name| name == language)
        });
        match of_language.or(BUILT_IN.servers.iter().find(is_called_so)).or(default_for(language)) {
            Some(Spec { name, install_hint: Some(hint), .. }) => {
                bail!("aftercheck has no way to get {name}; {hint}")
            }
            Some(spec) => Ok(Self(spec)),
            None => {
                let nearest = nearest(name, names()).unwrap_or_default();
                bail!("`{name}` is neither a server nor a language; the nearest is `{nearest}`")
            }
        }
    }

    pub(crate) fn name(self) -> &'static str {
        &self.0.name
    }

    /// Tries each way in turn. `step` hears of each command before it runs.
    pub(crate) fn install(self, state: &StateDir, step: &dyn Fn(&str)) -> Result<Installed> {
        let folder = state.server(self.name());
        let servers = folder.parent().unwrap_or(&folder);
        create_private_dir(servers)
            .with_context(|| format!("cannot create {}", servers.display()))?;
        let lock = fs::File::create(folder.with_extension("lock"))?;
        lock.lock()?;
        let pins = format!("{:?}", self.0.install);
        if Installation::read(state, self.name())
            .is_some_and(|installation| installation.pins == pins)
        {
            return Ok(Installed::Already);
        }
        let mut failures = Vec::new();
        for method in &self.0.install {
            let _ = fs::remove_dir_all(&folder);
            match method.clone().try_into::<InstallMethod>()?.run(&self.0.command[0], &folder, step)
            {
                Ok(installation) => {
                    // Written last, so that an interrupted installation counts as none.
                    write_atomically(
                        &Installation::path(state, self.name()),
                        &serde_json::to_vec(&Installation { pins, ..installation })?,
                    )?;
                    return Ok(Installed::Now);
                }
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        let _ = fs::remove_dir_all(&folder);
        bail!("{}", failures.join("; "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_install_is_well_formed() {
        for method in Installable::all().flat_map(|server| &server.0.install) {
            assert!(!method.clone().try_into::<InstallMethod>().unwrap().packages.is_empty());
        }
    }
}
