//! Small language servers of our own, each of which keeps a compiler or linter loaded that has none.
//! They are written to the checker's build folder and run from source, by the project's own toolchain.

use std::path::{Path, PathBuf};

use crate::checkers::discovery::node;
use crate::checkers::discovery::program::Program;
use crate::checkers::spec::{Host, Spec};
use crate::config::write_if_changed;
use crate::disk::real_path;
use crate::lsp::ServerError;

macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!($folder, "/", $name)))),*]
    };
}

/// The first has `main`.
const JAVA: [(&str, &str); 19] = files!("javac":
    "Server.java", "Compilation.java", "Dependency.java", "Gradle.java", "Imports.java", "Json.java", "Lookups.java",
    "Maven.java", "Names.java", "Options.java", "Pom.java", "Problems.java", "Processors.java", "Project.java",
    "Repository.java", "Source.java", "SourcePath.java", "SourceSet.java", "Sources.java"
);
const CSHARP: [(&str, &str); 11] = files!("roslyn":
    "Server.csproj", "Private.props", "Private.targets", "ProjectFiles.cs", "Lookups.cs", "Lsp.cs", "Problems.cs", "Program.cs", "Projects.cs", "Sdk.cs", "Server.cs"
);

/// The program that serves the checker whose own executable is `program`.
pub(super) fn prepare(
    host: Host,
    spec: &Spec,
    program: &Program,
    build: &Path,
) -> Result<Program, ServerError> {
    let write = |name: &str, text: &str| {
        let file = build.join(name);
        write_if_changed(&file, text.as_bytes())
            .map_err(|error| ServerError::CannotStart(format!("{}: {error}", file.display())))?;
        Ok::<_, ServerError>(file)
    };
    let lacks = |what: &str| ServerError::CannotStart(format!("it needs {what}"));
    match host {
        Host::Eslint => {
            write("eslint_types.cjs", include_str!("eslint_types.cjs"))?;
            let script = write("eslint.cjs", include_str!("eslint.cjs"))?;
            let package =
                spec.npm_package.as_ref().and_then(|it| node::package_near(program.file(), it));
            let hosted = package.and_then(|package| program.under_node(vec![script, package]));
            hosted.ok_or_else(|| lacks("Node.js on PATH, and its npm package"))
        }
        Host::Javac => {
            write("describe.gradle", include_str!("javac/describe.gradle"))?;
            let source = write("Server.java", &as_one_file(&JAVA.map(|(_, text)| text)))?;
            let options = [
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED",
            ];
            let arguments =
                options.map(PathBuf::from).into_iter().chain([source, build.to_owned()]);
            let java = java_beside(program).ok_or_else(|| lacks("the `java` of its JDK"))?;
            Ok(program.running(java, arguments.collect()))
        }
        Host::Roslyn => {
            CSHARP.iter().try_for_each(|(name, text)| write(name, text).map(drop))?;
            let project = build.join("Server.csproj");
            let options =
                ["run", "--configuration=Release", "--disable-build-servers", "--project"];
            let arguments = options.map(PathBuf::from).into_iter().chain([
                project,
                "--".into(),
                build.to_owned(),
            ]);
            Ok(program.running(program.executable.clone(), arguments.collect()))
        }
    }
}

fn java_beside(javac: &Program) -> Option<PathBuf> {
    which::which_in("java", real_path(&javac.executable).parent(), "/").ok()
}

/// Before version 22, `java` runs a program from source only if that is one file, whose imports come first.
fn as_one_file(sources: &[&str]) -> String {
    let lines = sources.iter().flat_map(|source| source.lines());
    let (imports, rest): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("import "));
    [imports, rest].concat().join("\n")
}
