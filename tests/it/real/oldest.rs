//! Projects pin their tools. These are the oldest releases that must work; the other tests have the newest.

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

async fn lints(server: &str, settings: (&str, &str), file: &str, finding: &str) {
    let project = with_servers(&[settings, (file, "\n")]);
    let alone = "servers.ty.enabled = false\nservers.typescript-language-server.enabled = false";
    let agent = project.agent(&(oldest(&project, server, "oldest") + alone)).await;
    for _ in 0..3 {
        broke(&agent.write(file, finding).await, &[(file, 1)]);
        mended(&agent.write(file, "\n").await);
    }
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
    ruff: lints("ruff", ("ruff.toml", ""), "a.py", "print(nowhere)\n");
    eslint: lints("eslint", ("eslint.config.mjs", "export default [{ rules: { 'no-debugger': 2 } }]"), "a.js", "debugger;\n");
    biome: lints("biome", ("biome.json", "{}"), "a.js", "debugger;\n");
    oxlint: lints("oxlint", (".oxlintrc.json", r#"{"rules": {"no-debugger": "error"}}"#), "a.js", "debugger;\n");
}
