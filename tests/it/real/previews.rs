//! A quick checker answers while the adopted one is late, and one that never answers is replaced.

use super::{home, samples, with_servers};
use crate::support::{Agent, Project, told, write_executable};

/// Puts a script in a server's place, ahead of the installed one, and returns the key that finds it.
fn ahead_on_path(project: &Project, server: &str, executable: &str, script: &str) -> String {
    let folder = project.outside.join("bin");
    write_executable(&folder.join(executable), script);
    let path = format!("{}:{}/tools/node/bin:/usr/bin:/bin", folder.display(), home());
    format!("servers.{server}.env.PATH = '{path}'\n")
}

/// Makes the project large, and holds its server back until there is a file `gate` beside it.
async fn while_late<'a>(project: &'a Project, server: &str, extension: &str) -> Agent<'a> {
    (0..400).for_each(|n| project.write(&format!("other/m{n}.{extension}"), ""));
    let (executable, script) = match extension {
        "py" => ("pyright-langserver", "langserver.index.js"),
        _ => (server, "lib/cli.mjs"),
    };
    let late = format!(
        "until test -e '{}/gate'; do sleep 0.05; done; exec node '{}/servers/{server}/node_modules/{server}/{script}' --stdio",
        project.outside.display(),
        home()
    );
    let path = ahead_on_path(project, server, executable, &late);
    project.agent(&format!("poll_after_edit_ms = 10000\nhang_limit_ms = 3600000\n{path}")).await
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn in_a_large_project_what_is_certain_is_told_at_once_and_not_again() {
    for (sample, server, extension) in [
        (samples::pyright(), "pyright", "py"),
        (samples::typescript_language_server(), "typescript-language-server", "ts"),
    ] {
        let project = with_servers(&sample.files());
        let agent = while_late(&project, server, extension).await;
        let (library, user) = (sample.library.0, sample.user.0);
        let report = agent.replace(library, "area", "size").await;
        told(&report, &format!("Edit {user}:1, Incomplete"));
        let line = sample.line_of(sample.typo.0);
        let report = agent.replace(library, sample.typo.0, sample.typo.1).await;
        told(&report, &format!("Edit {library}:{line}, Incomplete"));
        assert_eq!(report.notes, []);
        std::fs::write(project.outside.join("gate"), "").unwrap();
        told(
            &agent.session.end_turn().await,
            &format!("EarlierEdit {user}:1, EarlierEdit {library}:{line}"),
        );
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn typescript_7_tells_only_what_holds_under_the_settings_of_an_older_one() {
    let project = with_servers(&[
        ("package.json", "{}"),
        ("tsconfig.json", r#"{"compilerOptions": {"baseUrl": "src", "moduleResolution": "node"}}"#),
        ("node_modules/@types/runner/index.d.ts", "declare function scenario(): void;\n"),
        (".gitignore", "node_modules"),
        ("src/shapes.ts", "export const side = 1;\n"),
        ("src/main.ts", "export const one = 1;\n"),
    ]);
    let agent = while_late(&project, "typescript-language-server", "ts").await;
    let text = "import { side } from 'shapes';\nscenario();\nexport const one = sides;\n";
    told(&agent.write("src/main.ts", text).await, "Edit src/main.ts:3, Incomplete");
    assert_eq!(agent.write("src/shapes.ts", "export const side = 2;\n").await.notes, []);
    std::fs::write(project.outside.join("gate"), "").unwrap();
    told(&agent.session.end_turn().await, "EarlierEdit src/main.ts:3");
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_server_that_starts_and_does_nothing_is_replaced_or_unavailable() {
    use super::{broke, mended};
    use crate::support::holds;

    let sample = samples::pyright();
    let (file, (from, to)) = (sample.library.0, sample.typo);
    for is_installed in [true, false] {
        let project = if is_installed {
            with_servers(&sample.files())
        } else {
            Project::new(&sample.files())
        };
        let path = ahead_on_path(&project, "pyright", "pyright-langserver", "exec sleep 1000");
        let agent = project.agent(&format!("hang_limit_ms = 60000\n{path}")).await;
        let report = agent.replace(file, from, to).await;
        holds(&report.to_string(), "pyright-langserver starts and never answers");
        if is_installed {
            broke(&report, &[(file, sample.line_of(from))]);
            mended(&agent.replace(file, to, from).await);
        } else {
            told(&report, "Unavailable");
        }
    }
}
