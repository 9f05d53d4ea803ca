//! What git knows: earlier texts, and when HEAD moved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::model::change_set::Content;
use crate::model::text::Text;

pub(super) struct Git {
    root: PathBuf,
    reflog: PathBuf,
    /// How much of the reflog has been read.
    reflog_length: u64,
    stash: PathBuf,
    stash_length: u64,
}

/// What git has done since it was last asked.
#[derive(Default)]
pub(crate) struct GitActivity {
    pub(crate) head_move: Option<HeadMove>,
    pub(crate) has_stashed: bool,
    /// Changes that come out of a stash may be anyone's.
    pub(crate) has_unstashed: bool,
}

/// A checkout, pull, rebase or the like.
#[derive(Clone, Debug)]
pub(crate) struct HeadMove {
    /// Git's own words for it.
    pub(crate) description: String,
    /// The files that changed with it, and in no other way.
    pub(crate) checked_out: BTreeSet<PathBuf>,
    /// What came with it, for the files that were then edited.
    pub(crate) edited_from: BTreeMap<PathBuf, Content>,
}

impl Git {
    /// `None` if `root` is in no repository, or git is missing.
    pub(super) fn open(root: &Path) -> Option<Self> {
        let paths = run(
            root,
            &["rev-parse", "--git-path", "logs/HEAD", "--git-path", "logs/refs/stash"],
            b"",
        )?;
        let paths = String::from_utf8(paths).ok()?;
        let (reflog, stash) = paths.trim_end_matches('\n').split_once('\n')?;
        let (reflog, stash) = (root.join(reflog), root.join(stash));
        Some(Self {
            root: root.to_owned(),
            reflog_length: length(&reflog),
            reflog,
            stash_length: length(&stash),
            stash,
        })
    }

    pub(super) fn activity(&mut self) -> GitActivity {
        let stashed = std::mem::replace(&mut self.stash_length, length(&self.stash));
        GitActivity {
            has_stashed: self.stash_length > stashed,
            has_unstashed: self.stash_length < stashed,
            head_move: self.head_move(),
        }
    }

    /// Calls `found` with each file that is on disk as git has it, and its blob's id.
    pub(super) fn each_unmodified(&self, mut found: impl FnMut(&Path, &str)) -> Option<()> {
        let modified = self.paths(&["diff-files"])?;
        let mut git = spawn(&self.root, &["ls-files", "--stage", "-v", "-z"])?;
        // `H mode id stage<TAB>path`, where another tag means that git does not compare the file.
        for record in BufReader::new(git.stdout.take()?).split(0).map_while(Result::ok) {
            let entry =
                str::from_utf8(&record).ok().and_then(|it| it.strip_prefix("H ")?.split_once('\t'));
            if let Some((id, path)) = entry
                .and_then(|(fields, path)| Some((fields.split(' ').nth(1)?, self.root.join(path))))
                && !modified.contains(&path)
            {
                found(&path, id);
            }
        }
        git.wait().ok().map(drop)
    }

    /// The texts of blobs, or of [names](Self::name), in order.
    pub(super) fn texts(&self, names: &[&str]) -> Vec<Option<Text>> {
        let input: String = names.iter().flat_map(|name| [name, "\n"]).collect();
        let output = (!names.is_empty())
            .then(|| run(&self.root, &["cat-file", "--batch"], input.as_bytes()));
        let output = output.flatten().unwrap_or_default();
        let mut rest = output.as_slice();
        let mut next = || {
            // `id blob size`, the bytes and a newline; or `name missing`.
            let (header, body) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
            rest = body;
            let size: usize =
                str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
            rest = body.get(size + 1..)?;
            Text::decode(&body[..size])
        };
        names.iter().map(|_| next()).collect()
    }

    /// How HEAD has moved since the last call. A commit is no move: the files came first.
    fn head_move(&mut self) -> Option<HeadMove> {
        let start = std::mem::replace(&mut self.reflog_length, length(&self.reflog));
        let added = self.reflog_length.checked_sub(start).filter(|&added| added > 0)?;
        let mut file = fs::File::open(&self.reflog).ok()?;
        let mut entries = Vec::new();
        file.seek(SeekFrom::Start(start))
            .and_then(|_| file.take(added).read_to_end(&mut entries))
            .ok()?;
        let entries = String::from_utf8_lossy(&entries);
        // `old new who when<TAB>what`
        let moves = entries.lines().filter_map(|entry| {
            let (fields, what) = entry.split_once('\t')?;
            let mut ids =
                fields.split(' ').filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
            Some((ids.next()?, ids.next()?, what))
                .filter(|(old, new, _)| old != new && !is_a_commit(what))
        });
        let moves: Vec<_> = moves.collect();
        let (&(from, ..), &(_, to, what)) = (moves.first()?, moves.last()?);
        let edited = self.paths(&["diff", to])?;
        let differing = self.paths(&["diff", from, to])?;
        let both: Vec<_> = differing.intersection(&edited).cloned().collect();
        let names: Vec<_> = both.iter().map(|path| self.name(to, path)).collect();
        let texts = self.texts(&names.iter().map(String::as_str).collect::<Vec<_>>());
        let edited_from = both.into_iter().zip(texts.into_iter().map(Content::from));
        Some(HeadMove {
            description: what.to_owned(),
            checked_out: &differing - &edited,
            edited_from: edited_from.collect(),
        })
    }

    /// Git's name for a file in a commit or, if that is empty, in the index.
    pub(super) fn name(&self, commit: &str, path: &Path) -> String {
        format!("{commit}:./{}", path.strip_prefix(&self.root).unwrap_or(path).display())
            .replace('\n', "")
    }

    fn paths(&self, diff: &[&str]) -> Option<BTreeSet<PathBuf>> {
        let options =
            ["--name-only", "--relative", "--no-renames", "--ignore-submodules", "-z", "--"];
        let output = run(&self.root, &[diff, &options].concat(), b"")?;
        Some(
            String::from_utf8_lossy(&output)
                .split_terminator('\0')
                .map(|path| self.root.join(path))
                .collect(),
        )
    }
}

/// Whether a reflog entry records the working tree as it stood. Continuing a rebase does, with
/// whatever resolved the conflict.
fn is_a_commit(what: &str) -> bool {
    let action = what.split(':').next().unwrap_or_default();
    action.starts_with("commit") || action.ends_with("(continue)")
}

fn length(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |metadata| metadata.len())
}

fn spawn(root: &Path, arguments: &[&str]) -> Option<Child> {
    let mut command = Command::new("git");
    // It must write nothing, download nothing and start no monitor.
    command.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(root);
    command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()
}

fn run(root: &Path, arguments: &[&str], input: &[u8]) -> Option<Vec<u8>> {
    let mut child = spawn(root, arguments)?;
    let mut stdin = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().ok()
    })?;
    output.status.success().then_some(output.stdout)
}
