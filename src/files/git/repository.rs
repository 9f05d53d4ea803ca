//! Runs git's commands in one folder of a repository.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::model::text::Text;

/// Git sets these for a hook, and they would lead any other command to that hook's repository.
#[rustfmt::skip]
pub(crate) const HOOK_VARIABLES: [&str; 6] = [
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
];

#[derive(Clone)]
pub(crate) struct Repository {
    pub(super) folder: PathBuf,
    /// Those of [`HOOK_VARIABLES`] that git is given.
    pub(super) variables: Vec<(&'static str, OsString)>,
}

impl Repository {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), variables: Vec::new() }
    }

    /// `None` if `folder` is in no repository, or git is missing.
    pub(crate) fn at(folder: &Path) -> Option<Self> {
        let this = Self::in_folder(folder);
        this.run(&["rev-parse", "--git-dir"], b"").map(|_| this)
    }

    /// The top of the working tree, and the folder in which git keeps that tree's state.
    #[cfg(unix)]
    pub(crate) fn top_and_git_dir(&self) -> Option<(PathBuf, PathBuf)> {
        let lines = self.lines(&["rev-parse", "--show-toplevel", "--absolute-git-dir"]);
        let [top, git_dir]: [String; 2] = lines.try_into().ok()?;
        Some((top.into(), git_dir.into()))
    }

    /// The files that are on disk as git has them, each with its blob's id.
    pub(crate) fn unmodified(&self) -> HashMap<PathBuf, Box<str>> {
        let mut all = HashMap::new();
        let Some(modified) = self.differing(&["diff-files"]) else { return all };
        // Another tag means that git does not compare the file.
        self.each_in_the_index(|tag, id, path| {
            if tag == "H" && !modified.contains(&path) {
                all.insert(path, id.into());
            }
        });
        all
    }

    /// Whether it has so many files, some ten thousand, that listing them takes a noticeable time.
    #[cfg(feature = "cli")]
    pub(crate) fn is_large(&self) -> bool {
        const LARGE_INDEX_BYTES: u64 = 1 << 20;
        let index = self.folder.join(self.lines(&["rev-parse", "--git-path", "index"]).concat());
        index.metadata().is_ok_and(|it| it.is_file() && it.len() > LARGE_INDEX_BYTES)
    }

    /// Calls `found` with the tag of `ls-files -v`, the blob's id and the path of each file.
    pub(crate) fn each_in_the_index(&self, mut found: impl FnMut(&str, &str, PathBuf)) {
        let mut command = self.command(&["ls-files", "--stage", "-v", "-z"]);
        let Ok(mut git) = command.stderr(Stdio::null()).spawn() else { return };
        let records = git.stdout.take().into_iter().flat_map(|it| BufReader::new(it).split(0));
        for record in records.map_while(Result::ok) {
            // `tag mode id stage<TAB>path`
            if let Some((fields, path)) =
                str::from_utf8(&record).ok().and_then(|it| it.split_once('\t'))
                && let [tag, _, id, _] = fields.split(' ').collect::<Vec<_>>()[..]
            {
                found(tag, id, self.folder.join(path));
            }
        }
        let _ = git.wait();
    }

    /// The texts of blobs, or of [names](Self::name), in order.
    pub(crate) fn texts(&self, names: &[impl AsRef<str>]) -> Vec<Option<Text>> {
        let output = self.cat_file("--batch", names);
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

    /// The ids of references, or of [names](Self::name), in order.
    pub(super) fn ids(&self, names: &[impl AsRef<str>]) -> Vec<Option<String>> {
        let output = self.cat_file("--batch-check=%(objectname)", names);
        let output = String::from_utf8_lossy(&output);
        let mut lines = output.lines();
        names
            .iter()
            .map(|_| lines.next().filter(|it| !it.contains(' ')).map(str::to_owned))
            .collect()
    }

    fn cat_file(&self, option: &str, names: &[impl AsRef<str>]) -> Vec<u8> {
        let input: String = names.iter().flat_map(|name| [name.as_ref(), "\n"]).collect();
        let output = (!names.is_empty()).then(|| self.run(&["cat-file", option], input.as_bytes()));
        output.flatten().unwrap_or_default()
    }

    /// Git's name for a file in a commit or, if that is empty, in the index.
    pub(crate) fn name(&self, commit: &str, path: &Path) -> String {
        let relative = path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy();
        format!("{commit}:./{}", relative.replace(std::path::MAIN_SEPARATOR, "/").replace('\n', ""))
    }

    /// The files that one of git's low-level `diff-` commands lists. Unlike `git diff`, those never write
    /// the index, and so also list a file that was merely touched.
    pub(super) fn differing(&self, diff: &[&str]) -> Option<BTreeSet<PathBuf>> {
        let options =
            ["-r", "--name-only", "--relative", "--no-renames", "--ignore-submodules", "-z", "--"];
        self.paths(&[diff, &options].concat())
    }

    /// The files that a command lists, with `-z` among its arguments.
    pub(super) fn paths(&self, arguments: &[&str]) -> Option<BTreeSet<PathBuf>> {
        let output = self.run(arguments, b"")?;
        let output = String::from_utf8_lossy(&output);
        Some(output.split_terminator('\0').map(|path| self.folder.join(path)).collect())
    }

    /// What a command prints. Nothing if it fails.
    pub(super) fn lines(&self, arguments: &[&str]) -> Vec<String> {
        let output = self.run(arguments, b"").unwrap_or_default();
        String::from_utf8_lossy(&output).lines().map(str::to_owned).collect()
    }

    /// The latest entries of a reference's log, the latest first: where each led, and git's words for it.
    pub(super) fn reflog(&self, reference: &str) -> Vec<(String, String)> {
        let log = ["log", "--walk-reflogs", "--max-count=1000", "--format=%H %gs", reference, "--"];
        let entry = |line: String| line.split_once(' ').map(|(id, what)| (id.into(), what.into()));
        self.lines(&log).into_iter().filter_map(entry).collect()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // It must write nothing, download nothing and start no other program.
        command.args(["-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]);
        command.arg("--literal-pathspecs").args(arguments).current_dir(&self.folder);
        command.envs(["GIT_NO_LAZY_FETCH", "GIT_LFS_SKIP_SMUDGE"].map(|name| (name, "1")));
        command.env("GIT_OPTIONAL_LOCKS", "0");
        for name in HOOK_VARIABLES {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Option<Vec<u8>> {
        self.output(arguments, input).ok()
    }

    /// What a command prints, or its first words on why it has failed.
    pub(super) fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let cannot_run = |error| format!("git cannot be run: {error}");
        let mut child = self.command(arguments).spawn().map_err(cannot_run)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.map(|mut it| it.write_all(input)));
            child.wait_with_output().map_err(cannot_run)
        })?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
        output.status.success().then_some(output.stdout).ok_or_else(|| complaint.to_owned())
    }
}

/// Whether a reflog entry records the working tree as it stood. Continuing a rebase does, with
/// whatever resolved the conflict.
pub(super) fn is_a_commit(what: &str) -> bool {
    let action = what.split(':').next().unwrap_or_default();
    action.starts_with("commit") || action.ends_with("(continue)")
}
