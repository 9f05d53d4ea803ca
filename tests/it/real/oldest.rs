//! Projects pin their tools. These are the oldest releases that must work; the other tests have the newest.

use aftercheck::Cause;

use super::samples::{self, Sample};
use super::{broke, home, mended, with_servers};
use crate::support::{Project, told};

/// The key that has a server found among the oldest releases, and only there.
fn oldest(project: &Project, server: &str, packages: &str) -> String {
    project.shell("rm ../state/servers");
    let folders = [&format!("{packages}/node_modules/.bin"), "oldest/python/bin", "node/bin"];
    let path = folders.map(|it| format!("{}/tools/{it}:", home())).concat();
    format!("servers.{server}.env.PATH = '{path}/usr/bin:/bin'\n")
}

async fn checks_types(server: &str, packages: &str, sample: &Sample, settings: &str) {
    let project = with_servers(&sample.files());
    if !settings.is_empty() {
        project.write("pyproject.toml", settings);
    }
    let others =
        if ["mypy", "pyrefly"].contains(&server) { "servers.ty.enabled = false" } else { "" };
    let agent = project.agent(&(oldest(&project, server, packages) + others)).await;
    let (file, (from, to)) = (sample.library.0, sample.typo);
    for _ in 0..3 {
        told(
            &agent.replace(file, from, to).await,
            &format!("Edit {file}:{}", sample.line_of(from)),
        );
        told(&agent.replace(file, to, from).await, "fixed 1");
        told(
            &agent.replace(file, "rea(", "reaRenamed(").await,
            &format!("Edit {}:1", sample.user.0),
        );
        told(&agent.replace(file, "reaRenamed(", "rea(").await, "fixed 1");
    }
    told(&agent.session.end_turn().await, "");
}

async fn lints(
    (server, packages): (&str, &str),
    settings: (&str, &str),
    file: &str,
    finding: &str,
) {
    let project = with_servers(&[settings, (file, "\n")]);
    let alone = "servers.ty.enabled = false\nservers.typescript-language-server.enabled = false";
    let agent = project.agent(&(oldest(&project, server, packages) + alone)).await;
    for _ in 0..3 {
        broke(&agent.write(file, finding).await, &[(file, 1)]);
        mended(&agent.write(file, "\n").await);
    }
}

/// A server that looks at one file tells of a replacement in it, and of nothing when that is reversed.
async fn parses(server: &str, (file, text): (&str, &str), (from, to): (&str, &str)) {
    let project = with_servers(&[(file, text)]);
    let shellcheck = format!(
        "servers.bash-language-server.settings.bashIde.shellcheckPath = '{}/servers/bash-language-server/tools/bin/shellcheck'",
        home()
    );
    let agent = project.agent(&(oldest(&project, server, "oldest-other") + &shellcheck)).await;
    for _ in 0..2 {
        let report = agent.replace(file, from, to).await;
        assert!(report.findings.iter().any(|it| it.cause == Cause::Edit), "{report:?}");
        let report = agent.replace(file, to, from).await;
        assert!(report.findings.is_empty(), "{report}");
    }
}

/// Has `servers` find the oldest compilers, and their tools, before any other.
fn oldest_compilers(servers: &[&str]) -> String {
    let path = format!("{}/tools/oldest-compiled/bin:/usr/bin:/bin", home());
    servers
        .iter()
        .map(|it| format!("servers.{it}.env.PATH = '{path}'\n"))
        .collect::<Vec<_>>()
        .concat()
}

async fn compiles(server: &str, sample: &Sample, others: &str) {
    let project = with_servers(&sample.files());
    let agent = project.agent(&(oldest_compilers(&[server]) + others)).await;
    let (file, (from, to)) = (sample.library.0, sample.typo);
    for _ in 0..3 {
        broke(&agent.replace(file, from, to).await, &[(file, sample.line_of(from))]);
        mended(&agent.replace(file, to, from).await);
    }
    told(&agent.session.end_turn().await, "");
}

/// That release of rust-analyzer reports a mismatch of types only where it has a fix.
fn with_a_wrong_call() -> Sample {
    Sample { typo: ("side * side", "area(side, side)"), ..samples::rust_analyzer() }
}

async fn lints_beside_a_compiler(
    servers: &[&str],
    files: &[(&str, &str)],
    (from, to): (&str, &str),
) {
    let (project, file) = (with_servers(files), files[0].0);
    let alone = "servers.rust-analyzer.enabled = false";
    let agent = project.agent(&(oldest_compilers(servers) + alone)).await;
    for _ in 0..3 {
        broke(&agent.replace(file, from, to).await, &[(file, 2)]);
        mended(&agent.replace(file, to, from).await);
    }
}

