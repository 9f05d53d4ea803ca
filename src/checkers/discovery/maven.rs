//! Which Maven modules are built together.

use std::path::Path;

use super::marker::upward;
use crate::disk;

pub(super) const MANIFEST: &str = "pom.xml";

/// The outermost folder whose `pom.xml` has the one in `module` among its modules, directly or not.
pub(super) fn aggregator_of<'a>(module: &'a Path, top: &'a Path) -> &'a Path {
    upward(module, top).skip(1).fold(module, |inner, folder| {
        let relative =
            inner.strip_prefix(folder).unwrap_or(inner).to_string_lossy().replace('\\', "/");
        let lists_it = |text: &str| {
            let entries = text.split("<module>").skip(1).filter_map(|it| it.split('<').next());
            let mut names =
                entries.map(|it| it.trim().trim_start_matches("./").trim_end_matches(MANIFEST));
            names.any(|name| name.trim_end_matches('/') == relative)
        };
        if disk::read_text(&folder.join(MANIFEST)).is_ok_and(|it| lists_it(&it)) {
            folder
        } else {
            inner
        }
    })
}
