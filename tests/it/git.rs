//! The agent's own errors stay its own, whatever git does with their files.

use crate::support::{Project, pulling, told};

fn sample() -> Project {
    Project::new(&[("a.toy", "def area\n"), ("b.toy", "use area\n")]).committed()
}

#[tokio::test]
async fn an_error_comes_back_out_of_a_stash() {
    for (text, place) in [("def area\nerror x\n", "a.toy:2"), ("def size\n", "b.toy:1")] {
        let project = sample();
        let agent = project.agent(&pulling()).await;
        told(&agent.write("a.toy", text).await, &format!("Edit {place}"));
        told(&agent.run("git stash -q").await, "");
        told(&agent.session.end_turn().await, "");
        told(&agent.run("git stash pop -q").await, &format!("EarlierEdit {place}"));
        told(&agent.session.end_turn().await, &format!("EarlierEdit {place}"));
    }
}

#[tokio::test]
async fn an_error_comes_back_with_its_branch() {
    for file in ["a.toy", "new.toy"] {
        let project = sample();
        let agent = project.agent(&pulling()).await;
        told(&agent.write(file, "def area\nerror x\n").await, &format!("Edit {file}:2"));
        agent.run("git checkout -qb mine; git add -A; git commit -qm mine").await;
        assert_eq!(agent.run("git checkout -q main").await.findings, []);
        told(&agent.session.end_turn().await, "");
        told(&agent.run("git checkout -q mine").await, &format!("EarlierEdit {file}:2, Info"));
        told(&agent.session.end_turn().await, &format!("EarlierEdit {file}:2"));
    }
}

#[tokio::test]
async fn a_faulty_resolution_outlasts_its_rebase() {
    const GO_ON: &str = "git add -A; GIT_EDITOR=true git rebase --continue >/dev/null 2>&1";
    for in_one_call in [false, true] {
        let project = sample();
        project.shell(
            "git checkout -qb mine; echo mine >> a.toy; git commit -qam mine; \
             git checkout -q main; echo theirs >> a.toy; git commit -qam theirs; git checkout -q mine",
        );
        let agent = project.agent(&pulling()).await;
        agent.run("! git rebase main >/dev/null 2>&1").await;
        let resolve = "printf 'def area\\nerror x\\n' > a.toy";
        if in_one_call {
            told(&agent.run(&format!("{resolve}; {GO_ON}")).await, "Command a.toy:2");
        } else {
            told(&agent.run(resolve).await, "Command a.toy:2");
            agent.run(GO_ON).await;
        }
        told(&agent.session.end_turn().await, "EarlierEdit a.toy:2");
    }
}

#[tokio::test]
async fn an_error_outlasts_a_rebase_that_changes_its_file() {
    let project = sample();
    project.shell("git checkout -qb other; sed -i '1i error theirs' a.toy; git commit -qam theirs; git checkout -q main");
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "def area\nerror x\n").await, "Edit a.toy:2");
    assert_eq!(agent.run("git commit -qam mine; git rebase -q other").await.findings, []);
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:3");
    told(&agent.replace("a.toy", "error x", "").await, "fixed 1");
}

#[tokio::test]
async fn a_late_result_for_a_stash_follows_despite_another_edit() {
    let project = sample();
    let (wait, release) = project.gate();
    project.write("a.toy", format!("def area\nerror theirs\n{wait}\n"));
    project.shell("git stash -q");
    let agent = project.agent(&format!("poll_after_edit_ms = 200\n{}", pulling())).await;
    told(&agent.run("git stash pop -q").await, "Incomplete");
    agent.write("c.toy", "plain").await;
    release();
    let follows = async || Some(agent.next_report().await).filter(|it| !it.findings.is_empty());
    told(&crate::support::eventually(follows).await, "Unknown a.toy:2");
}

#[tokio::test]
async fn a_turn_does_not_end_as_checked_while_a_stash_is_not() {
    let project = sample();
    project.write("a.toy", "def area\nwait /never\n");
    project.shell("git stash -q");
    let agent = project
        .agent(&format!("poll_after_edit_ms = 200\nstop_wait_ms = 500\n{}", pulling()))
        .await;
    told(&agent.run("git stash pop -q").await, "Incomplete");
    agent.write("c.toy", "plain").await;
    told(&agent.session.end_turn().await, "Incomplete");
}

