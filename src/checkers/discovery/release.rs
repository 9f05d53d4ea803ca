//! Which release of a checker a program is.

use std::path::Path;

use super::node;
use super::program::{Program, Source};
use crate::checkers::glob::matching;
use crate::checkers::spec::Spec;
use crate::disk::real_path;
use crate::model::version::Version;

/// The version that the files around an executable show, so that it need not be run.
pub(super) fn on_disk(spec: &Spec, executable: &Path) -> Option<String> {
    if let Some(name) = &spec.npm_package {
        return node::version(&node::package_near(executable, name)?);
    }
    let executable = real_path(executable);
    let prefix = executable.parent()?.parent()?;
    let file = spec.version_files.iter().flat_map(|it| matching(prefix, it)).next()?;
    Version::first_in(file.file_name()?.to_str()?).map(|it| it.to_string())
}

/// What the program prints when asked for its version.
pub(super) async fn printed(spec: &Spec, program: &Program, folder: &Path) -> Option<String> {
    // One that shows its version only in a file's name would start its server instead.
    let flag = spec.version_flag.as_deref().unwrap_or("--version");
    (spec.version_files.is_empty() && !flag.is_empty()).then_some(())?;
    // A build without a version of its own may still name that of its compiler.
    program
        .quietened(spec)
        .output(&[flag.to_owned()], folder)
        .await?
        .split(" built with ")
        .next()
        .map(str::to_owned)
}

/// Whether a program on `PATH` is older than any that is known to work. The project's own is its judge in any case.
pub(crate) async fn is_too_old(program: &Program, spec: &Spec, folder: &Path) -> bool {
    let Some(oldest) = spec.oldest_good.filter(|_| program.source == Source::Path) else {
        return false;
    };
    let said = if spec.npm_package.is_some() || !spec.version_files.is_empty() {
        on_disk(spec, program.file())
    } else {
        printed(spec, program, folder).await
    };
    said.and_then(|it| Version::first_in(&it)).is_some_and(|it| it < oldest)
}

/// An older release may have the same executable, and no server in it or none that can be asked. One of
/// unknown version is tried only as a language's default.
pub(super) fn is_recent(spec: &Spec, executable: &Path) -> bool {
    let Some(least) = spec.least_version else { return true };
    let version = on_disk(spec, executable).and_then(|it| Version::first_in(&it));
    version.map_or(!spec.only_if_configured, |it| it >= least)
}
