//! The specifiers that a `tsconfig.json` maps to files of its choice.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::node::is_in_node_modules;
use super::tsconfig::Settings;
use crate::checkers::language;
use crate::lsp::decode::items;
use crate::model::import_graph::Target;
use crate::model::import_graph::javascript::{ALIASES, without_endings};
use crate::model::uri::normalize;

const SETTINGS: &str = "tsconfig.json";

pub(super) struct Aliases(Vec<Alias>);

struct Alias {
    /// The file that declares it, or that inherits it with another meaning.
    file: PathBuf,
    /// A specifier, in which a `*` may stand for any text.
    pattern: String,
    /// The folder in which it holds. The empty path holds every file, here and below.
    home: PathBuf,
    /// The paths that it leads to. A `*` in one stands for the same text.
    targets: Vec<PathBuf>,
    /// Whether they may be meant from another folder, by the `baseUrl` of a base that cannot be read.
    may_inherit_a_base: bool,
}

impl Aliases {
    pub(super) fn read(settings: &[PathBuf]) -> Self {
        Self(settings.iter().flat_map(|file| aliases_in(file)).collect())
    }

    /// Where a specifier may lead, other than to installed packages.
    pub(super) fn targets(&self, importer: &Path, specifier: &str) -> impl Iterator<Item = Target> {
        self.fitting(importer, specifier)
            .flat_map(|(it, part)| it.targets.iter().filter_map(|path| it.target(path, part)))
    }

    /// Those that apply to a specifier in some place, each with what its `*` stands for.
    fn fitting<'a>(
        &self,
        place: &Path,
        specifier: &'a str,
    ) -> impl Iterator<Item = (&Alias, &'a str)> {
        let at_home = self.0.iter().filter(|it| place.starts_with(&it.home));
        at_home.filter_map(|it| Some((it, it.starred_part(specifier)?)))
    }

    /// Whether the settings nearest to a folder map a specifier to a source, so that no package of that
    /// name is looked at.
    pub(super) fn settle(&self, folder: &Path, specifier: &str) -> bool {
        let nearest = || folder.ancestors().map(|it| it.join(SETTINGS)).find(|it| it.exists());
        self.fitting(folder, specifier).any(|(alias, part)| {
            alias.targets.first().is_some_and(|path| source_at(&filled_in(path, part)).is_some())
                && nearest().is_some_and(|it| {
                    Settings::read(it).mapping() == Settings::read(alias.file.clone()).mapping()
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
        self.0.iter().filter_map(|Alias { pattern, .. }| {
            let start = pattern.split('*').next()?;
            let rest = ALIASES.iter().find_map(|prefix| start.strip_prefix(prefix))?;
            Path::new(rest).iter().next().map(ToOwned::to_owned)
        })
    }
}

impl Alias {
    /// What its `*` stands for. `None` if the specifier does not fit.
    fn starred_part<'a>(&self, specifier: &'a str) -> Option<&'a str> {
        match self.pattern.split_once('*') {
            Some((start, end)) => specifier.strip_prefix(start)?.strip_suffix(end),
            None => (self.pattern == specifier).then_some(""),
        }
    }

    fn target(&self, path: &Path, part: &str) -> Option<Target> {
        let whole = filled_in(path, part);
        let Some(file) = source_at(&whole) else {
            let is_unbuilt = whole.parent().is_some_and(|it| !it.exists());
            let modules = if is_unbuilt { source_names(&whole) } else { Vec::new() };
            return Some(Target { modules, ..self.folder_of(path, part)?.into() });
        };
        let module = without_endings(&file);
        let module = if module.ends_with("index") { module.parent()? } else { &module };
        let modules = vec![module.file_name()?.to_owned()];
        (!is_in_node_modules(module)).then(|| Target { modules, ..module.to_owned().into() })
    }

    fn folder_of(&self, path: &Path, part: &str) -> Option<PathBuf> {
        let target = path.to_string_lossy();
        let start = Path::new(target.split('*').next().unwrap_or_default());
        let mut folders = [filled_in(path, part), start.to_owned()].into_iter();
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

fn filled_in(path: &Path, part: &str) -> PathBuf {
    path.to_string_lossy().replace('*', part).into()
}

/// The real path of the TypeScript source that a path means, if that is plain to see.
fn source_at(path: &Path) -> Option<PathBuf> {
    let index = Some(path.join("index")).filter(|_| !path.join("package.json").exists());
    let modules = [path.to_owned()].into_iter().chain(index);
    let files = modules.flat_map(|it| ["ts", "tsx"].map(|ending| it.with_added_extension(ending)));
    let own = Some(path.to_owned()).filter(|it| language::name(it) == "typescript");
    dunce::canonicalize(own.into_iter().chain(files).find(|it| it.is_file())?).ok()
}

/// What is not built yet has the name of its source. With no ending, it may be a folder with an index.
fn source_names(output: &Path) -> Vec<OsString> {
    let module = without_endings(output);
    let index = (module == output).then(|| "index".into());
    module.file_name().map(Into::into).into_iter().chain(index).collect()
}

fn aliases_in(file: &Path) -> Vec<Alias> {
    let (settings, folder) = (Settings::read(file.to_owned()), file.with_file_name(""));
    let ([Some(Value::Object(paths)), base_url], Some(origin)) =
        (settings.mapping(), &settings.origin_of_paths)
    else {
        return Vec::new();
    };
    if origin != file && Settings::read(origin.clone()).mapping() == settings.mapping() {
        return Vec::new();
    }
    let base = origin.with_file_name("").join(base_url.and_then(Value::as_str).unwrap_or_default());
    // A configuration that is no folder's own is there to be extended from elsewhere.
    let home = if folder.join(SETTINGS).exists() { folder } else { PathBuf::new() };
    let alias = |(pattern, targets): (&String, _)| Alias {
        pattern: pattern.clone(),
        file: file.to_owned(),
        home: home.clone(),
        may_inherit_a_base: base_url.is_none() && settings.is_partial,
        targets: match items(targets) {
            [] => vec![PathBuf::new()],
            all => all.iter().filter_map(|it| Some(normalize(&base.join(it.as_str()?)))).collect(),
        },
    };
    paths.iter().map(alias).collect()
}
