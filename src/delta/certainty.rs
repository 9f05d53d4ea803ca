//! Which of a stand-in's new errors are certain to fail when the code is run or built.
//!
//! Every doubt makes an error uncertain. The checker is asked where names are defined, and the
//! project's other files are searched for what it cannot see.

mod notebook;
mod php;
mod sources;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::sources::{Library, Sources};
use super::classify::{FileDelta, Status};
use super::diff::{Diff, Evidence};
use crate::checkers::{Checker, Overlays, language};
use crate::files::Snapshot;
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup, Place};
use crate::model::certainty::{self, Parts, Site, Word};
use crate::model::kind::{Counts, Kind};
use crate::model::matching::line_of;
use crate::model::position::Position;
use crate::model::text::{lines, mentions};
use crate::pool::Lease;

/// How many classes are followed through their bases. A larger hierarchy is taken to be open.
const MAX_CLASSES: usize = 24;
const MAX_MEMBERS: usize = 1000;
const SETTING_THE_PATH: [&str; 5] =
    ["sys.path.insert(", "sys.path.append(", "sys.path.extend(", "sys.path +=", "addsitedir("];
#[rustfmt::skip]
const BUILT_IN_CLASSES: &[&str] = &[
    "str", "bytes", "int", "float", "bool", "list", "dict", "set", "frozenset", "tuple", "Literal", "LiteralString",
];

/// Gives the others [`Status::Uncertain`]. `None` if the checker died meanwhile.
pub(super) async fn mark_uncertain(
    lease: &mut Lease<'_>,
    snapshots: (&Snapshot, &Snapshot),
    diff: &Diff,
    files: &mut [FileDelta],
) -> Option<()> {
    let (checker, overlays) = (lease.checker_for(snapshots.1).ok()??, lease.overlays(snapshots.1));
    let sources = Sources::new(lease.cx, lease.slot, snapshots);
    let mut inquiry = Inquiry { lease, checker, overlays, sources: &sources, diff };
    for FileDelta { after, statuses, .. } in
        files.iter_mut().filter(|it| it.appeared().next().is_some())
    {
        let lines = lines(&after.text);
        for (error, (status, evidence)) in after.diagnostics.iter().zip(statuses) {
            if error.counts == Counts::IfCertain
                && !matches!(status, Status::Unchanged(_))
                && !inquiry.is_certain(&Site { lines: &lines, error }, *evidence).await.ok()?
            {
                *status = Status::Uncertain;
            }
        }
    }
    Some(())
}

struct Inquiry<'a, 'lease> {
    lease: &'a mut Lease<'lease>,
    checker: Arc<dyn Checker>,
    overlays: Overlays,
    sources: &'a Sources<'a>,
    diff: &'a Diff,
}

/// What a class inherits from, as far as that can give it attributes which no checker sees.
#[derive(Default)]
struct Hierarchy {
    /// The project's files that hold its classes.
    files: BTreeSet<PathBuf>,
    libraries: BTreeSet<Library>,
    /// Whether anything in it is a library's, is decorated, uses reflection or cannot be followed.
    is_open: bool,
}

type Asked<T> = Result<T, ServerError>;

impl Inquiry<'_, '_> {
    async fn is_certain(&mut self, site: &Site<'_>, evidence: Evidence) -> Asked<bool> {
        let (error, is_python) = (site.error, self.lease.slot.spec.checks_python());
        let is_guarded = if is_python { site.is_guarded() } else { site.is_expected_to_fail() };
        if is_guarded || notebook::is_doubtful(site) {
            return Ok(false);
        }
        if language::name(&error.path) == "php" && error.kind != Some(Kind::MissingArgument) {
            return Ok(php::is_certain(site, self.sources, self.diff));
        }
        Ok(match (error.kind, site.last_word()) {
            (Some(Kind::MissingArgument | Kind::SurplusArgument), _) => {
                !error.message.contains("Union variant") && self.calls_own_function(site).await?
            }
            (Some(Kind::Import), _) => {
                !is_python
                    || evidence == Evidence::MentionsARemovedName
                    || self.is_missing_module(site).await?
            }
            (Some(Kind::Name), Some(name)) if is_python => {
                !self.sources.may_inject(&error.path, name.text)
            }
            // The build may define it as a macro, or a declaration file as a global.
            (Some(Kind::Name), name) => name.is_none_or(|it| {
                !self.sources.settings_hold(&format!("D{}", it.text))
                    && !self.sources.declare(it.text)
                    && !self.sources.types_declare(&error.path, it.text)
            }),
            (_, None) => false,
            (_, Some(name)) if site.is_assigned() || certainty::is_of_a_mock(name.text) => false,
            (_, Some(name)) if self.diff.removes(name.text) && !self.has_moved(site, name) => true,
            (Some(Kind::Member), Some(name)) => {
                !is_python || self.is_missing_member(site, name).await?
            }
            (_, Some(name)) if self.sources.define(name.text) => false,
            (_, Some(name)) if is_python => self.is_missing_attribute(site, name).await?,
            // TypeScript infers an object's fields from how it was made, so only a near miss counts.
            (_, Some(_)) => error.code.as_deref() != Some("2339"),
        })
    }

