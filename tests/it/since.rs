//! `check --since` and `check --staged`, with git as it comes.

use serde_json::{Value, json};

use crate::support::binary::Binary;
use crate::support::{AMPLE, Project, ask, fake, holds, pulling, write_executable};

const FILES: [(&str, &str); 3] =
    [("a.toy", "def area\nerror old\n"), ("b.toy", "use area\n"), ("README.md", "Text\n")];
const BREAK: &str = "sed -i s/area/size/ a.toy";

fn sample(script: &str) -> Binary {
    let project = Project::new(&FILES).committed();
    project.shell(script);
    Binary::new(project, &pulling())
}

#[test]
fn only_what_the_branch_broke_counts_in_any_file() {
    for (script, expected) in [
        ("true", ""),
        (BREAK, "b.toy:1"),
        (&format!("{BREAK}; git commit -qam mine; git checkout -q --detach"), "b.toy:1"),
        ("sed -i '1i shifted' a.toy", ""),
        ("sed -i /error/d a.toy", "fixed 1"),
        ("mkdir sub; git mv a.toy sub/c.toy", ""),
        ("mv a.toy c.toy; echo error new >> c.toy", "c.toy:3"),
        ("git rm -q a.toy", "b.toy:1, fixed 1"),
        ("git rm -q --cached a.toy", ""),
        ("echo error new > 'not added.toy'", "not added.toy:1"),
        ("echo ignored.toy > .gitignore; echo error new > ignored.toy", ""),
        (&format!("git update-index --assume-unchanged a.toy; {BREAK}"), "b.toy:1"),
        (
            "ln -s a.toy link.toy; git add -A; git commit -qm link; git branch -f main; touch -h link.toy",
            "",
        ),
        (
            "ln -s a.toy link.toy; git add -A; git commit -qm link; git branch -f main; rm link.toy",
            "incomplete, exit 3",
        ),
        (r#"echo error new > "$(printf 'caf\351.toy')""#, "incomplete, exit 3"),
        (r#"echo error new > "$(printf 'caf\351.toy')"; git add -A"#, "incomplete, exit 3"),
        (r#"echo text > "$(printf 'caf\351.txt')"; git add -A"#, ""),
        ("ln -s a.toy link.toy; chmod +x a.toy; git add -A", ""),
        // What the other branch has done since they parted plays no part.
        (
            "git checkout -q main; sed -i /error/d a.toy; git commit -qam theirs; git checkout -q mine",
            "",
        ),
        // A pull request's merge commit.
        (
            &format!(
                "{BREAK}; git commit -qam mine; git checkout -q main; echo error theirs > t.toy; git add -A; \
                 git commit -qm theirs; git checkout -q --detach; git merge -q --no-edit mine"
            ),
            "b.toy:1",
        ),
    ] {
        let binary = sample(&format!("git checkout -qb mine; {script}"));
        assert_eq!(binary.compared("", "--since main"), expected, "{script}");
    }
}

#[test]
fn what_is_not_staged_plays_no_part() {
    for (script, expected) in [
        (BREAK, ""),
        (&format!("{BREAK}; git add -A; git show HEAD:a.toy > a.toy"), "b.toy:1"),
        (&format!("{BREAK}; git add -A; echo use size > b.toy"), "b.toy:1"),
        ("echo error staged >> b.toy; git add -A; sed -i '1i error unstaged' b.toy", "b.toy:2"),
        ("echo use more >> b.toy; git add -A; echo def more > forgotten.toy", "b.toy:2"),
        ("echo use more >> b.toy; git add -A; echo def more > c.toy; git add -N c.toy", "b.toy:2"),
        ("echo use area >> b.toy; git add -A; rm a.toy", ""),
        ("git rm -q --cached a.toy", "b.toy:1, fixed 1"),
        ("echo error new > c.toy; git add -A; rm c.toy", "c.toy:1"),
        (
            &format!(
                "git update-index --skip-worktree a.toy; {BREAK}; echo use area >> b.toy; git add b.toy"
            ),
            "",
        ),
        ("printf '\\0' > b.toy; git add -A; git show HEAD:b.toy > b.toy", "incomplete, exit 3"),
        ("echo 'module m' > go.mod; git add -A; rm go.mod", "incomplete, exit 3"),
        ("git checkout -q --orphan first", "a.toy:2"),
    ] {
        assert_eq!(sample(script).compared("", "--staged"), expected, "{script}");
    }
}

#[test]
fn a_merge_is_not_blamed_for_what_the_other_branch_had() {
    let binary = sample(
        "git checkout -qb other; printf 'error theirs\\nuse area\\n' > t.toy; git add -A; git commit -qm theirs; \
         git checkout -q main; sed -i s/area/size/ *.toy; git commit -qam ours; git merge -q --no-commit other 2>/dev/null",
    );
    assert_eq!(binary.compared("", "--staged"), "t.toy:2");
}

#[test]
fn nor_is_a_merge_without_conflicts_or_one_of_several_branches() {
    let binary = sample(
        "for it in one two; do git checkout -qb $it main; echo error $it > $it.toy; git add -A; git commit -qm $it; done; \
         git checkout -q main; git commit -q --allow-empty -m ours; git merge -q --no-commit one two >/dev/null 2>&1",
    );
    assert_eq!(binary.compared("", "--staged"), "");
    let hook = format!("exec '{}' check --staged", binary.program.display());
    write_executable(&binary.project.root.join(".git/hooks/pre-merge-commit"), &hook);
    holds(
        &binary.shell("git merge --abort; git merge -q --no-edit one 2>&1"),
        "No new errors (settled).",
    );
}

#[test]
fn nothing_in_the_repository_is_written() {
    let binary = sample(&format!(
        "{BREAK}; git add -A; echo x >> a.toy; git config core.splitIndex true; git status -s >/dev/null"
    ));
    write_executable(&binary.project.root.join(".git/hooks/post-index-change"), "touch ran");
    // Git renews the time of a shared index whenever it reads that.
    let listing =
        "find . -type f \\( -name 'sharedindex.*' -print -o -printf '%p %s %T@\\n' \\) | sort";
    let before = binary.shell(listing);
    for arguments in ["--staged", "--since HEAD"] {
        assert_eq!(binary.compared("", arguments), "b.toy:1");
    }
    assert_eq!(binary.shell(listing), before);
}

#[test]
fn paths_narrow_the_answer_and_not_the_changes() {
    let binary = sample(&format!("{BREAK}; mkdir sub; echo error new > sub/c.toy"));
    assert_eq!(binary.compared("sub", "--since HEAD"), "b.toy:1, sub/c.toy:1");
    assert_eq!(binary.compared("sub", "--since HEAD ."), "sub/c.toy:1");
    assert_eq!(binary.compared("", "--since HEAD b.toy"), "b.toy:1");
}

#[test]
fn earlier_texts_pass_through_line_endings_encodings_and_filters() {
    for (attributes, rewrite) in [
        ("text eol=crlf", "true"),
        ("filter=rot", "true"),
        (
            "working-tree-encoding=UTF-16LE-BOM",
            "for it in *.toy; do iconv -t UTF-16 $it > x; mv x $it; done",
        ),
    ] {
        let binary = sample(&format!(
            "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'; \
             echo '*.toy {attributes}' > .gitattributes; {rewrite}; exec 2>/dev/null; git add --renormalize .; git add -A; git commit -qm filter; \
             rm *.toy; git checkout -q .; head -c 100 a.toy > c.toy; git mv a.toy moved.toy"
        ));
        assert_eq!(binary.compared("", "--since HEAD").matches(":2").count(), 1, "{attributes}");
        assert_eq!(binary.compared("", "--staged"), "", "{attributes}");
    }
}

#[test]
fn a_hook_checks_what_is_being_committed_also_in_a_worktree() {
    let binary = sample("git worktree add -q ../second; mkdir sub ../second/sub");
    let hook = format!(
        "cd sub; exec '{}' check --staged --no-daemon --summary >&2",
        binary.program.display()
    );
    write_executable(&binary.project.root.join(".git/hooks/pre-commit"), &hook);
    for folder in [".", "../second"] {
        let said = binary.shell(&format!(
            "cd {folder}; exec 2>&1; {BREAK}; echo use size > b.toy; git add b.toy; \
             ! git commit -qm part a.toy; git commit -qam all"
        ));
        let expected = "/b.toy: 1 error\nThe changes add 1 error in 1 file (settled).\nNo new errors (settled).\n";
        assert!(said.ends_with(expected) && said.lines().count() == 3, "{said}");
    }
}

#[test]
fn a_repository_that_only_the_environment_names_is_used() {
    let mut binary = sample(&format!("{BREAK}; git add -A; mv .git ../elsewhere"));
    binary.env.push(("GIT_DIR", binary.project.outside.join("elsewhere").display().to_string()));
    assert_eq!(binary.compared("", "--staged"), "b.toy:1");
}

#[test]
fn a_submodule_is_compared_at_the_commits_that_each_side_names() {
    let binary = sample(
        "git init -q ../lib; mv a.toy ../lib; git -C ../lib add -A; git -C ../lib commit -qm a; \
         git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qam split",
    );
    assert_eq!(binary.compared("", "--since HEAD~"), "");
    binary.project.shell(&format!("cd lib; {BREAK}; git add -A"));
    for (folder, arguments, expected) in
        [("", "--since HEAD", "b.toy:1"), ("", "--staged", ""), ("lib", "--staged", "b.toy:1")]
    {
        assert_eq!(binary.compared(folder, arguments), expected, "{arguments} in {folder}");
    }
    binary.project.shell("git -C lib commit -qm b; git add lib");
    assert_eq!(binary.compared("", "--staged"), "b.toy:1");
    binary.project.shell("git submodule -q deinit -f lib");
    assert_eq!(binary.compared("", "--staged"), "incomplete, exit 3");
}

#[test]
fn what_a_sparse_checkout_leaves_out_has_not_been_deleted() {
    let binary = sample(
        "mkdir far; echo error far > far/c.toy; git add -A; git commit -qm far; echo x >> far/c.toy; git commit -qam x; \
         git sparse-checkout set near",
    );
    assert_eq!(binary.compared("", "--since HEAD~"), "");
}

#[test]
fn the_command_that_it_gives_mends_a_clone_that_lacks_the_base() {
    for (clone, revision) in [
        ("--depth 1", "origin/main"),
        ("--depth 1", "HEAD~1"),
        ("--depth 1 --no-single-branch", "origin/main"),
        ("--single-branch", "main"),
        ("--filter=blob:none", "origin/main"),
    ] {
        let binary = sample(&format!(
            "git checkout -qb mine; {BREAK}; git commit -qam mine; git config uploadpack.allowFilter true; \
             mv .git ../origin; rm *; git clone -q {clone} \"file://$PWD/../origin\" ."
        ));
        let ran = binary.run(&format!("check --since {revision}"));
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{clone}: {ran:?}");
        binary.shell(ran.stderr.split('`').nth(1).unwrap());
        assert_eq!(binary.compared("", &format!("--since {revision}")), "b.toy:1", "{ran:?}");
    }
}

#[test]
fn what_git_cannot_give_is_a_usage_error_with_its_cause() {
    let conflict = "git checkout -qb other; echo x > b.toy; git commit -qam x; git checkout -q main; \
                    echo y > b.toy; git commit -qam y; ! git merge -q other >/dev/null";
    for (script, arguments, words) in [
        ("true", "--since nope", "git knows no revision nope"),
        ("true", "--since main..HEAD", "name only its start, as in main"),
        ("true", "--since=", "the revision is empty"),
        ("true", "--since=--all", "git knows no revision --all"),
        ("true", "--since HEAD:a.toy", "git knows no revision"),
        (
            "git checkout -q --orphan other; git commit -qm other",
            "--since main",
            "no commit in common",
        ),
        ("rm -rf .git", "--staged", "not a git repository"),
        (conflict, "--staged", "run `git add b.toy`"),
        ("true", "--staged --since HEAD", "cannot be used with"),
    ] {
        let ran = sample(script).run(&format!("check {arguments}"));
        assert_eq!(ran.code, 2, "{ran:?}");
        holds(&ran.stderr, words);
    }
}

#[test]
fn documentation_alone_starts_no_checker() {
    let binary = sample(&format!("echo More >> README.md; git add -A; {BREAK}"));
    binary.configure(&fake(&json!({"channel": "pull", "log": binary.project.log()})));
    let ran = binary.run("check --staged");
    assert_eq!(
        (ran.code, ran.stdout.as_str()),
        (0, "No new errors found (there was nothing to check).\n")
    );
    assert_eq!(binary.project.received("initialize"), 0);
    assert_eq!(binary.compared("", "--since HEAD"), "b.toy:1");
    assert_eq!(binary.project.received("initialize"), 1);
}

#[test]
fn more_changed_files_than_fit_in_memory_are_compared() {
    let binary = sample(&format!(
        "for n in $(seq 1001); do echo x > $n.toy; done; git add -A; git commit -qm many; \
         for n in $(seq 1001); do echo y > $n.toy; done; {BREAK}"
    ));
    let whole = binary.project.whole_project_fake(&json!({}));
    binary.configure(&whole);
    assert_eq!(binary.compared("", "--since HEAD"), "b.toy:1");
}

#[test]
fn what_both_sides_must_share_is_mentioned_if_it_differs() {
    let binary = sample("echo a==1 > requirements.txt; git add -A; git commit -qm packages");
    binary.project.shell("echo a==2 > requirements.txt; echo [lsp] > .aftercheck.toml");
    let ran = binary.run("check --since HEAD");
    holds(&ran.stdout, "note: by requirements.txt, the two sides need different packages");
    holds(&ran.stdout, "note: .aftercheck.toml has changed");
    assert_eq!(ran.code, 0);
}

#[test]
fn a_suppression_fixes_nothing() {
    let binary =
        sample("echo use gone > c.toy; git add -A; git commit -qm c; echo def gone >> a.toy");
    assert_eq!(binary.compared("", "--since HEAD"), "fixed 1");
    binary.project.shell("sed -i '1i // @ts-nocheck' c.toy");
    assert_eq!(binary.compared("", "--since HEAD"), "");
}

#[test]
fn the_side_that_was_checked_for_the_last_commit_is_not_asked_about_again() {
    let binary = sample("echo 'use gone' >> b.toy; echo def first >> a.toy; git add -A");
    binary.configure(&fake(&json!({"channel": "pull", "log": binary.project.log()})));
    assert_eq!(binary.compared("", "--staged"), "b.toy:2");
    binary.project.shell("git commit -qm first");
    for number in 0..10 {
        binary.write("a.toy", &format!("def area\nerror old\ndef gone\n{number}\n"));
    }
    binary.project.shell("git add -A");
    binary.fire("Stop", &json!({}));
    let changes = binary.project.received("textDocument/didChange");
    assert_eq!(binary.compared("", "--staged"), "fixed 1");
    assert_eq!(binary.project.received("textDocument/didChange"), changes);
}

#[test]
fn what_an_agent_took_from_another_commit_is_new_to_the_base() {
    let binary = sample(
        "git checkout -qb other; echo error theirs >> b.toy; git commit -qam theirs; git checkout -q main",
    );
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "git"}});
    binary.fire("PreToolUse", &call);
    binary.project.shell("git checkout -q other -- b.toy");
    binary.fire("PostToolUse", &call);
    assert_eq!(binary.compared("", "--since HEAD"), "b.toy:2");
}