/// `theirs` has an old error in each of two files, and changes a line that `main` changes too.
fn with_another_branch(init: &str) -> Project {
    let project =
        Project::new(&[("a.toy", "def area\n"), ("both.txt", "a\n"), ("sub/b.toy", "use area\n")]);
    project.shell(&format!(
        "git init -q -b main {init}; git add -A; git commit -qm start; git checkout -qb theirs; \
         echo error a >> a.toy; echo error b >> sub/b.toy; echo b > both.txt; git commit -qam theirs; \
         git checkout -q main; echo c > both.txt; git commit -qam ours"
    ));
    project
}

#[tokio::test]
async fn what_git_brings_from_a_commit_is_old() {
    for command in [
        "git checkout -q theirs",
        "! git merge theirs",
        "! git merge --squash theirs",
        "git merge --no-commit -X theirs theirs",
        "! git cherry-pick theirs",
        "! git rebase theirs",
        "git checkout theirs -- a.toy",
        "git restore --source=theirs sub",
        "git show theirs:a.toy > a.toy",
        "git merge theirs || { echo d > both.txt; git commit -am merged; }",
    ] {
        let project = with_another_branch("");
        let agent = project.agent(&pulling()).await;
        let report = agent.run(&format!("({command}) >/dev/null 2>&1")).await;
        project.shell("grep -rq error --include=*.toy .");
        assert_eq!(report.findings, [], "{command}");
        assert_eq!(agent.session.end_turn().await.findings, [], "{command}");
    }
}

#[tokio::test]
async fn a_checkout_in_a_reftable_repository_is_seen() {
    let project = with_another_branch("--ref-format=reftable");
    told(&project.agent(&pulling()).await.run("git checkout -q theirs").await, "Info, Unchecked");
}

#[tokio::test]
async fn a_sparse_checkout_breaks_nothing() {
    let project = with_another_branch("");
    project.shell("git checkout -q theirs; git sparse-checkout set none");
    let agent = project.agent(&pulling()).await;
    for command in ["add sub", "set --no-cone /sub", "disable"] {
        told(&agent.run(&format!("git sparse-checkout {command}")).await, "Info, Unchecked");
    }
}

#[tokio::test]
async fn what_no_commit_has_is_the_agents() {
    for (command, expected) in [
        ("! git merge theirs >/dev/null; echo error mine >> a.toy", "Command a.toy:3, Info"),
        ("echo error mine >> a.toy; git stash -q; git stash pop -q; git add -A", "Command a.toy:2"),
        ("echo error mine >> a.toy; git commit -qam mine", "Command a.toy:2"),
        ("echo error mine >> a.toy; git stash -q; git stash pop -q", "Command a.toy:2"),
        (
            "git show theirs:a.toy | sed s/area/size/ > a.toy",
            "Command a.toy:2, Command sub/b.toy:1",
        ),
    ] {
        let project = with_another_branch("");
        told(&project.agent(&pulling()).await.run(command).await, expected);
    }
    // Half of a rename is taken back.
    let project = with_another_branch("");
    let agent = project.agent(&pulling()).await;
    told(&agent.run("sed -i s/area/size/ a.toy sub/b.toy").await, "");
    told(&agent.run("git checkout -q -- sub").await, "Command sub/b.toy:1");
}

#[tokio::test]
async fn an_old_error_that_git_restores_stays_old_and_one_that_is_written_again_does_not() {
    let project = Project::new(&[("a.toy", "error old\n")]).committed();
    let agent = project.agent(&pulling()).await;
    for (command, expected) in [
        ("git restore a.toy", ""),
        ("echo error old > a.toy; touch -d 2001-01-01 a.toy", "Command a.toy:1"),
    ] {
        agent.write("a.toy", "plain\n").await;
        told(&agent.run(command).await, expected);
    }
}

#[tokio::test]
async fn asking_git_leaves_its_index_alone() {
    let project = with_another_branch("");
    let agent = project.agent(&pulling()).await;
    agent.run("git checkout -q theirs; touch -d 2001-01-01 a.toy; cp .git/index ../index").await;
    project.shell("cmp .git/index ../index");
}

#[tokio::test]
async fn no_commit_has_the_error_of_a_new_file() {
    let project = sample();
    let agent = project.agent(&pulling()).await;
    told(&agent.run("echo def size >> a.toy; echo use size > new.toy").await, "");
    told(&agent.run("git checkout -q -- a.toy").await, "Command new.toy:1");
}
