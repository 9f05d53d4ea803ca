//! Events from kqueue, on macOS.
//!
//! The kernel queues one before the write that caused it returns, which `FSEvents` does not promise. The
//! price is an open descriptor for each file and folder, so a very large project cannot be watched.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::buffer::{Buffer, spare_capacity};
use rustix::event::kqueue::{self, EventFilter, EventFlags, VnodeEvents};

use super::sweeper::{Event, Watcher};

/// All watchers together use at most this share of the process's descriptors.
const SHARE: usize = 4;
const MAX_DESCRIPTORS: usize = 32_768;
/// No descriptor from this number on can be handed to a child, so most of the lower ones are left free.
const OPEN_MAX: u16 = 10_240;

static DESCRIPTORS: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Kqueue {
    queue: OwnedFd,
    folders: HashMap<PathBuf, Folder>,
    folders_watched: usize,
    max_descriptors: usize,
}

struct Folder {
    /// The kernel gives it back with each event of the folder or its files.
    number: usize,
    /// The folder itself, and its files. Closing one ends its watch.
    open: Vec<OwnedFd>,
    /// Whether any of those could not be opened, so that it may change without an event.
    has_blind_spot: bool,
}

impl Kqueue {
    /// `None` on a volume that other machines can write.
    pub(super) fn watcher(root: &Path) -> Option<Box<dyn Watcher>> {
        let is_local =
            rustix::fs::statfs(root).ok()?.f_flags & libc::MNT_LOCAL.cast_unsigned() != 0;
        // SAFETY: it takes no argument.
        #[expect(unsafe_code, reason = "unlike `getrlimit`, it also knows the kernel's own limit")]
        let limit = usize::try_from(unsafe { libc::getdtablesize() }).ok()?;
        Some(Box::new(Self {
            queue: kqueue::kqueue().ok().filter(|_| is_local)?,
            folders: HashMap::new(),
            folders_watched: 0,
            max_descriptors: (limit / SHARE).min(MAX_DESCRIPTORS),
        }))
    }

    fn add(&self, path: &Path, folder: &mut Folder) -> io::Result<()> {
        if DESCRIPTORS.load(Ordering::Relaxed) >= self.max_descriptors {
            return Err(ErrorKind::QuotaExceeded.into());
        }
        let flags = libc::O_EVTONLY | libc::O_SYMLINK | libc::O_NONBLOCK;
        let mut file = match File::options().read(true).custom_flags(flags).open(path) {
            // One that has gone is an event of the folder above it.
            Err(it) if matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(());
            }
            Err(it) if it.kind() == ErrorKind::PermissionDenied => {
                folder.has_blind_spot = true;
                return Ok(());
            }
            file => OwnedFd::from(file?),
        };
        if self.max_descriptors > usize::from(OPEN_MAX / 2) {
            file = rustix::io::fcntl_dupfd_cloexec(&file, OPEN_MAX.into())?;
        }
        let flags = VnodeEvents::WRITE
            | VnodeEvents::EXTEND
            | VnodeEvents::ATTRIBUTES
            | VnodeEvents::DELETE
            | VnodeEvents::RENAME
            | VnodeEvents::REVOKE;
        let watch = kqueue::Event::new(
            EventFilter::Vnode { vnode: file.as_raw_fd(), flags },
            EventFlags::ADD | EventFlags::CLEAR,
            ptr::without_provenance_mut(folder.number),
        );
        self.exchange(&[watch], &mut [] as &mut [kqueue::Event])?;
        DESCRIPTORS.fetch_add(1, Ordering::Relaxed);
        folder.open.push(file);
        Ok(())
    }

    /// Registers watches, and takes the events that are queued, without waiting.
    fn exchange<B: Buffer<kqueue::Event>>(
        &self,
        watches: &[kqueue::Event],
        events: B,
    ) -> io::Result<()> {
        // SAFETY: no descriptor is taken from an event, and the kernel drops the watch of one that is closed.
        #[expect(unsafe_code, reason = "kqueue has no safe interface")]
        let _ = unsafe { kqueue::kevent(&self.queue, watches, events, Some(Duration::ZERO)) }?;
        Ok(())
    }
}

impl Watcher for Kqueue {
    fn watch(&mut self, path: &Path, max_entries: usize) -> bool {
        self.forget(path);
        self.folders_watched += 1;
        let mut folder =
            Folder { number: self.folders_watched, open: Vec::new(), has_blind_spot: false };
        let result = self.add(path, &mut folder).and_then(|()| {
            let entries = fs::read_dir(path).into_iter().flatten().flatten().take(max_entries);
            let mut files = entries.filter(|it| it.file_type().is_ok_and(|it| it.is_file()));
            files.try_for_each(|it| self.add(&it.path(), &mut folder))
        });
        self.folders.insert(path.to_owned(), folder);
        result.is_ok()
    }

    fn forget(&mut self, folder: &Path) {
        self.folders.remove(folder);
    }

    fn drain(&mut self) -> Option<Vec<Event>> {
        // A descriptor's events are merged into one, so this takes them all, and the queue cannot overflow.
        let mut events = Vec::with_capacity(DESCRIPTORS.load(Ordering::Relaxed) + 1);
        // After a failure all are named, so that their watches are renewed.
        let has_failed = self.exchange(&[], spare_capacity(&mut events)).is_err();
        let numbers: HashSet<_> = events.iter().map(|it| it.udata().addr()).collect();
        let is_concerned =
            |it: &Folder| has_failed || it.has_blind_spot || numbers.contains(&it.number);
        let concerned = self.folders.iter().filter(|(_, it)| is_concerned(it));
        Some(concerned.map(|(path, _)| Event::In(path.clone())).collect())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        DESCRIPTORS.fetch_sub(self.open.len(), Ordering::Relaxed);
    }
}
