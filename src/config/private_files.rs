//! Files and folders that only their user can read.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::NamedTempFile;

use crate::disk::real_path;

/// Creates a folder and its missing parents, for their user alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for appending, and if need be makes it and its folder, for their user alone.
pub(crate) fn private_file(path: &Path) -> io::Result<fs::File> {
    create_private_dir(path.parent().unwrap_or(path))?;
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

/// Replaces a file so that a reader sees the old bytes or the new, never a part.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    written_beside(path, bytes)?.persist(path)?;
    Ok(())
}

/// Like [`write_atomically`], for a file that is replaced at every hook, and need not outlive a power cut. ext4 starts
/// writing to the disk within a rename over another file, but not within an exchange.
#[cfg(feature = "cli")]
pub(crate) fn write_without_flushing(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = written_beside(path, bytes)?;
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return file.close();
        }
    }
    file.persist(path)?;
    Ok(())
}

fn written_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    create_private_dir(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut file, bytes)?;
    Ok(file)
}

/// Leaves a file that has these bytes as it is, so that nothing is rebuilt from it.
pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|held| held == bytes) {
        Ok(())
    } else {
        write_atomically(path, bytes)
    }
}

/// The first numbered folder in `parent` that no other process uses, and the lock that keeps it so.
pub(crate) fn claim_folder(parent: &Path) -> io::Result<(PathBuf, fs::File)> {
    let mut number = 0;
    loop {
        let lock = private_file(&parent.join(format!("{number}.lock")))?;
        match lock.try_lock() {
            Ok(()) => return Ok((real_path(parent).join(number.to_string()), lock)),
            Err(fs::TryLockError::WouldBlock) => number += 1,
            Err(fs::TryLockError::Error(error)) => return Err(error),
        }
    }
}