async fn lints_go(linter: &str, adoption: (&str, &str)) {
    let text = "package a; import \"fmt\"\nfunc F() { fmt.Printf(\"%d\", 1) }\nfunc G() { fmt.Printf(\"%d\", \"old\") }\n";
    let files = [("a/a.go", text), ("go.mod", "module sample\n\ngo 1.21\n"), adoption];
    lints_beside_a_compiler(&["gopls", linter], &files, (", 1)", ", true)")).await;
}

async fn lints_rust() {
    let files = [
        ("src/lib.rs", "pub fn old() -> u8 { return 0; }\npub fn one() -> u8 { 1 }\n"),
        ("Cargo.toml", "package = { name = 'a', edition = '2021' }\nlints.clippy.all = 'deny'\n"),
    ];
    lints_beside_a_compiler(&["cargo-check", "clippy"], &files, ("{ 1 }", "{ return 1; }")).await;
}

async fn compiles_java() {
    let project = with_servers(&[("A.java", "class A {\n  int a = 1;\n}\n")]);
    project.shell("rm ../state/servers");
    let prefix = format!("{}/tools/oldest-jvm", home());
    let env = format!(
        "PATH = '{prefix}/bin:/usr/bin:/bin', CONDA_PREFIX = '{prefix}', JAVA_HOME = '{prefix}/lib/jvm'"
    );
    let agent =
        project.agent(&format!("servers.jdtls = {{ enabled = true, env = {{ {env} }} }}")).await;
    told(&agent.replace("A.java", "= 1;", "= ;").await, "Edit A.java:2");
    told(&agent.replace("A.java", "= ;", "= 1;").await, "fixed 1");
}

macro_rules! tests {
    ($($name:ident: $test:expr;)*) => {$(
        #[tokio::test]
        #[ignore = "needs the real server: run `cargo xtask test`"]
        async fn $name() {
            $test.await;
        }
    )*};
}

tests! {
    pyright: checks_types("pyright", "oldest", &samples::pyright(), "");
    basedpyright: checks_types("basedpyright", "oldest-based", &samples::pyright(), "[tool.basedpyright]\ntypeCheckingMode = 'standard'");
    basedpyright_under_the_name_of_pyright: checks_types("pyright", "oldest-based", &samples::pyright(), "");
    ty: checks_types("ty", "oldest", &samples::pyright(), "[tool.ty]");
    mypy: checks_types("mypy", "oldest", &samples::pyright(), "[tool.mypy]");
    pyrefly: checks_types("pyrefly", "oldest", &samples::pyright(), "[tool.pyrefly]");
    typescript: checks_types("typescript-language-server", "oldest", &samples::typescript_language_server(), "");
    cargo: compiles("cargo-check", &samples::rust_analyzer(), "servers.rust-analyzer.enabled = false");
    rust_analyzer: compiles("rust-analyzer", &with_a_wrong_call(), "servers.cargo-check.enabled = false");
    go: compiles("gopls", &samples::gopls(), "");
    clangd: compiles("clangd", &samples::clangd(), "");
    clippy: lints_rust();
    go_vet: lints_go("go-vet", ("Makefile", "vet:\n\tgo vet ./...\n"));
    golangci_lint: lints_go("golangci-lint", (".golangci.yml", "linters: {disable-all: true, enable: [govet]}\n"));
    java: compiles_java();
    ruff: lints(("ruff", "oldest"), ("ruff.toml", ""), "a.py", "print(nowhere)\n");
    eslint: lints(("eslint", "oldest"), ("eslint.config.mjs", "export default [{ rules: { 'no-debugger': 2 } }]"), "a.js", "debugger;\n");
    eslint_9_with_an_eslintrc: lints(("eslint", "oldest"), (".eslintrc.json", r#"{"rules": {"no-debugger": 2}}"#), "a.js", "debugger;\n");
    eslint_7: lints(("eslint", "eslint-7"), (".eslintrc.json", r#"{"rules": {"no-debugger": 2}}"#), "a.js", "debugger;\n");
    biome: lints(("biome", "oldest"), ("biome.json", "{}"), "a.js", "debugger;\n");
    bash: parses("bash-language-server", ("a.sh", "#!/bin/bash\necho one\n"), ("echo one", "local x=1"));
    json: parses("vscode-json-language-server", ("a.json", "{\"a\": 1}\n"), ("1", "1,"));
    yaml: parses("yaml-language-server", ("a.yaml", "a: 1\nb: 2\n"), ("b: 2", "a: 2"));
    php: parses("intelephense", ("a.php", "<?php\nfunction f(int $a) {}\nf(1);\n"), ("f(1)", "g(1)"));
    svelte: parses("svelteserver", ("A.svelte", "<script lang='ts'>let a: number = 1;</script>{a}\n"), ("= 1", "= 'x'"));
    vue: parses("vue-language-server", ("A.vue", "<template><p>a</p></template>\n"), ("a</p>", "<b>a</p>"));
    oxlint: lints(("oxlint", "oldest"), (".oxlintrc.json", r#"{"rules": {"no-debugger": "error"}}"#), "a.js", "debugger;\n");
}
