//! Asks cargo and rustc which features are on and which targets are installed.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use cargo_metadata::Metadata;
use parking_lot::Mutex;

use super::run::{Cargo, stdout};
use super::selection::argument;
use super::targets::root;
use crate::checkers::configurations::cargo::{Conditions, Package, Target};
use crate::checkers::configurations::rust_modules::Modules;
use crate::checkers::configurations::{Elsewhere, Passage};
use crate::checkers::discovery::cargo::{COMMANDS, MANIFEST};
use crate::checkers::discovery::marker::upward;
use crate::checkers::discovery::project_file;
use crate::checkers::discovery::usage::runs_of;
use crate::disk;

/// What they have said, until a manifest changes.
#[derive(Default)]
pub(super) struct Known {
    packages: Mutex<Option<Arc<Vec<Package>>>>,
    targets: Mutex<Option<Arc<Vec<Target>>>>,
}

impl Known {
    pub(super) fn forget(&self) {
        (*self.packages.lock(), *self.targets.lock()) = (None, None);
    }

    pub(super) async fn place<'a>(&self, cargo: &Cargo, passages: &'a [Passage]) -> Vec<Elsewhere> {
        let named: Vec<_> =
            runs_of(&COMMANDS, &cargo.root, &cargo.top).into_iter().map(|it| it.words).collect();
        let turns_features_off = named.iter().flatten().any(|it| it == "--no-default-features");
        let all_targets = cargo.targets().await;
        let passages = passages.iter().filter(|it| !it.lines.is_empty());
        let package = |it: &'a Passage| it.path.ancestors().find(|it| it.join(MANIFEST).exists());
        let passages: Vec<_> = passages.filter_map(|it| Some((it, package(it)?))).collect();
        let implied = cargo.implied_features.lock().clone();
        let roots = all_targets.all.iter().map(|it| {
            let implied = implied.get(it.src_path.as_std_path()).into_iter().flatten();
            (root(it), it.required_features.iter().chain(implied).cloned().collect())
        });
        let mut modules = HashMap::new();
        for (_, folder) in &passages {
            modules
                .entry(*folder)
                .or_insert_with(|| Modules::read(folder, roots.clone().collect()));
        }
        let mut all: Vec<_> =
            passages.iter().map(|(it, folder)| Conditions::of(it, &modules[folder])).collect();
        all.retain(|it| !it.are_always_met() || (turns_features_off && it.passage.is_direct));
        if all.is_empty() {
            return Vec::new();
        }
        let needs_targets = all.iter().any(Conditions::depend_on_the_target);
        let targets = if needs_targets {
            self.targets(cargo).await
        } else {
            Arc::new(vec![Target::default()])
        };
        let packages = self.packages(cargo).await;
        let place = |it: &Conditions<'_>| {
            let (package, uses) = (Package::of(&it.passage.path, &packages)?, &it.passage.uses);
            let is_concerned =
                it.passage.is_direct || uses.iter().any(|file| package.can_use(file, &packages));
            let leaf = match all_targets.holding(&it.passage.path)[..] {
                [only] => argument(only),
                _ => None,
            };
            is_concerned.then(|| it.place(package, &targets, &named, leaf.as_deref()))
        };
        all.iter().filter_map(place).flatten().collect()
    }

    async fn packages(&self, cargo: &Cargo) -> Arc<Vec<Package>> {
        if let Some(known) = &*self.packages.lock() {
            return Arc::clone(known);
        }
        let mut command = cargo.program.command(&cargo.root);
        command.args(["metadata", "--frozen", "--format-version=1"]);
        // Without this, it needs the packages of all systems to be downloaded.
        command.args(
            rustc(cargo, &["-vV"])
                .await
                .lines()
                .find_map(|it| Some(format!("--filter-platform={}", it.strip_prefix("host: ")?))),
        );
        let resolved =
            stdout(command).await.and_then(|it| serde_json::from_slice::<Metadata>(&it).ok());
        let Some(metadata) = (match resolved {
            None => cargo.metadata(&cargo.root).await,
            resolved => resolved,
        }) else {
            return Arc::default();
        };
        let settings = upward(&cargo.root, &cargo.top)
            .filter_map(|it| disk::read_text(&it.join(".cargo/config.toml")).ok());
        let flags: String =
            settings.map(String::from).chain(cargo.program.env.get("RUSTFLAGS").cloned()).collect();
        let package = |package: &cargo_metadata::Package| {
            let node =
                metadata.resolve.iter().flat_map(|it| &it.nodes).find(|it| it.id == package.id);
            let by_default =
                || package.features.get("default").into_iter().flatten().cloned().collect();
            let scripts = package.targets.iter().filter(|it| it.is_custom_build());
            let scripts = scripts.filter_map(|it| disk::read_text(it.src_path.as_ref()).ok());
            Package {
                name: package.name.to_string(),
                folder: package.manifest_path.with_file_name("").into(),
                dependencies: package.dependencies.iter().map(|it| it.name.clone()).collect(),
                features: package.features.clone(),
                active: node.map_or_else(by_default, |it| {
                    it.features.iter().map(ToString::to_string).collect()
                }),
                scripts: scripts.map(String::from).chain([flags.clone()]).collect(),
            }
        };
        let packages = metadata.workspace_packages().into_iter().map(package).collect();
        Arc::clone(self.packages.lock().insert(Arc::new(packages)))
    }

    async fn targets(&self, cargo: &Cargo) -> Arc<Vec<Target>> {
        if let Some(known) = &*self.targets.lock() {
            return Arc::clone(known);
        }
        let libraries =
            Path::new(rustc(cargo, &["--print=sysroot"]).await.trim()).join("lib/rustlib");
        let installed = std::fs::read_dir(libraries)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|it| it.path().join("lib").is_dir());
        let installed: BTreeSet<_> =
            installed.filter_map(|it| it.file_name().into_string().ok()).collect();
        // A project for one device names its target in cargo's settings.
        let settings = upward(&cargo.root, &cargo.top)
            .map(|it| project_file::read(&it.join(".cargo/config.toml")));
        let usual =
            settings.into_iter().find_map(|it| it["build"]["target"].as_str().map(str::to_owned));
        let mut targets = Vec::new();
        for name in [None].into_iter().chain(installed.into_iter().map(Some)) {
            let target = name.as_ref().or(usual.as_ref()).map(|it| format!("--target={it}"));
            let flags = rustc(
                cargo,
                &["--print=cfg"].into_iter().chain(target.as_deref()).collect::<Vec<_>>(),
            )
            .await;
            targets.push((name, flags.lines().map(|it| it.replace('"', "")).collect()));
        }
        Arc::clone(self.targets.lock().insert(Arc::new(targets)))
    }
}

/// What the compiler beside cargo prints. Nothing if it fails.
async fn rustc(cargo: &Cargo, arguments: &[&str]) -> String {
    let mut rustc = cargo.program.clone();
    rustc.executable.set_file_name(format!("rustc{}", std::env::consts::EXE_SUFFIX));
    let mut command = rustc.command(&cargo.root);
    command.args(arguments);
    String::from_utf8_lossy(&stdout(command).await.unwrap_or_default()).into_owned()
}
