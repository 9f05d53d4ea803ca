//! Which paths may have changed, from inotify.
//!
//! The kernel queues an event before the write that caused it returns. Reading the queue only when
//! asked therefore sees every earlier change, with no cookie file, no thread and no wake-up at
//! rest.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// File systems that other machines can write unseen: NFS, SMB, CIFS, SMB2, 9p, FUSE, vboxsf, Ceph.
const SHARED_FILE_SYSTEMS: [u32; 8] =
    [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x6573_5546, 0x786f_4256, 0x00c3_6400];

pub(super) struct Inotify {
    queue: OwnedFd,
    folders: HashMap<i32, PathBuf>,
    /// Set once a folder could not be watched, as when the user's quota is used up.
    has_blind_spot: bool,
}

impl Inotify {
    /// `None` where watching fails or cannot be trusted.
    pub(super) fn new(root: &Path) -> Option<Self> {
        let kind = i128::from(rustix::fs::statfs(root).ok()?.f_type);
        let is_local = SHARED_FILE_SYSTEMS.iter().all(|&shared| i128::from(shared) != kind);
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)
            .ok()
            .filter(|_| is_local)?;
        Some(Self { queue, folders: HashMap::new(), has_blind_spot: false })
    }

    /// Watches one folder, not those below it.
    pub(super) fn watch(&mut self, folder: &Path) {
        let entries = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
        let itself = WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF;
        match inotify::add_watch(
            &self.queue,
            folder,
            entries | writes | itself | WatchFlags::ONLYDIR,
        ) {
            Ok(id) => drop(self.folders.insert(id, folder.to_owned())),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => {}
            Err(_) => self.has_blind_spot = true,
        }
    }

    pub(super) fn has_blind_spot(&self) -> bool {
        self.has_blind_spot
    }

    /// The paths with an event since the last call, or `None` if some may be missing.
    pub(super) fn drain(&mut self) -> Option<BTreeSet<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        let mut paths = BTreeSet::new();
        let mut is_whole = !self.has_blind_spot && !self.folders.is_empty();
        loop {
            let event = match reader.next() {
                Ok(event) => event,
                Err(error) => return (is_whole && error == Errno::AGAIN).then_some(paths),
            };
            is_whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            if event.events().contains(ReadFlags::IGNORED) {
                self.folders.remove(&event.wd());
            } else if let Some(folder) = self.folders.get(&event.wd()) {
                let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
                paths.insert(name.map_or_else(|| folder.clone(), |name| folder.join(name)));
            }
        }
    }
}