    /// Whether what `self` has lost may be on a subclass now.
    fn has_moved(&self, site: &Site<'_>, name: Word<'_>) -> bool {
        is_on_self(site, name) && certainty::adds_a_definition(&self.diff.changes, name.text)
    }

    async fn calls_own_function(&mut self, site: &Site<'_>) -> Asked<bool> {
        let Some(callee) = site.callee() else { return Ok(false) };
        let places = self.definitions(&site.error.path, callee.at).await?;
        for Place { path, at, .. } in &places {
            let Some(text) = self.sources.own_text(path) else { return Ok(false) };
            let (lines, line) = (lines(&text), at.line as usize - 1);
            let is_as_written = match certainty::bases(&lines, line) {
                _ if !self.lease.slot.spec.checks_python() => true,
                Some(_) => !self.hierarchy(vec![(path.clone(), line)], false).await?.is_open,
                None => {
                    lines.get(line).is_some_and(|it| mentions(it, "def"))
                        && certainty::is_plain(&lines, line)
                }
            };
            if !is_as_written {
                return Ok(false);
            }
        }
        Ok(!places.is_empty())
    }

    async fn is_missing_module(&mut self, site: &Site<'_>) -> Asked<bool> {
        let (path, module) = (&site.error.path, site.marked());
        let (first, last) = (
            module.split('.').next().unwrap_or_default(),
            module.rsplit('.').next().unwrap_or_default(),
        );
        let is_relative =
            first.is_empty() || site.lines[line_of(site.error)].trim_start().starts_with("from .");
        if !is_relative && self.sources.have_a_module(module) {
            return Ok(false);
        }
        if is_relative || (first != last && self.sources.have_a_package(first)) {
            return Ok(!self.sources.may_generate(last));
        }
        let package = self.definitions(path, site.error.start()).await?;
        if let Some(library) = package.first().and_then(|it| Library::of(&it.path)) {
            return Ok(!library.texts().any(|text| mentions(&text, last)));
        }
        // An import inside a function is the usual way to use an optional package. A path that is set at run
        // time may lead anywhere.
        let sets_the_path =
            site.lines.iter().any(|it| SETTING_THE_PATH.iter().any(|call| it.contains(call)));
        let may_be_optional = (sets_the_path
            || certainty::is_in_a_function(site.lines, line_of(site.error)))
            && !self.sources.import_a_near_miss(first);
        Ok(!may_be_optional && !self.sources.expect_a_package(path, first))
    }

    async fn is_missing_member(&mut self, site: &Site<'_>, name: Word<'_>) -> Asked<bool> {
        let Some(module) = site.receiver(name).or_else(|| site.imported_module()) else {
            // As in `from . import name`, which takes a sibling or a name from `__init__.py`.
            let package = self.sources.any_text(&site.error.path.with_file_name("__init__.py")).0;
            let is_from_the_package =
                site.lines[line_of(site.error)].trim_start().starts_with("from . ");
            let may_exist = if is_from_the_package {
                mentions(&package, name.text) || certainty::makes_globals(&package)
            } else {
                self.sources.define(name.text)
            };
            return Ok(!self.sources.may_generate(name.text) && !may_exist);
        };
        let mut places = self.definitions(&site.error.path, module.at).await?;
        places.retain(|it| it.path != site.error.path);
        let lacks_it = |Place { path, .. }: &Place| {
            let (text, is_own) = self.sources.any_text(path);
            // A module has the attribute of a submodule once anything has imported that.
            let is_a_submodule = ["", "py", "pyi"]
                .iter()
                .any(|it| path.with_file_name(name.text).with_extension(it).exists());
            // Stubs leave out private names.
            let may_be_hidden =
                if is_own { certainty::makes_globals(&text) } else { name.text.starts_with('_') };
            !(mentions(&text, name.text) || is_a_submodule || may_be_hidden)
        };
        let is_lacking = if places.is_empty() {
            !self.sources.define(name.text) && !self.sources.have_a_plain_folder(module.text)
        } else {
            places.iter().all(lacks_it)
        };
        Ok(is_lacking && !self.sources.may_generate(name.text) && !self.sources.assign(name.text))
    }

