//! The texts in which a name may be defined where a checker does not see it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;

use crate::checkers::discovery::marker::upward;
use crate::checkers::discovery::node::is_in_node_modules;
use crate::checkers::glob::matching;
use crate::checkers::language::{extension, has_javascript};
use crate::disk::{self, Memo};
use crate::files::Snapshot;
use crate::model::certainty;
use crate::model::change_set::Content;
use crate::model::digest;
use crate::model::import_graph::{Globals, javascript};
use crate::model::text::{Text, identifiers, lines, mentions, places};
use crate::pool::{Context, Slot};

/// Files that say what is installed, generated or defined for a build.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "requirements", "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "environment.y", "Pipfile", ".lock",
    ".gitignore", "Dockerfile", "akefile", ".mk", "CMakeLists.txt", ".cmake", "meson.build", "configure.ac",
];
/// The names that a notebook's kernel gives a script with cells.
const OF_IPYTHON: [&str; 2] = ["display", "get_ipython"];
/// Files whose keys a program may turn into attributes.
const DATA: [&str; 7] = ["json", "yaml", "yml", "toml", "ini", "cfg", "pyx"];

/// The files under a checker's root. They are read when first needed.
pub(super) struct Sources<'a> {
    cx: &'a Context,
    slot: &'a Slot,
    before: &'a Snapshot,
    after: &'a Snapshot,
    paths: OnceLock<Vec<PathBuf>>,
    code: OnceLock<BTreeMap<PathBuf, Text>>,
    /// By their digests, since packages can have millions.
    names_in_packages: OnceLock<HashSet<u64>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(
        cx: &'a Context,
        slot: &'a Slot,
        (before, after): (&'a Snapshot, &'a Snapshot),
    ) -> Self {
        let (paths, code, names_in_packages) = Default::default();
        Self { cx, slot, before, after, paths, code, names_in_packages }
    }

    fn paths(&self) -> &[PathBuf] {
        self.paths.get_or_init(|| {
            let saved: Vec<_> = self.cx.tracker().files_under(&self.slot.root).cloned().collect();
            let mut all = BTreeSet::from_iter(saved);
            for (path, content) in self.after.replaced() {
                if *content == Content::Absent {
                    all.remove(path)
                } else {
                    all.insert(path.clone())
                };
            }
            all.into_iter().collect()
        })
    }

    fn read(&self, is_wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = (PathBuf, Text)> {
        let paths = self.paths().iter().filter(move |path| is_wanted(path));
        paths.filter_map(|path| Some((path.clone(), self.after.text(path)?)))
    }

    fn code(&self) -> &BTreeMap<PathBuf, Text> {
        self.code.get_or_init(|| self.read(|path| self.slot.spec.claims(path)).collect())
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.code().values()
    }

    /// `None` for a file that is not the project's own.
    pub(super) fn own_text(&self, path: &Path) -> Option<Text> {
        let is_installed = is_in_node_modules(path) || Library::of(path).is_some();
        let is_own = path.starts_with(self.cx.setup.root())
            && !path.starts_with(self.cx.setup.site.state.path());
        self.after.text(path).filter(|_| is_own && !is_installed)
    }

    /// A file's text, and whether it is the project's own.
    pub(super) fn any_text(&self, path: &Path) -> (Text, bool) {
        self.own_text(path)
            .map_or_else(|| (disk::read_text(path).unwrap_or_default(), false), |it| (it, true))
    }

    pub(super) fn define(&self, name: &str) -> bool {
        let mut data = self.read(|path| DATA.contains(&extension(path)));
        self.texts().any(|text| certainty::definitions(text, name) > 0)
            || data.any(|(_, text)| certainty::definitions(&text, name) > 0)
    }

    /// Whether anything sets an attribute of this name on another object than itself.
    pub(super) fn assign(&self, name: &str) -> bool {
        let assignment = format!(".{name} = ");
        let is_foreign =
            |line: &str| line.contains(&assignment) && !line.trim_start().starts_with("self.");
        self.texts().any(|text| text.contains(&assignment) && text.lines().any(is_foreign))
    }

    /// Whether the project relied on the name before the change.
    pub(super) fn used_before(&self, name: &str) -> bool {
        let mut holders = self.code().iter().filter(|(_, text)| mentions(text, name));
        holders.any(|(path, _)| self.before.text(path).is_some_and(|text| mentions(&text, name)))
    }

    /// Whether a global name can come to `file` in a way that only running shows.
    pub(super) fn may_inject(&self, file: &Path, name: &str) -> bool {
        // Only gettext's name, and one that the files beside it rely on, is worth reading the whole project for.
        let is_used_nearby = || {
            let mut others =
                self.paths().iter().filter(|it| it.parent() == file.parent() && *it != file);
            others.any(|path| self.before.text(path).is_some_and(|text| mentions(&text, name)))
        };
        let installs = |text: &Text| text.contains(".install(") || text.contains("builtins");
        let own = self.any_text(file).0;
        certainty::makes_globals(&own)
            || (OF_IPYTHON.contains(&name)
                && ["# %%", "# In["].iter().any(|cell| own.contains(cell)))
            || own.contains(&format!("builtins.{name} ="))
            || (name == "_" && self.texts().any(installs))
            || (is_used_nearby() && self.texts().any(|text| certainty::hands_out(text, name)))
    }

    /// The files and 0-based lines of the classes of this name.
    pub(super) fn classes(&self, name: &str) -> Vec<(PathBuf, usize)> {
        let declaration = format!("class {name}");
        let in_file = |(path, text): (&PathBuf, &Text)| {
            let is_code =
                |at: &usize| text[..*at].rsplit('\n').next().is_some_and(|it| it.trim().is_empty());
            let starts = places(text, &declaration).filter(is_code);
            starts.map(|at| (path.clone(), lines(&text[..at]).len() - 1)).collect::<Vec<_>>()
        };
        self.code().iter().filter(|_| !name.is_empty()).flat_map(in_file).collect()
    }

    /// Whether the class is meant to be combined with others, whose attributes it may use.
    pub(super) fn mix_in(&self, class: &str) -> bool {
        let mut users = self.texts().filter(|text| mentions(text, class));
        class.to_lowercase().contains("mixin")
            || users.any(|text| certainty::mixes_in(&lines(text), class))
    }

    pub(super) fn have_a_module(&self, dotted: &str) -> bool {
        let places = ["", "src"].map(|top| self.slot.root.join(top).join(dotted.replace('.', "/")));
        places
            .iter()
            .flat_map(|it| [it.with_extension("py"), it.join("__init__.py")])
            .any(|it| self.after.exists(&it))
    }

    /// Whether a TypeScript declaration file has a variable or function of this name.
    pub(super) fn declare(&self, name: &str) -> bool {
        let declarations = ["const", "var", "let", "function"].map(|it| format!("{it} {name}"));
        let mut files = self
            .read(|path| self.slot.spec.claims(path) && path.to_string_lossy().ends_with(".d.ts"));
        files.any(|(_, text)| declarations.iter().any(|it| mentions(&text, it)))
    }

    /// Whether an `@types` package that `path` can see declares a global of this name. Before version 6,
    /// TypeScript took in all of those unasked.
    pub(super) fn types_declare(&self, path: &Path, name: &str) -> bool {
        let folders = upward(path, self.cx.setup.root()).filter(|_| has_javascript(path));
        let mut files = folders.flat_map(|it| matching(it, "node_modules/@types/*/*.d.ts"));
        files.any(|file| globals_of(&file).contains(name))
    }

    /// Whether one of Composer's packages mentions a name.
    pub(super) fn may_be_of_a_package(&self, name: &str) -> bool {
        let names = self.names_in_packages.get_or_init(|| {
            let files = ignore::WalkBuilder::new(self.slot.root.join("vendor"))
                .standard_filters(false)
                .build();
            let sources = files.flatten().filter(|it| self.slot.spec.claims(it.path()));
            let mut names = HashSet::new();
            for text in sources.filter_map(|it| disk::read_text(it.path()).ok()) {
                names.extend(identifiers(&text).map(digest));
            }
            names
        });
        names.contains(&digest(name))
    }

    pub(super) fn have_a_package(&self, name: &str) -> bool {
        ["", "src"].iter().any(|top| self.slot.root.join(top).join(name).is_dir())
    }

    /// Whether a folder of this name is no package, so that an installed one would be imported instead.
    pub(super) fn have_a_plain_folder(&self, name: &str) -> bool {
        let folders = self.paths().iter().flat_map(|path| path.ancestors().skip(1));
        let mut named = folders.filter(|it| it.starts_with(&self.slot.root) && it.ends_with(name));
        named.any(|folder| !self.after.exists(&folder.join("__init__.py")))
    }

    /// Whether a build may make a module of this name, as from a `.pyx` or a `.proto` file.
    pub(super) fn may_generate(&self, module: &str) -> bool {
        let stem = module.split("_pb2").next().unwrap_or(module);
        let is_its_source = |path: &PathBuf| {
            path.file_stem() == Some(stem.as_ref())
                && ["pyx", "c", "cc", "cpp", "rs", "proto", "in"].contains(&extension(path))
        };
        self.paths().iter().any(is_its_source)
            || [".py", "\"", "'"].iter().any(|end| {
                ["/", "."].iter().any(|start| self.settings_hold(&format!("{start}{module}{end}")))
            })
            || self.settings_hold(&format!("{module}.py"))
    }

    /// Whether the project expects to find this top-level module, although it is not installed here.
    pub(super) fn expect_a_package(&self, importer: &Path, name: &str) -> bool {
        let imports = |text: &str| {
            certainty::imported_packages(&lines(text)).iter().any(|it| it.text == name)
        };
        let mut importers =
            self.code().iter().filter(|(_, text)| mentions(text, name) && imports(text));
        let is_named_so =
            |path: &Path| path.ancestors().take(2).any(|it| it.file_stem() == Some(name.as_ref()));
        let text = self.any_text(importer).0;
        // A script may declare its own dependencies, or change where modules are looked for.
        let in_a_comment =
            |line: &str| line.starts_with('#') && identifiers(line).any(|it| it == name);
        self.settings_hold(name)
            || (text.contains("# /// script") && text.lines().any(in_a_comment))
            || self.paths().iter().any(|path| is_named_so(path) && self.after.exists(path))
            || importers.any(|(path, _)| self.before.text(path).is_some_and(|text| imports(&text)))
    }

    /// Whether some file imports a package of nearly this name.
    pub(super) fn import_a_near_miss(&self, name: &str) -> bool {
        self.texts().any(|text| {
            let mut packages = certainty::imported_packages(&lines(text)).into_iter();
            // A longer name, such as `ujson`, is a package of its own.
            packages.any(|it| certainty::is_a_near_miss(name, it.text) && !name.contains(it.text))
        })
    }

    /// A package's name may differ from its module's in case, in its dashes and by a prefix.
    pub(super) fn settings_hold(&self, text: &str) -> bool {
        let plain = |text: &str| text.to_lowercase().replace('-', "_");
        let is_a_setting = |path: &Path| {
            let name = self.cx.setup.name(path);
            SETTINGS.iter().any(|part| name.contains(part))
        };
        self.read(is_a_setting).any(|(_, settings)| plain(&settings).contains(&plain(text)))
    }
}

