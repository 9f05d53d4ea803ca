//! Shapes of real projects that mislead a language server. The judge of each is the project's own build.

mod cargo;
mod clangd;
mod deno;
mod git;
mod gopls;
mod others;
mod ty;
mod typescript_language_server;
mod typescript_native;

use aftercheck::{Report, Verdict};

use super::{home, with_servers};
use crate::support::{AMPLE, Agent, Project, gist, holds, told};

/// A project, an agent in it, and the shell command by which the project is judged.
struct Trial<'a> {
    project: &'a Project,
    agent: Agent<'a>,
    build: String,
}

impl<'a> Trial<'a> {
    /// The build passes at first.
    async fn of(project: &'a Project, build: &str) -> Self {
        let trial = Self {
            project,
            agent: project.agent("").await,
            build: format!("({build}) >../build.log 2>&1"),
        };
        trial.builds(true);
        trial
    }

    #[track_caller]
    fn builds(&self, passes: bool) {
        let not = if passes { "" } else { "! " };
        self.project.shell(&format!("{not}{} || {{ cat ../build.log; false; }}", self.build));
    }

    /// A replacement fails the build, and is told at once and sent back with this place. Its reverse mends both.
    async fn breaks(&self, file: &str, (from, to): (&str, &str), place: &str) -> Report {
        let before = self.project.read(file);
        let report = self.agent.replace(file, from, to).await;
        self.is_broken(&report, &format!("Edit {place}")).await;
        self.is_mended(&self.agent.write(file, &before).await).await;
        report
    }

    /// The same for a command and its reverse.
    async fn breaks_by(&self, command: &str, reverse: &str, place: &str) {
        self.is_broken(&self.agent.run(command).await, &format!("Command {place}")).await;
        self.is_mended(&self.agent.run(reverse).await).await;
    }

    async fn is_broken(&self, report: &Report, finding: &str) {
        self.builds(false);
        assert_eq!(findings(report), [finding], "\n{report}");
        let place = finding.split(' ').next_back().unwrap();
        assert_eq!(
            findings(&self.agent.session.end_turn().await),
            [format!("EarlierEdit {place}")]
        );
    }

    async fn is_mended(&self, report: &Report) {
        assert!(report.fixed_errors > 0, "nothing was counted as fixed:\n{report}");
        self.is_accepted(report).await;
    }

    /// The build passes with a text, and nothing is blamed on it.
    async fn accepts(&self, file: &str, text: &str) -> Report {
        let report = self.agent.write(file, text).await;
        self.is_accepted(&report).await;
        report
    }

    async fn is_accepted(&self, report: &Report) {
        self.builds(true);
        assert_eq!(report.findings, [], "\n{report}");
        assert_eq!(self.agent.session.end_turn().await.findings, []);
    }

    /// An edit of lines that cannot be built here says so once, and is never proven.
    async fn cannot_check(&self, file: &str, (from, to): (&str, &str), words: &str) {
        let first = self.agent.replace(file, from, to).await;
        told(&first, "Incomplete");
        holds(&first.to_string(), words);
        let second = self.agent.replace(file, to, &format!("{to} ")).await;
        assert_eq!((second.to_string().as_str(), second.verdict), ("", Verdict::Incomplete));
        told(&self.agent.session.end_turn().await, "Incomplete");
    }
}

/// Each place once, with its cause.
fn findings(report: &Report) -> Vec<String> {
    let mut all: Vec<_> =
        gist(report).split(", ").filter(|it| it.contains(':')).map(str::to_owned).collect();
    all.dedup();
    all
}

fn workflow(command: &str) -> String {
    format!("jobs:\n  check:\n    steps:\n    - run: {command}\n")
}
