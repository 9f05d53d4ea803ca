use std::fs;

use super::*;

struct Tree {
    _scratch: tempfile::TempDir,
    root: PathBuf,
    tracker: Tracker,
}

/// Runs a test on a repository and on a plain folder, each with and without the system's watcher.
fn in_every_mode(test: fn(&mut Tree)) {
    for (git, watched) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut tree = Tree::new(if git { "git init -q && git add -A" } else { "true" });
        if !watched {
            tree.use_changes(Changes::by_sweeping(None));
        }
        test(&mut tree);
    }
}

/// The monitor stops when its repository is removed.
#[cfg(unix)]
fn under_gits_monitor(test: fn(&mut Tree)) {
    let home = std::env::var("AFTERCHECK_HOME").expect("run `cargo xtask test`");
    let mut tree = Tree::new(&format!(
        "git init -q; git add -A; '{home}/tools/git/bin/git' fsmonitor--daemon start"
    ));
    tree.use_changes(Changes::by_sweeping(crate::files::git::Repository::at(&tree.root).as_ref()));
    // Its first answer is that it knows nothing yet.
    tree.after("true", &[]);
    test(&mut tree);
    for _ in 0..2 {
        tree.after("true", &[]);
    }
    assert!(!tree.tracker.scanner.unwrap().changes.unwrap().has_swept_all());
}

