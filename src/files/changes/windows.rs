//! Events from `ReadDirectoryChangesW`, on Windows.
//!
//! From the first request on, the system keeps a folder's events until they are read. A request that finds
//! none is withdrawn at once, so no thread waits. A write may have its event only when the file is closed.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use std::{io, ptr};

use windows_sys::Win32::Foundation::ERROR_OPERATION_ABORTED;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ACTION_MODIFIED, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OVERLAPPED, FILE_LIST_DIRECTORY,
    FILE_NOTIFY_CHANGE_CREATION, FILE_NOTIFY_CHANGE_DIR_NAME, FILE_NOTIFY_CHANGE_FILE_NAME,
    FILE_NOTIFY_CHANGE_LAST_WRITE, FILE_NOTIFY_CHANGE_SIZE, GetVolumeInformationByHandleW,
    ReadDirectoryChangesW,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};

use super::sweeper::{Event, Watcher};

/// The system keeps as much for us. Once that is full, all folders are swept.
const BUFFER_BYTES: u32 = 256 << 10;
/// Events that are still coming after so many reads are a build's, and a sweep is quicker.
const MAX_READS: usize = 1024;
const FILTER: u32 = FILE_NOTIFY_CHANGE_FILE_NAME
    | FILE_NOTIFY_CHANGE_DIR_NAME
    | FILE_NOTIFY_CHANGE_SIZE
    | FILE_NOTIFY_CHANGE_LAST_WRITE
    | FILE_NOTIFY_CHANGE_CREATION;

pub(super) struct DirectoryChanges {
    root: PathBuf,
    /// The same with the prefix for long paths, which any resolved path has.
    real_root: PathBuf,
    folder: File,
    /// In words, since it must be aligned to those.
    buffer: Vec<u32>,
}

impl DirectoryChanges {
    /// `None` on a share, WSL's included, and on a file system that another program provides.
    pub(super) fn watcher(root: &Path) -> Option<Box<dyn Watcher>> {
        let Component::Prefix(prefix) = root.components().next()? else { return None };
        let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OVERLAPPED;
        let folder =
            File::options().access_mode(FILE_LIST_DIRECTORY).custom_flags(flags).open(root).ok()?;
        let is_local = matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
            && ["NTFS", "ReFS"].contains(&file_system(&folder).as_str());
        let buffer = vec![0; BUFFER_BYTES as usize / size_of::<u32>()];
        let real_root = root.canonicalize().ok()?;
        let mut this =
            is_local.then(|| Self { root: root.to_owned(), real_root, folder, buffer })?;
        this.read().is_ok().then(|| Box::new(this) as _)
    }

    /// The path as its folders list it. A writer may have used a short name, or another case.
    fn path_of(&self, name: &OsStr) -> PathBuf {
        let path = self.root.join(name);
        let mut existing = path.ancestors().filter(|it| !it.is_symlink());
        let listed = existing.find_map(|it| {
            let real = it.canonicalize().ok()?;
            let inside = real.strip_prefix(&self.real_root).ok()?.iter();
            Some(self.root.iter().chain(inside).chain(path.strip_prefix(it).ok()?).collect())
        });
        listed.unwrap_or(path)
    }

    /// The records that the system has kept, or `None` if it has none.
    fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (folder, buffer) = (self.folder.as_raw_handle(), self.buffer.as_mut_ptr().cast());
        let (mut request, mut bytes) = (OVERLAPPED::default(), 0);
        // SAFETY: the system writes to `request` and the buffer until the request ends, which is waited for.
        #[expect(unsafe_code, reason = "the libraries for this deliver events on a thread, late")]
        let has_read = unsafe {
            ReadDirectoryChangesW(
                folder,
                buffer,
                BUFFER_BYTES,
                1,
                FILTER,
                ptr::null_mut(),
                &raw mut request,
                None,
            ) != 0
                && {
                    CancelIoEx(folder, &raw const request);
                    GetOverlappedResult(folder, &raw const request, &raw mut bytes, 1) != 0
                }
        };
        match (has_read, io::Error::last_os_error()) {
            (true, _) if bytes == 0 => Err(io::Error::other("the buffer has overflowed")),
            (true, _) => Ok(Some(
                self.buffer.iter().flat_map(|it| it.to_ne_bytes()).take(bytes as usize).collect(),
            )),
            (false, it) if it.raw_os_error() == Some(ERROR_OPERATION_ABORTED.cast_signed()) => {
                Ok(None)
            }
            (false, error) => Err(error),
        }
    }
}

impl Watcher for DirectoryChanges {
    fn drain(&mut self) -> Option<Vec<Event>> {
        let mut all = BTreeSet::<(OsString, bool)>::new();
        for _ in 0..MAX_READS {
            let Some(bytes) = self.read().ok()? else {
                // A folder is also said to have changed with each of its entries.
                let paths =
                    all.iter().map(|(name, came_or_went)| (self.path_of(name), *came_or_went));
                let paths = paths.filter(|(path, came_or_went)| *came_or_went || !path.is_dir());
                return Some(paths.map(|(path, _)| Event::At(path)).collect());
            };
            all.extend(records(&bytes)?);
        }
        None
    }
}

/// Each name, and whether it came or went. A record has the bytes to the next one, an action, the bytes of
/// its name, and that name.
fn records(mut bytes: &[u8]) -> Option<Vec<(OsString, bool)>> {
    let mut all = Vec::new();
    loop {
        let [to_the_next, action, name_bytes] =
            bytes.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
        let name = bytes.get(3 * size_of::<u32>()..)?.get(..name_bytes as usize)?;
        let name: Vec<_> = name.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        all.push((OsString::from_wide(&name), action != FILE_ACTION_MODIFIED));
        if to_the_next == 0 {
            return Some(all);
        }
        bytes = bytes.get(to_the_next as usize..)?;
    }
}

fn file_system(folder: &File) -> String {
    const UNITS: u32 = 32;
    let (mut name, unwanted) = ([0; UNITS as usize], ptr::null_mut());
    // SAFETY: it writes at most `UNITS` to `name`, and nothing through a null pointer.
    #[expect(unsafe_code, reason = "std does not tell")]
    unsafe {
        GetVolumeInformationByHandleW(
            folder.as_raw_handle(),
            ptr::null_mut(),
            0,
            unwanted,
            unwanted,
            unwanted,
            name.as_mut_ptr(),
            UNITS,
        );
    }
    String::from_utf16_lossy(&name).trim_end_matches('\0').to_owned()
}
