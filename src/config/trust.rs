//! What the user has allowed a project to run. An agent can write the project's files, so trust is
//! in their content, and ends when that changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

#[cfg(feature = "cli")]
use super::private_files::write_atomically;
use super::state::StateDir;
use crate::disk::Memo;
use crate::model::uri::normalize;

const PRIVILEGED_KEYS: [&str; 5] =
    ["command", "output", "env", "settings", "initialization_options"];
const FORMAT: u32 = 1;

/// What a project asks for that needs trust.
#[derive(Clone, Debug, Default)]
pub(crate) struct Privileges {
    /// The keys of its file that decide what runs.
    pub(crate) keys: BTreeMap<String, Value>,
    /// Its executables, and the files that its commands name.
    pub(crate) files: BTreeSet<PathBuf>,
}

impl Privileges {
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.files.is_empty()
    }

    /// Removes the privileged keys from the project's `[lsp]` table.
    pub(super) fn take(project: &mut Value, user: &Value, root: &Path) -> Self {
        let mut keys = BTreeMap::new();
        if let Some(Value::Object(servers)) = project.get_mut("servers") {
            servers.retain(|name, entry| {
                let Some(server) = entry.as_object_mut() else {
                    keys.insert(format!("servers.{name}"), entry.take());
                    return false;
                };
                let had_a_command = server.contains_key("command");
                let take = |key| Some((format!("servers.{name}.{key}"), server.remove(key)?));
                keys.extend(PRIVILEGED_KEYS.into_iter().filter_map(take));
                // Without its command, the rest of an entry is kept only if it amends a server. It
                // must not define one that cannot run, or replace the user's short form.
                let users = &user["servers"][name];
                users.is_object() || (users.is_null() && !had_a_command)
            });
        }
        let words = keys.values().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        let paths =
            words.map(|word| normalize(&root.join(word.rsplit('=').next().unwrap_or(word))));
        let files = paths.filter(|path| path.starts_with(root) && path.is_file()).collect();
        Self { keys, files }
    }
}

/// One workspace's record, as it is stored.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Trust {
    format: u32,
    root: PathBuf,
    keys: BTreeMap<String, Value>,
    /// SHA-256, by path.
    files: BTreeMap<PathBuf, String>,
}

impl Trust {
    /// A record that is missing or cannot be understood trusts nothing.
    pub(crate) fn read(state: &StateDir, root: &Path) -> Self {
        let bytes = fs::read(Self::path(state, root)).unwrap_or_default();
        let record = serde_json::from_slice::<Self>(&bytes).ok();
        record.filter(|record| record.format == FORMAT).unwrap_or_default()
    }

    #[cfg(feature = "cli")]
    pub(crate) fn grant(
        state: &StateDir,
        root: &Path,
        hashed: HashedPrivileges,
    ) -> std::io::Result<()> {
        let HashedPrivileges { keys, files } = hashed;
        let record = Self { format: FORMAT, root: root.to_owned(), keys, files };
        write_atomically(&Self::path(state, root), &serde_json::to_vec_pretty(&record)?)
    }

    pub(crate) fn path(state: &StateDir, root: &Path) -> PathBuf {
        let name = hex(&Sha256::digest(root.as_os_str().as_encoded_bytes()));
        state.path().join("trust").join(format!("{}.json", &name[..32]))
    }

    /// Whether the user has ever trusted this workspace, whatever has changed since.
    pub(crate) fn exists(&self) -> bool {
        self.format == FORMAT
    }

    pub(crate) fn covers(&self, privileges: &Privileges) -> bool {
        privileges.keys == self.keys && privileges.files.iter().all(|path| self.covers_file(path))
    }

    pub(crate) fn covers_file(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|pinned| content_hash(path).as_ref() == Some(pinned))
    }
}

/// Privileges with their files' hashes. The hashes are taken before the user is asked, so that a
/// file which changes during the question is not trusted.
#[cfg(feature = "cli")]
pub(crate) struct HashedPrivileges {
    keys: BTreeMap<String, Value>,
    files: BTreeMap<PathBuf, String>,
}

#[cfg(feature = "cli")]
impl From<&Privileges> for HashedPrivileges {
    fn from(privileges: &Privileges) -> Self {
        let hash = |path: &PathBuf| Some((path.clone(), content_hash(path)?));
        let files = privileges.files.iter().filter_map(hash).collect();
        Self { keys: privileges.keys.clone(), files }
    }
}

/// A file's SHA-256. It is cached by the file's stamp, since an executable is looked for at every
/// edit.
fn content_hash(path: &Path) -> Option<String> {
    static KNOWN: Memo<Option<String>> = Memo::new();
    KNOWN.get(path, &[path], || {
        let mut file = path.is_file().then(|| fs::File::open(path).ok())??;
        let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = file.read(&mut buffer).ok()? {
            hasher.update(&buffer[..length]);
        }
        Some(hex(&hasher.finalize()))
    })
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_format_1_is_found_and_understood() {
        let scratch = tempfile::tempdir().unwrap();
        let (state, server) = (StateDir::at(scratch.path()), scratch.path().join("server"));
        fs::write(&server, "abc").unwrap();
        let record = serde_json::json!({
            "format": 1, "root": "abc", "keys": {"servers.go": ["x"]},
            "files": {server.to_str().unwrap(): "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
        });
        fs::create_dir(scratch.path().join("trust")).unwrap();
        let file = scratch.path().join("trust/ba7816bf8f01cfea414140de5dae2223.json");
        fs::write(file, record.to_string()).unwrap();

        let keys = [("servers.go".to_owned(), serde_json::json!(["x"]))].into();
        let privileges = Privileges { keys, files: [server.clone()].into() };
        assert!(Trust::read(&state, Path::new("abc")).covers(&privileges));
        fs::write(&server, "abd").unwrap();
        assert!(!Trust::read(&state, Path::new("abc")).covers(&privileges));
    }
}
