//! Cargo reads only the disk. To ask it about other texts, it is run on a mirror of the project in
//! our own folder: links to everything, but for the overlaid files and the folders above them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use crate::checkers::Overlays;
use crate::config::create_private_dir;

/// Makes `copy` show `folder` with `overlays` applied.
pub(super) fn update(folder: &Path, copy: &Path, overlays: &Overlays) -> io::Result<()> {
    create_private_dir(copy)?;
    let overlaid = overlays.keys().filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
    let overlaid: BTreeSet<OsString> = overlaid.map(ToOwned::to_owned).collect();
    let listed = [folder, copy]
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    for name in listed.chain(overlaid.iter().cloned()).collect::<BTreeSet<_>>() {
        let (real, mirrored) = (folder.join(&name), copy.join(&name));
        let held = fs::symlink_metadata(&mirrored).ok().map(|metadata| metadata.file_type());
        let was_copied = held.is_some_and(|kind| kind.is_file());
        // What was once a copy stays one: a link's older time would hide the change from cargo.
        let content = match overlays.get(&real) {
            Some(overlay) => overlay.as_ref().map(|text| text.as_bytes().to_vec()),
            None if was_copied && real.is_file() => Some(fs::read(&real)?),
            None if overlaid.contains(&name)
                || (held.is_some_and(|kind| kind.is_dir()) && real.is_dir()) =>
            {
                if !held.is_some_and(|kind| kind.is_dir()) {
                    remove(&mirrored)?;
                }
                update(&real, &mirrored, overlays)?;
                continue;
            }
            None if real.exists() => {
                if !held.is_some_and(|kind| kind.is_symlink()) {
                    remove(&mirrored)?;
                    std::os::unix::fs::symlink(&real, &mirrored)?;
                }
                continue;
            }
            None => None,
        };
        if !was_copied || fs::read(&mirrored).ok() != content {
            // Removed first, or the write would follow a link into the project.
            remove(&mirrored)?;
            content.map_or(Ok(()), |content| fs::write(&mirrored, content))?;
        }
    }
    Ok(())
}

/// Never follows a link.
fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlays_show_in_the_mirror_and_never_reach_the_project() {
        let scratch = tempfile::tempdir().unwrap();
        let (root, copy) = (scratch.path().join("root"), scratch.path().join("copy"));
        fs::create_dir_all(root.join("src")).unwrap();
        for name in ["src/a.rs", "src/b.rs"] {
            fs::write(root.join(name), "saved").unwrap();
        }
        let shown = |tree: &Path| {
            ["src/a.rs", "src/b.rs", "gone/c.rs"]
                .map(|name| fs::read_to_string(tree.join(name)).unwrap_or_default())
        };
        let overlay = |name: &str, text: Option<&str>| (root.join(name), text.map(Into::into));

        update(&root, &copy, &Overlays::new()).unwrap();
        update(
            &root,
            &copy,
            &[
                overlay("src/a.rs", Some("old")),
                overlay("src/b.rs", None),
                overlay("gone/c.rs", Some("c")),
            ]
            .into(),
        )
        .unwrap();
        assert_eq!(shown(&copy), ["old", "", "c"]);
        update(&root, &copy, &[overlay("src/b.rs", Some("old"))].into()).unwrap();
        assert_eq!(shown(&copy), ["saved", "old", ""]);
        assert_eq!(shown(&root), ["saved", "saved", ""]);
    }
}