#[test]
fn fingerprints_differ_and_survive_a_shift_of_lines() {
    let binary = sample("printf 'error twin\\nerror twin\\n' >> b.toy");
    let report = |format: &str| -> Value {
        serde_json::from_str(&binary.run(&format!("check --since HEAD --format {format}")).stdout)
            .unwrap()
    };
    let before = report("gitlab");
    let issue = json!({"description": "twin", "check_name": "toy", "fingerprint": before[0]["fingerprint"], "severity": "major",
        "location": {"path": "b.toy", "lines": {"begin": 2, "end": 2}}});
    assert_eq!(before[0], issue);
    assert_ne!(before[0]["fingerprint"], before[1]["fingerprint"]);
    binary.project.shell("sed -i 's/^/  /; 1i error above' b.toy");
    let (after, sarif) = (report("gitlab"), report("sarif"));
    for index in 0..2 {
        assert_eq!(after[index + 1]["fingerprint"], before[index]["fingerprint"]);
        let in_sarif =
            &sarif["runs"][0]["results"][index + 1]["partialFingerprints"]["aftercheck/v1"];
        assert_eq!(*in_sarif, before[index]["fingerprint"]);
    }
}

#[test]
fn a_jobs_summary_keeps_a_checkers_words_as_text() {
    let mut binary = sample("echo 'error `a` | <b>@c' >> b.toy");
    binary.env.push(("GITHUB_STEP_SUMMARY", "../summary.md".to_owned()));
    holds(&binary.run("check --since HEAD --format github").stdout, "::error file=b.toy,line=2");
    holds(&binary.project.read("../summary.md"), "| ` b.toy:2 ` | `` `a` \\| <b>@c `` | ` toy ` |");
}