/// An installed Python package, other than a checker's stubs for the standard library.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Library(PathBuf);

impl Library {
    /// The one that a file belongs to.
    pub(super) fn of(file: &Path) -> Option<Self> {
        let is_in = |names: &[&str], path: &Path| {
            path.parent().is_some_and(|it| names.iter().any(|name| it.ends_with(name)))
        };
        let is_standard = file.ancestors().any(|it| is_in(&["stdlib"], it));
        let top =
            file.ancestors().find(|it| is_in(&["site-packages", "dist-packages", "stubs"], it))?;
        (!is_standard).then(|| Self(top.to_owned()))
    }

    /// Its sources, and those of the package that it has the stubs for.
    pub(super) fn texts(&self) -> impl Iterator<Item = Text> + Send + use<> {
        let stubbed = self.0.to_string_lossy().strip_suffix("-stubs").map(PathBuf::from);
        let folders = [self.0.clone()].into_iter().chain(stubbed);
        let files: Vec<_> =
            folders.flat_map(|it| matching(&it, "**/*.{py,pyi}").chain([it])).collect();
        files.into_iter().filter_map(|file| disk::read_text(&file).ok())
    }
}

/// The values that a package's declaration file makes global. They are kept, since every error asks for them.
fn globals_of(file: &Path) -> Arc<HashSet<String>> {
    static KNOWN: Memo<Arc<HashSet<String>>> = Memo::new();
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u:\b)(?:declare (?:const|let|function|namespace)|var) ([\w$]+)";
        Regex::new(pattern).expect("a valid pattern")
    });
    KNOWN.get(file, &[file], || {
        let text = disk::read_text(file).unwrap_or_default();
        let names: HashSet<_> =
            DECLARATION.captures_iter(&text).map(|it| it[1].to_owned()).collect();
        let are_global = !names.is_empty() && javascript::globals(file, &text) != Globals::None;
        Arc::new(if are_global { names } else { HashSet::new() })
    })
}
