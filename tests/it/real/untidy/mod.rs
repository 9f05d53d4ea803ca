//! Shapes of real projects that mislead a language server. The judge of each is the project's own build.

mod astro_ls;
mod cargo;
mod clangd;
mod deno;
mod git;
mod gopls;
mod intelephense;
mod javac;
mod notebooks;
mod others;
mod roslyn;
mod svelteserver;
mod ty;
mod typescript_language_server;
mod typescript_native;
mod vue;

use std::collections::BTreeSet;
use std::path::Path;

use aftercheck::{Report, Verdict, Workspace};

use super::{home, with_servers};
use crate::support::{AMPLE, Agent, Project, gist, holds, told};

/// A project, an agent in it, and the shell command by which the project is judged.
struct Trial<'a> {
    project: &'a Project,
    workspace: Workspace,
    agent: Agent<'a>,
    build: String,
}

impl<'a> Trial<'a> {
    /// The build passes at first.
    async fn of(project: &'a Project, build: &str) -> Self {
        Self::configured(project, "", build).await
    }

    async fn configured(project: &'a Project, config: &str, build: &str) -> Self {
        let workspace = project.open(config).await;
        let (agent, build) =
            (project.agent_in(&workspace), format!("({build}) >../build.log 2>&1"));
        let trial = Self { project, workspace, agent, build };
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

    /// A replacement would break exactly these places, says a what-if, and it leaves no trace.
    async fn would_break(&self, file: &str, (from, to): (&str, &str), places: &[&str]) {
        let draft = [(file, Some(self.project.read(file).replace(from, to)))];
        let what_if = self.workspace.what_if(draft, AMPLE).await;
        let errors = what_if.introduced.iter().filter(|it| it.is_error());
        let name =
            |path: &Path| path.strip_prefix(&self.project.root).unwrap().display().to_string();
        let found: BTreeSet<_> =
            errors.map(|it| format!("{}:{}", name(&it.path), it.line)).collect();
        assert_eq!(
            (what_if.verdict, Vec::from_iter(found)),
            (Verdict::Proven, places.iter().map(|&it| it.to_owned()).collect()),
            "{what_if:?}"
        );
    }

    /// The same as [`breaks`](Self::breaks) for a command and its reverse.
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

/// A committed project whose `node_modules` are those of one of the tools.
fn with_packages(tool: &str, files: &[(&str, &str)]) -> Project {
    let project = with_servers(files);
    project.write(".gitignore", "node_modules\n.astro\n.nuxt\n.svelte-kit\n");
    // Frameworks write in that folder, so it is a copy.
    project.shell(&format!("cp -al '{0}/tools/{tool}/node_modules' . 2>/dev/null || cp -a '{0}/tools/{tool}/node_modules' .", home()));
    project.committed()
}

/// A command of the project's packages, under a recent Node.js.
fn npx(command: &str) -> String {
    format!(
        "CI=1 ASTRO_TELEMETRY_DISABLED=1 NUXT_TELEMETRY_DISABLED=1 HOME=$PWD/.. PATH=$PWD/node_modules/.bin:{}/tools/node/bin:$PATH {command}",
        home()
    )
}

#[track_caller]
fn left_nothing(project: &Project) {
    project.shell("test -z \"$(git status --porcelain)\" || { git status --short; false; }");
}

const AREA: &str = "export function area(side: number): number {\n  return side * side;\n}\n";
const ANOTHER_PARAMETER: (&str, &str) = ("side: number", "side: number, other: number");
const ANOTHER_PROP: (&str, &str) = ("size: number", "size: number; name: string");
