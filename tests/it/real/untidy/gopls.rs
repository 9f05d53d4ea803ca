use super::*;

pub fn module(version: &str, files: &[(&str, &str)]) -> Project {
    let project = with_servers(files);
    project.write("go.mod", format!("module m\n\ngo {version}\n"));
    project
}

pub fn go(script: &str) -> String {
    format!("export PATH={}/servers/gopls/bin:$PATH; {script}", home())
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn files_for_another_system_or_behind_a_tag() {
    let project = module(
        "1.21",
        &[
            ("a.go", "package m\n\nfunc area() int { return 1 }\n\nfunc size() int { return 2 }\n"),
            ("x_windows.go", "package m\n\nvar W = area()\n"),
            ("x_linux.go", "package m\n\nfunc native() int { return 3 }\n"),
            ("slow.go", "//go:build slow\n\npackage m\n\nvar S = size() + 4\n"),
        ],
    );
    let trial =
        Trial::of(&project, &go("GOOS=windows go build ./... && go build -tags slow ./...")).await;
    let report = trial.breaks("a.go", ("area", "volume"), "x_windows.go:3").await;
    holds(&report.to_string(), "[with GOOS=windows]");
    trial.breaks("a.go", ("size", "length"), "slow.go:5").await;
    trial.breaks("a.go", ("return 2", "return native()"), "a.go:5").await;
    trial.breaks("slow.go", ("+ 4", "+ nope"), "slow.go:5").await;
    told(&trial.accepts("slow.go", "//go:build slow\n\npackage m\n").await, "");
    let report = trial.accepts("c_plan9.go", "package m\n\nimport \"C\"\n").await;
    holds(&report.to_string(), "needs `plan9 && cgo`");
}

/// golang/go#32458
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn two_files_that_declare_one_function_under_opposite_tags() {
    let project = module(
        "1.21",
        &[("wire_gen.go", "//go:build !wireinject\n\npackage m\n\nfunc Init() int { return 1 }\n")],
    );
    let trial = Trial::of(&project, &go("go build -tags wireinject ./... && go build ./...")).await;
    told(
        &trial
            .accepts(
                "di.go",
                "//go:build wireinject\n\npackage m\n\nfunc Init() int { return 0 }\n",
            )
            .await,
        "",
    );
    trial.breaks("di.go", ("return 0", "return nope"), "di.go:5").await;
}

/// golang/go#68752
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn programs_that_are_run_one_by_one() {
    const PROGRAM: &str = "package main\n\nfunc main() {}\n";
    let project =
        module("1.21", &[("run/a.go", PROGRAM), ("run/b.go", PROGRAM), ("lib.go", "package m\n")]);
    let trial = Trial::of(&project, &go("for it in run/*.go gen/*.go; do test ! -f $it || go build -o /dev/null $it || exit 1; done")).await;
    trial.accepts("run/c.go", PROGRAM).await;
    trial.accepts("gen/make.go", &format!("//go:build ignore\n\n{PROGRAM}")).await;
    trial.breaks("gen/make.go", ("{}", "{ nope() }"), "gen/make.go:5").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_embedded_file() {
    let source = "package m\n\nimport _ \"embed\"\n\n//go:embed static/*.txt\nvar Text string\n";
    let project = module("1.21", &[("a.go", source), ("static/a.txt", "a")]);
    let trial = Trial::of(&project, &go("go build ./...")).await;
    for _ in 0..2 {
        trial.breaks_by("mv static/a.txt ..", "mv ../a.txt static", "a.go:5").await;
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_language_that_is_newer_than_the_server() {
    let project = module("1.26", &[("a.go", "package m\n")]);
    let trial = Trial::of(&project, &go("go build ./...")).await;
    let report = trial.accepts("a.go", "package m\n\nvar A = new(42)\n\nvar B = 1\n").await;
    assert_eq!(report.verdict, Verdict::Proven, "{report}");
    holds(&report.to_string(), "gopls was built with Go 1.25 and the module needs 1.26");
    trial.breaks("a.go", ("B = 1", "B = nope"), "a.go:5").await;
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn a_module_that_is_newer_than_the_go_on_path() {
    let mut binary = crate::support::binary::Binary::new(module("1.25", &[]), "");
    binary.env.push(("PATH", format!("{}/tools/oldest-compiled/bin:/usr/bin:/bin", home())));
    holds(&binary.write("a.go", "package m\n\nvar A = nope\n"), "ERROR [3:9] undefined: nope");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_private_module_is_not_downloaded() {
    let project = module("1.21\n\nrequire private.invalid/x v1.0.0", &[("a.go", "package m\n")]);
    project.write("go.sum", "private.invalid/x v1.0.0 h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\nprivate.invalid/x v1.0.0/go.mod h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n");
    // Any download would go to a proxy that notes it.
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let config = format!(
        "servers.gopls.env = {{ GOPRIVATE = 'private.invalid', HTTPS_PROXY = 'http://{}' }}",
        proxy.local_addr().unwrap()
    );
    let report = project
        .agent(&config)
        .await
        .write("a.go", "package m\n\nimport _ \"private.invalid/x\"\n")
        .await;
    holds(&report.to_string(), "run `go mod download`");
    assert!(proxy.accept().is_err());
}
