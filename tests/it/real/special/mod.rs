//! What differs by language: other files, project files, packages, and each server's own traps.

mod basedpyright;
mod bash_language_server;
mod biome;
mod clangd;
mod clippy;
mod eslint;
mod go_vet;
mod golangci_lint;
mod gopls;
mod lua_language_server;
mod mypy;
mod others;
mod oxlint;
mod pyrefly;
mod pyright;
mod ruff;
mod rust_analyzer;
mod ty;
mod typescript_language_server;
mod typescript_native;
mod vscode_json_language_server;
mod yaml_language_server;

use aftercheck::Report;

use super::samples::{self, Sample};
use super::{broke, mended, start, with_servers};
use crate::support::{AMPLE, Project, eventually, told, write_executable};

/// Each replacement in `file` breaks only the given line of the sample's user, which nobody opens.
async fn breaks_the_user(sample: &Sample, file: &str, edits: &[(&str, &str, &[u32])]) {
    let project = with_servers(&sample.files()).committed();
    let agent = project.agent("").await;
    for (from, to, lines) in edits {
        let places: Vec<_> = lines.iter().map(|&line| (sample.user.0, line)).collect();
        broke(&agent.replace(file, from, to).await, &places);
        mended(&agent.replace(file, to, from).await);
    }
    let report = agent.run(&format!("rm {file}")).await;
    assert!(
        !report.findings.is_empty()
            && report.findings.iter().all(|finding| finding.diagnostic.line < 4),
        "{report}"
    );
    mended(&agent.run(&format!("git show HEAD:{file} | grep -v old > {file}")).await);
}

/// From a cold start, a replacement breaks one line and its reverse mends it, time after time.
async fn alternates(project: &Project, file: &str, (from, to): (&str, &str), line: u32) {
    let agent = project.agent("").await;
    for _ in 0..10 {
        broke(&agent.replace(file, from, to).await, &[(file, line)]);
        mended(&agent.replace(file, to, from).await);
    }
    told(&agent.session.end_turn().await, "");
}

fn sources(report: &Report) -> Vec<&str> {
    let sources = report.findings.iter().filter_map(|found| found.diagnostic.source.as_deref());
    sources.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// An error that only follows from a missing import looks old, unless the server finds the deleted
/// file in memory.
async fn a_deletion_is_blamed_for_what_follows_from_it(package: &str) {
    let project = with_servers(&[
        ("package.json", package),
        ("tsconfig.json", r#"{"compilerOptions": {"strict": true, "types": []}}"#),
        ("list.ts", "export const list = [1];\n"),
        ("near.ts", "import { list } from './list';\nexport const copy = list;\n"),
        ("far.ts", "import { copy } from './near';\ncopy.map((it) => it);\nconst old: 1 = 2;\n"),
    ]);
    let agent = project.agent("").await;
    broke(&agent.replace("list.ts", "1", "2").await, &[]);
    broke(&agent.run("rm list.ts").await, &[("far.ts", 2), ("near.ts", 1)]);
    told(&agent.session.end_turn().await, "EarlierEdit far.ts:2, EarlierEdit near.ts:1");
    mended(&agent.write("list.ts", "export const list = [3];\n").await);
}

/// No import leads to the file, so the server does not find it in memory.
async fn deleting_globals_is_blamed_for_their_uses(package: &str) {
    let globals = "declare const build: { pid: number };\n\
        interface Window {\n  store?: string\n}\n\
        declare module '*.svg' { const url: string; export default url }\n";
    let project = with_servers(&[
        ("package.json", package),
        ("tsconfig.json", r#"{"compilerOptions": {"strict": true, "types": []}}"#),
        ("globals.d.ts", globals),
        ("a.ts", "export const a = build.pid;\n"),
        ("b.ts", "export const b = window.store;\n"),
        ("c.ts", "export { default } from './logo.svg';\n"),
        ("old.ts", "export const url: 1 = 2;\nexport const d = pid;\n"),
    ]);
    let agent = project.agent("").await;
    agent.run("rm globals.d.ts").await;
    let broken = "EarlierEdit a.ts:1, EarlierEdit b.ts:1, EarlierEdit c.ts:1";
    told(&agent.session.end_turn().await, broken);
    mended(&agent.write("globals.d.ts", globals).await);
}

/// A workflow whose one step runs `command`.
fn workflow(command: &str) -> (&'static str, String) {
    (".github/workflows/ci.yml", format!("jobs:\n  check:\n    steps:\n    - run: {command}\n"))
}

/// What a linter must do with a replacement in `file` that breaks this line, beside an old finding:
/// tell only that, in a what-if too, send the agent back for it, and write nothing.
async fn lints(project: &Project, file: &str, (from, to): (&str, &str), line: u32) {
    project.shell("git init -q; git add -A");
    let workspace = project.open("").await;
    let draft = [(file, Some(project.read(file).replace(from, to)))];
    let what_if = workspace.what_if(draft, AMPLE).await;
    let errors = what_if.introduced.iter().filter(|found| found.is_error());
    assert_eq!(errors.map(|it| it.line).collect::<Vec<_>>(), [line], "{what_if:?}");
    let agent = project.agent_in(&workspace);
    for _ in 0..3 {
        told(&agent.replace(file, from, to).await, &format!("Edit {file}:{line}"));
        told(&agent.replace(file, to, from).await, "fixed 1");
    }
    agent.replace(file, from, to).await;
    told(&agent.session.end_turn().await, &format!("EarlierEdit {file}:{line}"));
    project.shell("test -z \"$(git ls-files --others -x Cargo.lock)\"");
}
