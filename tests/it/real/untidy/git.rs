//! What git brings or hides, in a Go module.

mod gopls {
    use crate::real::untidy::gopls::{go, module};
    use crate::real::untidy::*;

    const AREA: &str = "package m\n\nfunc Area() int { return 1 }\n";

    /// On the branch `theirs`, the package `sub` does not build. Both branches change `both.txt`.
    fn with_a_broken_branch(init: &str) -> Project {
        let project = module(
            "1.21",
            &[("a.go", AREA), ("both.txt", "a\n"), ("sub/b.go", "package sub\n\nvar B = 1\n")],
        );
        project.shell(&format!(
            "git init -q -b main {init}; git add -A; git commit -qm start; git checkout -qb theirs; \
             echo 'var Old = nope' >> sub/b.go; echo b > both.txt; git commit -qam theirs; \
             git checkout -q main; echo c > both.txt; git commit -qam ours"
        ));
        project
    }

    /// The command fails the build with an error that a commit has. Only the agent's next one is blamed.
    async fn brings_an_old_error(project: &Project, command: &str) {
        let trial = Trial::of(project, &go("go build ./...")).await;
        told(&trial.accepts("a.go", &AREA.replace('1', "2")).await, "");
        trial.agent.run("git commit -qam mine").await;
        let report = trial.agent.run(&format!("({command}) >/dev/null")).await;
        trial.builds(false);
        assert_eq!(report.findings, [], "\n{report}");
        assert_eq!(trial.agent.session.end_turn().await.findings, []);
        let report = trial.agent.replace("sub/b.go", "B = 1", "B = mine").await;
        trial.is_broken(&report, "Edit sub/b.go:3").await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_merge_that_stops_on_a_conflict() {
        brings_an_old_error(&with_a_broken_branch(""), "! git merge theirs").await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_checkout_in_a_reftable_repository() {
        let project = with_a_broken_branch("--ref-format=reftable");
        brings_an_old_error(&project, "git checkout -q theirs").await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_folder_that_is_added_to_a_sparse_checkout() {
        let project = with_a_broken_branch("");
        project.shell("git checkout -q theirs; git sparse-checkout set none");
        brings_an_old_error(&project, "git sparse-checkout add sub").await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn conflict_markers_that_the_agent_leaves_are_its_own() {
        let project = module("1.21", &[("a.go", AREA)]).committed();
        project.shell(
            "git checkout -qb theirs; sed -i s/1/2/ a.go; git commit -qam theirs; \
             git checkout -q main; sed -i s/1/3/ a.go; git commit -qam ours",
        );
        let trial = Trial::of(&project, &go("go build ./...")).await;
        trial.agent.run("! git merge theirs >/dev/null").await;
        trial.builds(false);
        let left = findings(&trial.agent.session.end_turn().await);
        assert!(left.contains(&"EarlierEdit a.go:3".to_owned()), "{left:?}");
        trial.is_mended(&trial.agent.write("a.go", AREA).await).await;
    }

    /// The hook chooses the workspace by the edited file.
    #[cfg(feature = "cli")]
    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn an_edit_in_a_submodule_is_checked_against_its_superproject() {
        let user = ("b.go", "package m\n\nimport \"m/lib\"\n\nvar B = lib.Area()\n");
        let (project, library) = (module("1.21", &[user]).committed(), AREA.replace(" m", " lib"));
        project.write("../lib/a.go", &library);
        project.shell(
            "git init -q ../lib; git -C ../lib add -A; git -C ../lib commit -qm a; \
             git -c protocol.file.allow=always submodule -q add ../lib lib",
        );
        let binary = crate::support::binary::Binary::new(project, "");
        let trial = Trial::of(&binary.project, &go("go build ./...")).await;
        holds(&binary.write("lib/a.go", &library.replace("Area", "Size")), "file=\"b.go\"");
        trial.builds(false);
    }
}