    /// For a name that no file of the project defines.
    async fn is_missing_attribute(&mut self, site: &Site<'_>, name: Word<'_>) -> Asked<bool> {
        let path = &site.error.path;
        // The value may be of another class too, which has it.
        if name.text.starts_with("__") || !self.definitions(path, name.at).await?.is_empty() {
            return Ok(false);
        }
        let own = is_on_self(site, name)
            .then(|| certainty::enclosing_class(site.lines, line_of(site.error)));
        let class = own.flatten().or(certainty::class_in(&site.error.message)).unwrap_or_default();
        if BUILT_IN_CLASSES.contains(&class) {
            return Ok(true);
        }
        let mut hierarchy = self.hierarchy(self.sources.classes(class), true).await?;
        if !hierarchy.is_open && !hierarchy.files.is_empty() && !self.sources.mix_in(class) {
            return Ok(true);
        }
        // Other code may have put a field on a library's object, as middleware does on a request.
        if hierarchy.files.is_empty() && !site.is_called() {
            let members =
                self.look_up(path, Lookup::Completion(name.at, MAX_MEMBERS)).await?.labels;
            return Ok(members.iter().any(|member| certainty::is_a_near_miss(name.text, member)));
        }
        hierarchy.files.insert(path.clone());
        for file in &hierarchy.files {
            let text = self.sources.any_text(file).0;
            for package in certainty::imported_packages(&lines(&text)) {
                let places = self.definitions(file, package.at).await?;
                hierarchy.libraries.extend(places.iter().filter_map(|it| Library::of(&it.path)));
            }
        }
        let mut parts = Parts::of(name.text);
        let mut texts = hierarchy.libraries.iter().flat_map(Library::texts);
        self.sources.texts().for_each(|text| parts.read_around_the_name(text));
        let is_known = parts.are_all_known()
            || texts.any(|text| {
                parts.read(&text);
                parts.are_all_known()
            });
        Ok(!is_known && !self.sources.used_before(name.text))
    }

    /// Follows the classes on these 0-based lines through their bases.
    async fn hierarchy(
        &mut self,
        mut classes: Vec<(PathBuf, usize)>,
        minds_reflection: bool,
    ) -> Asked<Hierarchy> {
        let (mut hierarchy, mut seen) = (Hierarchy::default(), BTreeSet::new());
        while let Some((path, line)) = classes.pop() {
            if !seen.insert((path.clone(), line)) {
                continue;
            }
            let text = self.sources.any_text(&path).0;
            let lines = lines(&text);
            let bases = certainty::bases(&lines, line).filter(|_| seen.len() <= MAX_CLASSES);
            hierarchy.is_open |= bases.is_none()
                || !certainty::is_plain(&lines, line)
                || (minds_reflection && certainty::uses_reflection(&text));
            for base in bases.unwrap_or_default() {
                let places = self.definitions(&path, base.at).await?;
                hierarchy.is_open |= places.is_empty();
                for Place { path, at, .. } in places {
                    if self.sources.own_text(&path).is_some() {
                        classes.push((path, at.line as usize - 1));
                    } else if let Some(library) = Library::of(&path) {
                        hierarchy.is_open = true;
                        hierarchy.libraries.insert(library);
                    }
                }
            }
            hierarchy.files.insert(path);
        }
        Ok(hierarchy)
    }

    async fn definitions(&mut self, path: &Path, at: Position) -> Asked<Vec<Place>> {
        Ok(self.look_up(path, Lookup::Definition(at)).await?.places)
    }

    /// A checker that cannot say finds nothing.
    async fn look_up(&mut self, path: &Path, lookup: Lookup) -> Asked<Found> {
        let files = [path.to_owned()];
        let request = self.checker.look_up(&files, &lookup, &self.overlays);
        match self.lease.with_hang_limit(&*self.checker, request).await {
            Err(error @ ServerError::Down(_)) => Err(error),
            found => Ok(found.unwrap_or_default()),
        }
    }
}

fn is_on_self(site: &Site<'_>, name: Word<'_>) -> bool {
    site.receiver(name).is_some_and(|it| ["self", "cls"].contains(&it.text))
}
