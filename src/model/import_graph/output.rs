//! Built files. With project references, TypeScript reads a source in place of what was built from it.

use std::path::Path;

use super::import::{Import, Node};

/// Built files keep the folders of their sources, below some root. So a source is one whose folders end most
/// like those of the `output`, or one whose folders all do but for the first in its package, such as `src`.
pub(super) fn keep_likely_sources(sources: &mut Vec<&Path>, output: &Path, package: &Path) {
    let shared = |source: &Path| {
        let pairs = source.iter().rev().zip(output.iter().rev()).skip(1);
        pairs.take_while(|(one, other)| one == other).count()
    };
    let most = sources.iter().map(|it| shared(it)).max();
    let folders = |source: &Path| source.iter().count().saturating_sub(package.iter().count() + 1);
    let has_a_package = !package.as_os_str().is_empty();
    sources
        .retain(|it| !has_a_package || Some(shared(it)) == most || folders(it) <= shared(it) + 1);
}

fn is_for_output(folder: &Path) -> bool {
    ["dist", "build", "out", "lib", "esm", "cjs", "types"].iter().any(|it| folder.ends_with(it))
}

/// The indexes of a built file's relative imports that stay in its build folder. A change to a source does not
/// pass along those: either both files are as they were built, or both are read from their sources.
pub(super) fn imports_within<'a>(
    output: &'a Path,
    node: &'a Node,
    sources: &[&Path],
    package: &Path,
) -> impl Iterator<Item = usize> + use<'a> {
    let folder = output.ancestors().skip(1).find(|it| it.parent() == Some(package));
    let folder = folder
        .filter(|folder| is_for_output(folder) && sources.iter().any(|it| !it.starts_with(folder)));
    let stays = move |import: &Import| match (import, folder) {
        (Import::Local(names), Some(folder)) => names.iter().all(|it| it.starts_with(folder)),
        _ => false,
    };
    node.imports.iter().enumerate().filter(move |it| stays(&it.1.0)).map(|it| it.0)
}