macro_rules! tests {
    ($($(#[$condition:meta])? $name:ident,)*) => {
        mod with_and_without_a_watcher {$(
            $(#[$condition])?
            #[test]
            fn $name() {
                super::in_every_mode(super::$name);
            }
        )*}

        #[cfg(unix)]
        mod with_gits_monitor {$(
            #[test]
            #[ignore = "needs a git with a monitor: run `cargo xtask test`"]
            fn $name() {
                super::under_gits_monitor(super::$name);
            }
        )*}
    };
}

tests! {
    a_change_that_keeps_size_and_time_is_seen_with_its_earlier_text,
    folders_are_followed_as_they_come_move_and_go,
    #[cfg(unix)] an_ignored_file_is_followed_only_once_named,
    changing_the_ignore_rules_changes_no_other_file,
    an_undo_returns_to_the_same_fingerprint_at_a_later_revision,
    more_events_than_the_kernel_queues_lose_nothing,
    checkers_hear_of_generated_code_but_not_of_a_dump,
    generated_code_that_is_written_again_has_not_changed,
    #[cfg(unix)] a_link_in_a_folders_place_is_not_followed,
    one_change_among_many_folders_is_seen,
    what_a_refresh_around_one_file_leaves_out_is_found_by_the_next,
}

fn shell(folder: &Path, script: &str) {
    assert!(
        std::process::Command::new("sh")
            .args(["-ec", script])
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
}

impl Tree {
    fn new(set_up: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = disk::real_path(scratch.path());
        shell(
            &root,
            "mkdir src out; echo one > src/a.x; echo old > out/o.x; echo out > .gitignore",
        );
        shell(&root, set_up);
        let tracker = Tracker::open(&root, &root.join("state"), &|_| true);
        Self { _scratch: scratch, root, tracker }
    }

    fn use_changes(&mut self, changes: Changes) {
        self.tracker.scanner.as_mut().unwrap().changes = Some(changes);
        self.tracker.refresh(Extent::All, &[], &|_| true);
    }

    fn after(&mut self, script: &str, named: &[&str]) -> Vec<String> {
        shell(&self.root, script);
        let named: Vec<_> = named.iter().map(|name| self.root.join(name)).collect();
        let show = |content: &Content| {
            content.text().map_or("-".to_owned(), |text| text.trim().to_owned())
        };
        self.tracker.refresh(Extent::All, &named, &|_| true);
        let changes = std::mem::take(&mut self.tracker.untaken);
        let name = |path: &PathBuf| {
            path.strip_prefix(&self.root).unwrap().display().to_string().replace('\\', "/")
        };
        changes
            .iter()
            .map(|(path, change)| {
                format!("{}: {} > {}", name(path), show(&change.before), show(&change.after))
            })
            .collect()
    }
}

fn a_change_that_keeps_size_and_time_is_seen_with_its_earlier_text(tree: &mut Tree) {
    let script = "cp -p src/a.x out/time; echo two > src/a.x; touch -r out/time src/a.x";
    assert_eq!(tree.after(script, &[]), ["src/a.x: one > two"]);
    assert_eq!(tree.after("touch src/a.x", &[]), [""; 0]);
}

fn folders_are_followed_as_they_come_move_and_go(tree: &mut Tree) {
    assert_eq!(tree.after("mkdir -p p/q; echo new > p/q/n.x", &[]), ["p/q/n.x: - > new"]);
    assert_eq!(tree.after("mv p r", &[]), ["p/q/n.x: new > -", "r/q/n.x: - > new"]);
    assert_eq!(tree.after("echo next > r/q/n.x", &[]), ["r/q/n.x: new > next"]);
    assert_eq!(tree.after("rm -r r; mkdir -p r/q", &[]), ["r/q/n.x: next > -"]);
    assert_eq!(tree.after("echo back > r/q/n.x", &[]), ["r/q/n.x: - > back"]);
}

#[cfg(unix)]
fn an_ignored_file_is_followed_only_once_named(tree: &mut Tree) {
    let foreign = "echo 1 > out/o.x; mkdir node_modules state; echo 1 > node_modules/m.x; echo 1 > state/s.x; mkfifo pipe.x";
    assert_eq!(tree.after(foreign, &[]), [""; 0]);
    assert_eq!(tree.after("true", &["out/o.x", "out/new.x"]), [""; 0]);
    assert_eq!(
        tree.after("echo 2 > out/o.x; echo 3 > out/new.x", &[]),
        ["out/new.x: - > 3", "out/o.x: 1 > 2"]
    );
}

fn changing_the_ignore_rules_changes_no_other_file(tree: &mut Tree) {
    assert_eq!(tree.after("echo src > .gitignore", &[]), [".gitignore: out > src"]);
    assert_eq!(tree.after("echo new > out/o.x", &[]), ["out/o.x: old > new"]);
}

fn an_undo_returns_to_the_same_fingerprint_at_a_later_revision(tree: &mut Tree) {
    let (fingerprint, revision) = (tree.tracker.snapshot().fingerprint, tree.tracker.revision());
    tree.after("echo two > src/a.x", &[]);
    assert_ne!(tree.tracker.snapshot().fingerprint, fingerprint);
    tree.after("echo one > src/a.x", &[]);
    assert_eq!(tree.tracker.snapshot().fingerprint, fingerprint);
    let change = DiskChange { path: tree.root.join("src/a.x"), kind: ChangeKind::Modified };
    assert_eq!(tree.tracker.changes_since(revision), Some(vec![change]));
}

fn more_events_than_the_kernel_queues_lose_nothing(tree: &mut Tree) {
    for round in 0..20_000 {
        fs::write(tree.root.join(["even", "odd"][round % 2]), "").unwrap();
    }
    assert_eq!(tree.after("rm even odd; echo two > src/a.x", &[]), ["src/a.x: one > two"]);
}

fn checkers_hear_of_generated_code_but_not_of_a_dump(tree: &mut Tree) {
    let revision = tree.tracker.revision();
    assert_eq!(
        tree.after("echo new > out/o.x; mkdir node_modules; touch node_modules/m.x", &[]),
        [""; 0]
    );
    let change = DiskChange { path: tree.root.join("out/o.x"), kind: ChangeKind::Modified };
    assert_eq!(tree.tracker.changes_since(revision), Some(vec![change]));
    tree.after("cd out; mkdir $(seq 1000)", &[]);
    assert!(tree.tracker.folders.len() < 250);
}

fn generated_code_that_is_written_again_has_not_changed(tree: &mut Tree) {
    let revision = tree.tracker.revision();
    tree.after("rm out/o.x; echo old > out/o.x", &[]);
    assert_eq!(tree.tracker.revision(), revision);
}

#[cfg(unix)]
fn a_link_in_a_folders_place_is_not_followed(tree: &mut Tree) {
    let script = "mv src lib; echo more > lib/b.x; ln -s lib src";
    let expected = ["lib/a.x: - > one", "lib/b.x: - > more"];
    assert_eq!(tree.after(script, &[]), expected);
    assert_eq!(tree.after("echo next > lib/b.x", &[]), ["lib/b.x: more > next"]);
}

fn one_change_among_many_folders_is_seen(tree: &mut Tree) {
    tree.after("for n in $(seq 200); do mkdir d$n; echo old > d$n/f.x; done", &[]);
    assert_eq!(
        tree.after("echo new > d150/f.x; rm d7/f.x", &[]),
        ["d150/f.x: old > new", "d7/f.x: old > -"]
    );
}

fn what_a_refresh_around_one_file_leaves_out_is_found_by_the_next(tree: &mut Tree) {
    shell(&tree.root, "echo two > src/a.x; mkdir -p p/q; echo new > p/q/n.x");
    let named = [tree.root.join("p/q/n.x")];
    tree.tracker.refresh(Extent::Around(&named), &named, &|_| true);
    let change = tree.tracker.untaken.remove(&named[0]).unwrap();
    assert_eq!(change.before, Content::Absent);
    assert_eq!(tree.after("true", &[]), ["src/a.x: one > two"]);
}
