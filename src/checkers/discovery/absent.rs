//! The packages that a project declares, and that a checker cannot find on this machine.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::marker::upward;
use super::python::{self, Environment, required_name};
use super::site::Site;
use super::tooling::Tooling;
use super::{node, project_file};
use crate::checkers::Gap;
use crate::model::certainty::imported_packages;
use crate::model::text::lines;

/// A source file, and what its checker says of its imports.
pub(crate) struct Importer<'a> {
    pub(crate) path: &'a Path,
    pub(crate) text: &'a str,
    /// The modules that were not found, or had no types.
    pub(crate) unresolved: Vec<&'a str>,
}

/// An import that works in the project's CI, which installs and builds all that is declared.
pub(crate) struct Absent {
    /// The import is of this module, or of one inside it.
    module: String,
    pub(crate) gap: Gap,
}

impl Absent {
    pub(crate) fn explains(&self, module: &str) -> bool {
        is_within(module, &self.module)
    }

    pub(crate) fn is_of(&self, package: &str) -> bool {
        is_within(&self.module, package)
    }

    fn not_installed(module: &str, package: &str) -> Self {
        Self { module: module.to_owned(), gap: Gap::not_installed(package) }
    }
}

pub(crate) fn python_packages(importer: &Importer<'_>, root: &Path, site: &Site) -> Vec<Absent> {
    let declared = declared_for(importer.path, site);
    let installed = Environment::of(root, site).map(|it| installed_in(&it));
    let mut own_folders = python::source_folders(root, site);
    let above_its_package =
        importer.path.ancestors().skip(1).take_while(|it| it.join("__init__.py").exists()).last();
    own_folders.extend([root.to_owned(), root.join("src")]);
    own_folders.extend(above_its_package.and_then(Path::parent).map(Path::to_owned));
    let absent = |module: &str| {
        // What the Python on `PATH` has installed is not known, so only the checker's word counts.
        let is_absent = |package: &&String| match &installed {
            Some(installed) => !installed.contains(&required_name(package)),
            None => importer.unresolved.contains(&module),
        };
        let package = declared.iter().filter(|it| may_provide(it, module)).find(is_absent)?;
        let is_own = own_folders.iter().any(|it| it.join(module).is_dir());
        (!is_own).then(|| Absent::not_installed(module, package))
    };
    imported_packages(&lines(importer.text)).iter().filter_map(|it| absent(it.text)).collect()
}

pub(crate) fn npm_packages(importer: &Importer<'_>, site: &Site) -> Vec<Absent> {
    let declared = declared_for(importer.path, site);
    let has_no_folders = node::plug_and_play_loader(importer.path).is_some();
    let absent = |&module: &&str| {
        let (name, subpath) = node::split_specifier(module);
        let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
        let is_absent =
            |it: &&str| declared.contains(*it) && node::package_near(importer.path, it).is_none();
        if let Some(package) = [name, &types].into_iter().find(is_absent) {
            return Some(Absent::not_installed(module, package));
        }
        let package = node::package_near(importer.path, name).filter(|it| it.is_symlink())?;
        let manifest = project_file::read(&package.join("package.json"));
        let entry_points = node::entry_points(&manifest, subpath);
        let mut folders = entry_points.into_iter().filter_map(node::build_folder);
        let folder = folders.find(|it| !package.join(it).exists())?;
        let reason =
            format!("{name} is not built, so its uses are not checked; build its {folder}/ folder");
        Some(Absent { module: module.to_owned(), gap: Gap::until_installed(reason) })
    };
    importer.unresolved.iter().filter(|_| !has_no_folders).filter_map(absent).collect()
}

/// The first wanted package that the `package.json` nearest to a file requires, and that is not installed.
pub(crate) fn absent_npm_package(file: &Path, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let nearest = file.ancestors().map(|it| it.join("package.json")).find(|it| it.is_file())?;
    let manifest = project_file::read(&nearest);
    let tables = ["devDependencies", "dependencies"].map(|it| manifest[it].as_object());
    let mut names = tables.into_iter().flatten().flat_map(|it| it.keys());
    let absent = names.find(|it| is_wanted(it) && node::package_near(file, it).is_none())?;
    node::plug_and_play_loader(file).is_none().then(|| absent.to_owned())
}

fn is_within(module: &str, outer: &str) -> bool {
    module.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}

fn declared_for(file: &Path, site: &Site) -> BTreeSet<String> {
    upward(file, &site.workspace).skip(1).flat_map(|it| Tooling::of(it).declared.clone()).collect()
}

/// The names of its packages and modules.
fn installed_in(environment: &Environment) -> BTreeSet<String> {
    let entries = environment.site_packages().flat_map(fs::read_dir).flatten().flatten();
    let names = entries.map(|it| it.file_name().to_string_lossy().into_owned());
    names.filter_map(|it| it.split(['-', '.']).next().map(required_name)).collect()
}

/// Whether a Python package's name suggests that it holds a module, or the stubs for it.
fn may_provide(package: &str, module: &str) -> bool {
    let (package, module) = (required_name(package), required_name(module));
    let stubbed = package.strip_prefix("types-").or(package.strip_suffix("-stubs"));
    let affixes = [("", ""), ("py", ""), ("python-", ""), ("", "-py"), ("", "-python")];
    let name = stubbed.unwrap_or(&package);
    affixes.iter().any(|(prefix, suffix)| name == format!("{prefix}{module}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_python_package_is_known_by_the_usual_forms_of_its_name() {
        for (package, module, expected) in [
            ("typing-extensions", "typing_extensions", true),
            ("types-pyyaml", "yaml", true),
            ("python-dateutil", "dateutil", true),
            ("pandas-stubs", "pandas", true),
            ("django-filter", "django", false),
            ("requests", "request", false),
        ] {
            assert_eq!(may_provide(package, module), expected, "{package}");
        }
    }

    #[test]
    fn an_absent_module_explains_only_itself_and_those_inside_it() {
        let absent = Absent::not_installed("yaml", "pyyaml");
        let explained = ["yaml", "yaml.nodes", "yamll", "a.yaml"].map(|it| absent.explains(it));
        assert_eq!(explained, [true, true, false, false]);
    }
}
