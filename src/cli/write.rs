//! Changes all of some files, or none.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::{Builder, TempPath};

use crate::model::escape::relative_name;
use crate::tools::proposal::Rewrite;

/// All new texts are on disk before any takes its file's place, so that a full disk or a folder that cannot be
/// written stops it in time.
pub(super) fn write_all(rewrites: &[Rewrite<'_>], root: &Path) -> Result<()> {
    let failure =
        |it: &Rewrite<'_>| format!("nothing was written, since {}", relative_name(it.path, root));
    let mut staged = Vec::new();
    for it in rewrites {
        ensure!(it.is_saved, "{} has changed meanwhile; try again", failure(it));
        staged.push(stage(it.path, &it.after).with_context(|| failure(it) + " cannot be written")?);
    }
    for (index, (it, new)) in rewrites.iter().zip(staged).enumerate() {
        let Err(error) = new.persist(it.path) else { continue };
        for done in &rewrites[..index] {
            let undone = stage(done.path, &done.before).and_then(|old| Ok(old.persist(done.path)?));
            undone.with_context(|| {
                let [failed, changed] = [it, done].map(|it| relative_name(it.path, root));
                format!("{failed} cannot be replaced, and the files from {changed} up to it stay changed")
            })?;
        }
        return Err(error.error).context(failure(it) + " cannot be replaced");
    }
    Ok(())
}

/// A file beside `path`, with its permissions and owner.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let metadata = fs::metadata(path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file =
        Builder::new().prefix(".aftercheck").tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, but a member of its group may keep that.
        let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(file.as_file(), None, Some(metadata.gid())));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    Ok(file.into_temp_path())
}
