//! Events from git's own file-system monitor, which runs where `core.fsmonitor` is true.
//!
//! Before it answers, the monitor writes a file in the repository and waits for that file's event. It is
//! asked over its socket, since a command that uses it would also write the index.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use super::sweeper::{Event, Watcher};
use crate::disk::real_path;
use crate::files::git::Repository;

/// A monitor that is silent for this long is slower than a sweep, and is not asked again.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);

pub(super) struct GitMonitor {
    top: PathBuf,
    socket: PathBuf,
    /// The monitor's name for the time of its last answer.
    token: Vec<u8>,
    has_hung: bool,
}

impl GitMonitor {
    /// The monitor need not be running yet: the user's next `git status` starts it.
    pub(super) fn watcher(repository: &Repository) -> Option<Box<dyn Watcher>> {
        let (top, git_dir) = repository.top_and_git_dir()?;
        let socket = git_dir.join("fsmonitor--daemon.ipc");
        let token = b"builtin:none:0".into();
        Some(Box::new(Self { top: real_path(&top), socket, token, has_hung: false }))
    }

    /// Each side sends packets that begin with their length in four hex digits, and then `0000`.
    fn ask(&self) -> io::Result<Vec<u8>> {
        let mut stream = UnixStream::connect(&self.socket)?;
        stream.set_read_timeout(Some(LONGEST_SILENCE))?;
        let length = format!("{:04x}", self.token.len() + 4);
        stream.write_all(&[length.as_bytes(), &self.token, b"0000"].concat())?;
        let (mut answer, mut header) = (Vec::new(), [0; 4]);
        loop {
            stream.read_exact(&mut header)?;
            let length = u64::from_str_radix(&String::from_utf8_lossy(&header), 16);
            let Some(length) = length.map_err(io::Error::other)?.checked_sub(4) else {
                return Ok(answer);
            };
            (&stream).take(length).read_to_end(&mut answer)?;
        }
    }
}

impl Watcher for GitMonitor {
    fn drain(&mut self) -> Option<Vec<Event>> {
        let answer = (!self.has_hung).then(|| self.ask())?;
        self.has_hung = answer.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::WouldBlock);
        let answer = answer.ok()?;
        // A new token, and then the paths. `/` says that it cannot answer for the old token.
        let mut fields = answer.split(|&byte| byte == 0).filter(|it| !it.is_empty());
        self.token = fields.next()?.into();
        let event =
            |name: &[u8]| (name != b"/").then(|| Event::At(self.top.join(OsStr::from_bytes(name))));
        fields.map(event).collect()
    }
}
