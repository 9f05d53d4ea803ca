//! The specifiers that a `tsconfig.json` maps to files of its choice.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::project_file;
use crate::lsp::decode::items;
use crate::model::import_graph::javascript::ALIASES;
use crate::model::uri::normalize;

pub(super) struct Aliases(Vec<Alias>);

struct Alias {
    /// How its specifiers begin.
    start: String,
    /// The folder in which it holds. The empty path holds every file, here and below.
    home: PathBuf,
    /// The folders that it leads to, other than installed packages.
    targets: Vec<PathBuf>,
}

impl Aliases {
    pub(super) fn read(settings: &[PathBuf]) -> Self {
        Self(settings.iter().flat_map(|file| aliases_in(file)).collect())
    }

    pub(super) fn targets(
        &self,
        importer: &Path,
        specifier: &str,
    ) -> impl Iterator<Item = PathBuf> {
        let fits = |it: &&Alias| specifier.starts_with(&it.start) && importer.starts_with(&it.home);
        self.0.iter().filter(fits).flat_map(|it| it.targets.clone())
    }

    /// `config` for `@/config`, which then need not mean the file of that name.
    pub(super) fn exceptions_to_convention(&self) -> impl Iterator<Item = OsString> {
        self.0.iter().filter_map(|Alias { start, .. }| {
            let rest = ALIASES.iter().find_map(|prefix| start.strip_prefix(prefix))?;
            Path::new(rest).iter().next().map(ToOwned::to_owned)
        })
    }
}

fn aliases_in(file: &Path) -> Vec<Alias> {
    let (options, folder) =
        (project_file::read(file)["compilerOptions"].clone(), file.with_file_name(""));
    let base = folder.join(options["baseUrl"].as_str().unwrap_or_default());
    // A configuration that is no folder's own is there to be extended from elsewhere.
    let home = if folder.join("tsconfig.json").exists() { folder } else { PathBuf::new() };
    let target = |pattern: &str| {
        let path = normalize(&base.join(pattern.split('*').next().unwrap_or_default()));
        let folder = if path.is_dir() { path } else { path.with_file_name("") };
        // One that is not there may be meant from a `baseUrl` that is inherited.
        let real = dunce::canonicalize(folder).unwrap_or_default();
        (!real.iter().any(|part| part == "node_modules")).then_some(real)
    };
    let alias = |(pattern, targets): (&String, _)| Alias {
        start: pattern.split('*').next().unwrap_or_default().to_owned(),
        home: home.clone(),
        targets: match items(targets) {
            [] => vec![PathBuf::new()],
            all => all.iter().filter_map(|it| target(it.as_str()?)).collect(),
        },
    };
    options["paths"].as_object().into_iter().flatten().map(alias).collect()
}
