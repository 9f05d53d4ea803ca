use std::fs;

use super::*;
use crate::checkers::catalog::Catalog;
use crate::config::Config;

const SOURCES: [&str; 4] = ["setup.py", "src/app/a.py", "src/app/gen/b.py", "tests/c.py"];

/// The evidence, the arguments, `strict` if warnings fail, and then the last letter of the stem of
/// each of `SOURCES` that is covered.
fn usage(checker: &str, files: &[(&str, &str)]) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path();
    for (name, text) in SOURCES.iter().map(|name| (*name, "")).chain(files.iter().copied()) {
        fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
        fs::write(top.join(name), text).unwrap();
    }
    let catalog = Catalog::new(&Config::default()).unwrap();
    let usage = Usage::of(catalog.named(checker).unwrap(), top, top);
    let evidence = usage.evidence().map(|it| it.file_name().unwrap().to_str().unwrap());
    let mut words = vec![if usage.is_waived { "waived" } else { evidence.unwrap_or("none") }];
    words.extend(usage.arguments.iter().map(String::as_str));
    words.extend(usage.warnings_fail.then_some("strict"));
    let covered = SOURCES.iter().filter(|name| usage.coverage.has(&top.join(name)));
    let letters: String = covered.map(|name| name.chars().nth_back(3).unwrap()).collect();
    format!("{} | {letters}", words.join(" "))
}

fn workflow(steps: &str) -> String {
    format!(
        "\u{feff}on: push\r\nenv: {{RUSTFLAGS: -Dwarnings -Ctarget-cpu=x}}\r\njobs:\n  a:\n    steps: [{steps}]\n"
    )
}

#[test]
fn settings_that_choose_no_rules_are_for_editors_where_ci_does_without_the_linter() {
    let ci = (".github/workflows/ci.yml", &*workflow("{run: pytest}"));
    let idle = ("pyproject.toml", "[tool.ruff]\ntarget-version = 'py39'\n");
    for (files, is_waived) in [
        (&[ci, idle][..], true),
        (&[(".gitlab-ci.yml", "a: {script: [pytest]}"), (".ruff.toml", "line-length = 99")], true),
        (&[idle], false),
        (&[ci, idle, ("Makefile", "lint:\n\truff check\n")], false),
        (&[ci, idle, ("requirements-dev.txt", "ruff\n")], false),
        (&[ci, ("pyproject.toml", "[tool.ruff.lint]\nselect = ['F']\n")], false),
        (&[ci, ("pyproject.toml", "[tool.ruff]\nextend-select = ['I']\n")], false),
        (&[ci, (".ruff.toml", "lint.ignore = ['E741']")], false),
    ] {
        for checker in ["ruff", "ruff-notebooks"] {
            assert_eq!(usage(checker, files).starts_with("waived"), is_waived, "{files:?}");
        }
    }
}

#[test]
fn a_checker_that_is_run_only_in_another_project_is_not_adopted_by_being_declared() {
    for (command, expected) in [
        ("uv run bash -c 'cd tests && mypy .'", "none"),
        ("cd tests && mypy . ../src", "Makefile"),
        ("cd src && mypy .", "Makefile"),
        ("pytest", "requirements-dev.txt"),
    ] {
        let makefile = format!("a:\n\t{command}\n");
        let files = [
            ("Makefile", &*makefile),
            ("requirements-dev.txt", "mypy"),
            ("tests/pyproject.toml", "[tool.mypy]\n"),
        ];
        assert_eq!(usage("mypy", &files).split(' ').next(), Some(expected), "{command}");
    }
}

#[test]
fn a_run_in_an_unknown_folder_may_be_of_any_project() {
    let catalog = Catalog::new(&Config::default()).unwrap();
    for (folder, is_adopted) in [("other", false), ("$(PACKAGE)", true)] {
        let scratch = tempfile::tempdir().unwrap();
        let (top, root) = (scratch.path(), scratch.path().join("app"));
        fs::create_dir(&root).unwrap();
        fs::write(top.join("Makefile"), format!("a:\n\tcd {folder} && mypy\n")).unwrap();
        fs::write(root.join("requirements-dev.txt"), "mypy").unwrap();
        let usage = Usage::of(catalog.named("mypy").unwrap(), &root, top);
        assert_eq!(usage.evidence().is_some(), is_adopted, "{folder}");
    }
}

