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
