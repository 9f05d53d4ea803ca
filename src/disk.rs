//! The few ways in which the project's files are read.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::hash::Hash;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::model::digest;
use crate::model::text::Text;
use crate::model::uri::normalize;

/// Larger files are generated, and no server checks them in useful time.
pub(crate) const MAX_SOURCE_BYTES: u64 = 8 << 20;

/// A file or folder that appeared, changed or went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DiskChange {
    pub(crate) path: PathBuf,
    pub(crate) kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChangeKind {
    Created,
    Modified,
    Deleted,
}

pub(crate) fn read_text(path: &Path) -> io::Result<Text> {
    Text::decode(&read_bytes(path)?).ok_or_else(|| io::Error::other("it is a binary file"))
}

/// Reads a source file. Refuses what is not one before opening it, since a FIFO would block.
pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    read_at_most(path, MAX_SOURCE_BYTES)
}

/// The same with another limit.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if path.to_str().is_none() {
        return Err(io::Error::other("its name is not Unicode"));
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is larger than {} MB", limit >> 20)));
    }
    let mut options = fs::File::options();
    // It may have become a FIFO since.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
    );
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or(0) + 1);
    options.read(true).open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The one name of an absolute path: links are resolved as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        Some(dunce::canonicalize(existing).ok()?.join(path.strip_prefix(existing).ok()?))
    });
    normalize(resolved.as_deref().unwrap_or(path))
}

/// Tells without reading a file whether it may have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) inode: u64,
    pub(crate) modified: SystemTime,
    /// On Unix this is `ctime`, which `touch`, `mv` and `cp -p` cannot set back.
    pub(crate) touched: SystemTime,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| Self::from(&metadata))
    }

    /// Whether another write could still get the same stamp, as file clocks are coarse.
    pub(crate) fn is_recent(&self) -> bool {
        self.was_recent_at(SystemTime::now())
    }

    pub(crate) fn was_recent_at(&self, time: SystemTime) -> bool {
        !time.duration_since(self.touched).is_ok_and(|age| age >= Duration::from_secs(2))
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        #[cfg(unix)]
        let (inode, touched) = {
            use std::os::unix::fs::MetadataExt;
            let seconds = metadata.ctime().try_into().unwrap_or(0);
            let since_epoch = Duration::new(seconds, metadata.ctime_nsec().try_into().unwrap_or(0));
            (metadata.ino(), SystemTime::UNIX_EPOCH + since_epoch)
        };
        #[cfg(not(unix))]
        let (inode, touched) = (0, modified);
        Self { size: metadata.len(), inode, modified, touched }
    }
}

/// Values that are costly to make, each with digests of its key and of what it was made from.
pub(crate) struct Memo<T>(Mutex<BTreeMap<u64, (u64, T)>>);

impl<T: Clone> Memo<T> {
    /// A daemon outlives many projects.
    const MAX_VALUES: usize = 2000;

    pub(crate) const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// A value that depends on nothing but `input`.
    pub(crate) fn of(&self, input: &impl Hash, make: impl FnOnce() -> T) -> T {
        self.get(input, &[] as &[&Path], make)
    }

    /// A value that is kept until one of `files` changes.
    pub(crate) fn get(
        &self,
        key: &(impl Hash + ?Sized),
        files: &[impl AsRef<Path>],
        make: impl FnOnce() -> T,
    ) -> T {
        let stamps: Vec<_> = files.iter().map(|it| (it.as_ref(), Stamp::of(it.as_ref()))).collect();
        let (key, state) = (digest(key), digest(&stamps));
        if let Some((_, value)) = self.0.lock().get(&key).filter(|(known, _)| *known == state) {
            return value.clone();
        }
        let is_settled = !stamps.iter().any(|(_, stamp)| stamp.is_some_and(|it| it.is_recent()));
        let value = make();
        let mut values = self.0.lock();
        if values.len() >= Self::MAX_VALUES {
            values.clear();
        }
        values.extend(is_settled.then(|| (key, (state, value.clone()))));
        value
    }
}

pub(crate) fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    // Only Windows needs the right to write, which a read-only file would refuse.
    fs::File::options().read(true).write(cfg!(windows)).open(path)?.set_modified(time)
}

/// Tells a folder from one that was made in its place.
pub(crate) fn identity(folder: &Path) -> Option<(u64, Option<SystemTime>)> {
    fs::metadata(folder)
        .ok()
        .map(|metadata| (Stamp::from(&metadata).inode, metadata.created().ok()))
}

/// Whether a folder is the temporary or the home folder or above it, and so neither a project nor
/// fit to be watched.
pub(crate) fn is_too_broad(folder: &Path) -> bool {
    static TEMPORARY: LazyLock<PathBuf> = LazyLock::new(|| real_path(&std::env::temp_dir()));
    static HOME: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| etcetera::home_dir().ok().map(|home| real_path(&home)));
    folder.parent().is_none()
        || folder == *TEMPORARY
        || HOME.as_ref().is_some_and(|home| home.starts_with(folder))
}