#[test]
fn each_place_where_a_project_can_adopt_a_checker_is_read() {
    let hook = "exclude: ^setup\nrepos:\n- hooks:\n  - id: mypy\n    exclude: |\n      (?x)^(\n        tests/\n      )\n";
    for (file, text, expected) in [
        ("README.md", "mypy src", "none | pabc"),
        (
            "pyproject.toml",
            "[dependency-groups]\ndev = ['mypy>=1', {include-group = 'a'}]",
            "pyproject.toml | pabc",
        ),
        (
            "pyproject.toml",
            "[tool.poetry.group.dev.dependencies]\nmypy = '*'",
            "pyproject.toml | pabc",
        ),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['mypy']\n[dependency-groups]\nmypy = ['mypy-extensions']",
            "none | pabc",
        ),
        (
            "pyproject.toml",
            "[tool.tox.env.a]\ncommands = [['mypy', 'tests']]",
            "pyproject.toml | c",
        ),
        ("pyproject.toml", "[tool.mypy]\nfiles = ['src']\nexclude = ['/gen/']", "none | a"),
        ("mypy.ini", "[mypy]\npackages = app.gen,\n  tests\n", "none | bc"),
        ("requirements/dev.txt", "# tools\nMypy[faster-cache]==2.0\n", "dev.txt | pabc"),
        (
            "tox.ini",
            "[testenv:t]\ndeps = mypy\ncommands =\n  mypy --strict {posargs:src}\n",
            "tox.ini --strict | ab",
        ),
        ("Makefile", "mypy:\n\tpip install mypy\n\t$(MAKE) mypy\n", "none | pabc"),
        (
            "Makefile",
            "a:\n\tuv run python -m mypy -p app --junit-xml out --python-version=3.9\n",
            "Makefile --python-version 3.9 | ab",
        ),
        ("Makefile", "a:\n\tmypy --strict src\nb:\n\tmypy src\n", "Makefile | ab"),
        ("Makefile", "a:\n\tuv run python -m mypy.stubtest app\n", "none | pabc"),
        (
            ".pre-commit-config.yaml",
            "repos:\n- hooks:\n  - {id: a, files: ^src/, entry: \"bash -c 'cd src && mypy'\"}\n",
            ".pre-commit-config.yaml | ab",
        ),
        ("scripts/test.sh", "set -e\nmypy src\n", "test.sh | ab"),
        ("noxfile.py", "session.run(\n 'mypy', \"tests\",\n)", "noxfile.py | c"),
        (
            ".pre-commit-config.yaml",
            hook,
            ".pre-commit-config.yaml --ignore-missing-imports --scripts-are-modules --no-site-packages | ab",
        ),
        (
            ".gitlab-ci.yml",
            "types:\n  allow_failure: true\n  script:\n  - mypy src\n",
            "waived | pabc",
        ),
        (
            ".github/workflows/ci.yml",
            &workflow("{run: mypy, working-directory: tests}"),
            "ci.yml | c",
        ),
        (
            ".github/workflows/ci.yml",
            &workflow("{run: mypy --strict src}, {run: mypy tests}"),
            "ci.yml --strict | ab",
        ),
        (
            ".github/workflows/ci.yml",
            &workflow("{run: mypy ., continue-on-error: true}"),
            "waived | pabc",
        ),
        (".github/workflows/ci.yml", "jobs: [", "none | pabc"),
    ] {
        assert_eq!(usage("mypy", &[(file, text)]), expected, "{text}");
    }
}

