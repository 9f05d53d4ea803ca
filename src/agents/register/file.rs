//! Replaces a file of the user's, and remembers what it held so that this can be undone exactly.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use serde::{Deserialize, Serialize};

use crate::config::name_hash::NameHash;
use crate::config::{StateDir, write_atomically};
use crate::disk::real_path;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A planned change to one file. Once applied it is stored in `init/` as the backup. A text of
/// `None` is a file that does not exist.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rewrite {
    /// The file, with links resolved so that a link to a shared file stays one.
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    /// The nearest folder above the file that existed before. Those below it go with the file.
    existing_folder: PathBuf,
    #[serde(skip)]
    is_undoing: bool,
}

impl Rewrite {
    /// `change` gets the text without its byte-order mark, which is put back.
    pub(super) fn plan(
        path: &Path,
        change: impl FnOnce(Option<&str>) -> Result<Option<String>>,
    ) -> Result<Self> {
        let path = real_path(path);
        ensure!(!path.is_symlink(), "it is a link to nothing");
        ensure!(path.is_file() || !path.exists(), "it is not a regular file");
        let before = match fs::read(&path) {
            Ok(bytes) => {
                Some(String::from_utf8(bytes).ok().context("it is not UTF-8; save it as that")?)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let text = before.as_deref().map(|text| text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text));
        let mark = if text == before.as_deref() { "" } else { BYTE_ORDER_MARK };
        let after = change(text)?.map(|text| format!("{mark}{text}"));
        let existing = path.ancestors().skip(1).find(|folder| folder.exists());
        let existing_folder = existing.unwrap_or(&path).to_owned();
        Ok(Self { path, before, after, existing_folder, is_undoing: false })
    }

    /// Marks this as a removal. If the file is unchanged since `init`, it gets back the very bytes
    /// of its backup.
    pub(super) fn undoing(self) -> Self {
        let backup = self.backup();
        let existing_folder =
            backup.as_ref().map_or(&self.existing_folder, |it| &it.existing_folder).clone();
        let after = match backup {
            Some(backup) if backup.after == self.before => backup.before,
            _ => self.after,
        };
        Self { after, existing_folder, is_undoing: true, ..self }
    }

    pub(crate) fn is_needed(&self) -> bool {
        self.before != self.after
    }

    /// A unified diff, in which the file is called `name`.
    pub(crate) fn diff(&self, name: &str) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        let [old, new] =
            [&self.before, &self.after].map(|text| text.as_ref().map_or("/dev/null", |_| name));
        let input = InternedInput::new(before, after);
        let (diff, printer) =
            (Diff::compute(Algorithm::Histogram, &input), BasicLineDiffPrinter(&input.interner));
        format!(
            "--- {old}\n+++ {new}\n{}",
            diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input)
        )
    }

    /// Writes the file and updates its backup. `had_ours` says that the file already held our
    /// entries, in which case its old text is no backup to restore.
    pub(crate) fn apply(mut self, had_ours: bool) -> Result<()> {
        if let Some(text) = &self.after {
            replace(&self.path, text)?;
        } else {
            fs::remove_file(&self.path)?;
            let folders = self.path.ancestors().skip(1);
            // `remove_dir` leaves a folder that holds anything else.
            folders
                .take_while(|it| *it != self.existing_folder)
                .for_each(|it| drop(fs::remove_dir(it)));
        }
        let earlier = self.backup().filter(|earlier| earlier.after == self.before);
        if self.is_undoing || (had_ours && earlier.is_none()) {
            let _ = fs::remove_file(self.backup_file());
            return Ok(());
        }
        if let Some(earlier) = earlier {
            (self.before, self.existing_folder) = (earlier.before, earlier.existing_folder);
        }
        // Without the backup, the entries are still found and removed one by one.
        let _ =
            write_atomically(&self.backup_file(), &serde_json::to_vec(&self).unwrap_or_default());
        Ok(())
    }

    fn backup(&self) -> Option<Self> {
        let backup: Self = serde_json::from_slice(&fs::read(self.backup_file()).ok()?).ok()?;
        (backup.path == self.path).then_some(backup)
    }

    fn backup_file(&self) -> PathBuf {
        let name = NameHash::default().path(&self.path).hex();
        StateDir::from_environment().path().join(format!("init/{name}.json"))
    }
}

/// Replaces a file atomically. It keeps its permissions; a new one gets the usual ones.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let permissions = fs::metadata(path).ok().map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
