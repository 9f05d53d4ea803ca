//! The specifiers that a `tsconfig.json` maps to files of its choice.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::node::is_in_node_modules;
use super::project_file;
use crate::lsp::decode::items;
use crate::model::import_graph::javascript::ALIASES;
use crate::model::uri::normalize;

const SETTINGS: &str = "tsconfig.json";

pub(super) struct Aliases(Vec<Alias>);

struct Alias {
    /// The file that declares it.
    file: PathBuf,
    /// How its specifiers begin.
    start: String,
    /// The folder in which it holds. The empty path holds every file, here and below.
    home: PathBuf,
    /// The paths that it leads to. A `*` in one stands for the rest of the specifier.
    targets: Vec<PathBuf>,
    /// Whether they may be meant from another folder, by a `baseUrl` that is inherited.
    may_inherit_a_base: bool,
}

impl Aliases {
    pub(super) fn read(settings: &[PathBuf]) -> Self {
        Self(settings.iter().flat_map(|file| aliases_in(file)).collect())
    }

    /// The folders that a specifier may lead to, other than installed packages.
    pub(super) fn targets(
        &self,
        importer: &Path,
        specifier: &str,
    ) -> impl Iterator<Item = PathBuf> {
        let at_home = self.0.iter().filter(|it| importer.starts_with(&it.home));
        let fitting = at_home.filter_map(|it| Some((it, specifier.strip_prefix(&it.start)?)));
        fitting.flat_map(|(it, rest)| {
            it.targets.iter().filter_map(|target| it.folder_of(target, rest))
        })
    }

    /// Whether the settings nearest to a folder map a specifier to one with an `index.ts`, so that no
    /// package of that name is looked at.
    pub(super) fn settle(&self, folder: &Path, specifier: &str) -> bool {
        let nearest = || folder.ancestors().map(|it| it.join(SETTINGS)).find(|it| it.exists());
        self.0.iter().any(|Alias { file, start, targets, .. }| {
            specifier.strip_prefix(start).zip(targets.first()).is_some_and(|(rest, target)| {
                let target = target.to_string_lossy();
                (target.contains('*') || rest.is_empty())
                    && Path::new(&target.replace('*', rest)).join("index.ts").exists()
                    && nearest().as_ref() == Some(file)
            })
        })
    }

    /// Whether one that is declared outside a folder may lead into it.
    pub(super) fn lead_into(&self, folder: &Path) -> bool {
        let outer = self.0.iter().filter(|it| !it.file.starts_with(folder));
        outer.flat_map(|it| &it.targets).any(|target| {
            let fixed: PathBuf =
                target.iter().take_while(|it| !it.to_string_lossy().contains('*')).collect();
            fixed.starts_with(folder) || folder.starts_with(fixed)
        })
    }

    /// `config` for `@/config`, which then need not mean the file of that name.
    pub(super) fn exceptions_to_convention(&self) -> impl Iterator<Item = OsString> {
        self.0.iter().filter_map(|Alias { start, .. }| {
            let rest = ALIASES.iter().find_map(|prefix| start.strip_prefix(prefix))?;
            Path::new(rest).iter().next().map(ToOwned::to_owned)
        })
    }
}

impl Alias {
    fn folder_of(&self, target: &Path, rest: &str) -> Option<PathBuf> {
        let target = target.to_string_lossy();
        let start = Path::new(target.split('*').next().unwrap_or_default());
        let mut folders = [target.replace('*', rest).into(), start.to_owned()].into_iter();
        let folder = folders.find(|it: &PathBuf| it.is_dir()).unwrap_or(start.with_file_name(""));
        let real = match dunce::canonicalize(&folder) {
            Ok(real) => real,
            Err(_) if self.may_inherit_a_base => PathBuf::new(),
            Err(_) if is_in_node_modules(&folder) => folder,
            // The sources around it may be read in place of what is not built yet.
            Err(_) => {
                folder.ancestors().find_map(|it| dunce::canonicalize(it).ok()).unwrap_or_default()
            }
        };
        (!is_in_node_modules(&real)).then_some(real)
    }
}

fn aliases_in(file: &Path) -> Vec<Alias> {
    let (settings, folder) = (project_file::read(file), file.with_file_name(""));
    let options = &settings["compilerOptions"];
    let base = folder.join(options["baseUrl"].as_str().unwrap_or_default());
    // A configuration that is no folder's own is there to be extended from elsewhere.
    let home = if folder.join(SETTINGS).exists() { folder } else { PathBuf::new() };
    let alias = |(pattern, targets): (&String, _)| Alias {
        start: pattern.split('*').next().unwrap_or_default().to_owned(),
        file: file.to_owned(),
        home: home.clone(),
        may_inherit_a_base: options["baseUrl"].is_null() && !settings["extends"].is_null(),
        targets: match items(targets) {
            [] => vec![PathBuf::new()],
            all => all.iter().filter_map(|it| Some(normalize(&base.join(it.as_str()?)))).collect(),
        },
    };
    options["paths"].as_object().into_iter().flatten().map(alias).collect()
}