#[test]
fn the_command_says_which_findings_fail_and_only_harmless_arguments_are_kept() {
    let catalog = Catalog::new(&Config::default()).unwrap();
    let of_go_test = catalog.named("go-vet").unwrap().adoption.partial_arguments.join(" ");
    for (checker, step, expected) in [
        (
            "clippy",
            "run: cargo +stable clippy --tests --fix -- -Aclippy::x",
            "ci.yml --tests -- -A clippy::x strict",
        ),
        ("clippy", "run: RUSTFLAGS= cargo clippy --config a=b -F a", "ci.yml -F a --"),
        ("eslint", "run: npx eslint --fix --max-warnings 0", "ci.yml strict"),
        ("oxlint", "run: pnpm exec oxlint@1 -D suspicious", "ci.yml -D suspicious"),
        ("ruff", "uses: astral-sh/ruff-action@v3", "ci.yml strict"),
        ("ruff", "run: ruff check --exit-zero", "waived strict"),
        ("ruff", "run: ruff format --check", "waived strict"),
        ("ruff", "run: ruff check --select I --fix . && ruff check .", "ci.yml strict"),
        ("pyright", "run: pyright -p setup.py", "waived"),
        ("pyright", "run: pyright -p .", "ci.yml"),
        ("cargo-check", "run: cargo test", "ci.yml strict"),
        ("go-vet", "run: go vet ./...", "ci.yml"),
        ("go-vet", "run: go test; go vet -tags=a -printf=false", "ci.yml -tags a -printf=false"),
        ("go-vet", "run: go test -short=false -tags a", &format!("ci.yml {of_go_test} -tags a")),
        ("go-vet", "run: go test -vet=off ./...", "waived"),
        ("golangci-lint", "uses: golangci/golangci-lint-action@v8", "ci.yml"),
    ] {
        let found = usage(
            checker,
            &[(
                ".github/workflows/ci.yml",
                &workflow(&format!("{{{}}}", step.replacen(": ", ": '", 1) + "'")),
            )],
        );
        assert_eq!(found, format!("{expected} | pabc"), "{step}");
    }
}

#[test]
fn cargo_at_the_top_is_not_about_an_excluded_crate_unless_it_names_that() {
    for (command, is_used) in [("", false), ("--manifest-path fuzz/Cargo.toml", true)] {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path();
        fs::write(top.join("Cargo.toml"), "").unwrap();
        fs::write(top.join("Makefile"), format!("a:\n\tcargo clippy {command}\n")).unwrap();
        let catalog = Catalog::new(&Config::default()).unwrap();
        let usage = Usage::of(catalog.named("clippy").unwrap(), &top.join("fuzz"), top);
        assert_eq!(usage.evidence().is_some(), is_used, "{command}");
    }
}

#[test]
fn phps_analyzers_get_the_files_and_arguments_that_the_project_gives_them() {
    let script = |command: &str| format!(r#"{{"scripts": {{"lint": "{command}"}}}}"#);
    let stan = "includes:\r\n\t- %rootDir%/a.neon\r\nparameters:\r\n\tpaths:\r\n\t\t- %currentWorkingDirectory%/src\r\n\t\t- tests # too\r\n\
        \texcludePaths:\r\n\t\tanalyse:\r\n\t\t\t- */gen/* (?)\r\n\tignoreErrors:\r\n\t\t- '#a: \\d#'\r\n";
    let psalm = "<psalm><projectFiles><directory name='src'/><!-- <file name='setup.py'/> -->\
        <ignoreFiles><directory name=\"src/app/gen\"/></ignoreFiles><directory name='tests'/></projectFiles><stubs><file name='setup.py'/></stubs></psalm>";
    for (checker, settings, command, expected) in [
        ("phpstan", stan, "true", "none | ac"),
        ("phpstan", "parameters: [", "true", "none | pabc"),
        ("phpstan", stan, "@php -d a=b vendor/bin/phpstan analyse -l 8", "composer.json -l 8 | ac"),
        (
            "phpstan",
            stan,
            "phpstan analyse --error-format raw src ../ absent",
            "composer.json ./src | pac",
        ),
        ("phpstan", "", "phpstan -b && phpstan analyse tests", "composer.json ./tests | c"),
        ("psalm", psalm, "true", "none | ac"),
        (
            "psalm",
            psalm,
            "psalm --set-baseline=a/b.xml && psalm --find-unused-code",
            "composer.json --find-unused-code | ac",
        ),
    ] {
        let name = if checker == "psalm" { "psalm.xml.dist" } else { "phpstan.neon.dist" };
        assert_eq!(
            usage(checker, &[(name, settings), ("composer.json", &script(command))]),
            expected,
            "{command}"
        );
    }
}