#[tokio::test]
async fn the_library_and_the_tool_take_a_revision() {
    let project = Project::new(&FILES).committed();
    project.shell("echo def size > a.toy; echo error new > c.toy; git add c.toy");
    let workspace = project.open(&pulling()).await;
    let since = workspace.since("main", AMPLE).await.unwrap();
    assert_eq!((since.introduced.len(), since.fixed.len()), (2, 1), "{since:?}");
    assert_eq!(workspace.staged(AMPLE).await.unwrap().introduced, since.introduced[1..]);
    holds(&workspace.since("nope", AMPLE).await.unwrap_err().to_string(), "no revision nope");

    let tools = workspace.tools();
    let all = ask(&tools, "diagnostics", json!({"since": "main"})).await;
    for words in ["Fixed since then: 1 error.", "file=\"b.toy\"", "file=\"c.toy\""] {
        holds(&all, words);
    }
    let one =
        ask(&tools, "diagnostics", json!({"since": "main", "uri": "b.toy", "code": "use size"}))
            .await;
    holds(&one, "No new errors or warnings since that revision.");
    holds(
        &ask(&tools, "diagnostics", json!({"since": "nope"})).await,
        "refused: git knows no revision",
    );
}

#[test]
fn allowing_an_incomplete_answer_passes_no_error_and_no_missing_checker() {
    let binary =
        sample("ln -s a.toy link.toy; git add -A; git commit -qm link; git rm -q link.toy");
    let code = |flag: &str| binary.run(&format!("check --staged {flag}")).code;
    assert_eq!([code(""), code("--allow-incomplete")], [3, 0]);
    holds(&binary.run("check --staged --allow-incomplete").stdout, "incomplete: ");
    binary.project.shell(&format!("{BREAK}; git add -A"));
    assert_eq!(code("--allow-incomplete"), 1);
    binary.project.write(
        "../config.toml",
        "lsp.servers.toy = { command = ['absent'], extensions = ['toy'] }",
    );
    assert_eq!(code("--allow-incomplete"), 3);
}
