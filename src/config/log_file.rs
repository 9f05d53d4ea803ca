//! A file that is only appended to, and never grows past a bound.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use super::private_files::private_file;

/// Past this size the log is rotated. One older part is kept.
const MAX_BYTES: u64 = 1 << 20;
const MAX_ENTRY_BYTES: usize = 64 << 10;

/// The file is opened for each entry, so that it survives deletion and processes can share it.
#[derive(Clone)]
pub(crate) struct LogFile(pub(crate) PathBuf);

impl LogFile {
    /// The rotated part, and then the current one.
    pub(crate) fn parts(&self) -> [PathBuf; 2] {
        [self.0.with_added_extension("old"), self.0.clone()]
    }
}

impl Write for LogFile {
    /// Takes one whole entry.
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let [old, current] = self.parts();
        if fs::metadata(&current).is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
            // The rename fails if another process has just rotated the log.
            let _ = fs::rename(&current, old);
        }
        let cut = entry.get(..MAX_ENTRY_BYTES).map(|start| [start, b"\n"].concat());
        private_file(&current)?.write_all(cut.as_deref().unwrap_or(entry)).map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
