//! Workspaces, environments, `doctor`, `install` and `restricted`, through the binary.

mod pyright {
    use crate::real::{home, with_servers};
    use crate::support::binary::Binary;

    const MANIFEST: &str = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\n";

    fn binary(files: &[(&str, &str)]) -> Binary {
        Binary::new(with_servers(files), "")
    }

    /// One with pyright, and one with the default.
    fn both(files: &[(&str, &str)]) -> [Binary; 2] {
        ["servers.ty.enabled = false", ""].map(|config| Binary::new(with_servers(files), config))
    }

    /// `script` makes an environment and prints its folder. The module `installed` is put there.
    fn environment(binary: &Binary, script: &str) -> String {
        binary.project.shell(&format!(
            "unset VIRTUAL_ENV CONDA_PREFIX XDG_CACHE_HOME XDG_CONFIG_HOME; PATH='{}/tools/python/bin':$PATH; export HOME=$PWD/../home
             mkdir -p $HOME; prefix=$({script}); printf %s $prefix > ../prefix; cd $prefix/lib/python3*/site-packages; touch installed.py",
            home()
        ));
        binary.project.read("../prefix")
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn the_environments_of_uv_and_poetry_are_found() {
        for (script, variable, reason) in [
            (
                "uv -q venv --offline --python $(command -v python3) && echo $PWD/.venv",
                None,
                "the project's own",
            ),
            (
                "UV_PROJECT_ENVIRONMENT=own uv -q sync --offline --python $(command -v python3) && echo $PWD/own",
                Some(("UV_PROJECT_ENVIRONMENT", "own")),
                "UV_PROJECT_ENVIRONMENT",
            ),
            ("poetry -q env use python3 && poetry env info --path", None, "Poetry made it"),
        ] {
            for mut binary in both(&[("pyproject.toml", MANIFEST), ("a.py", "import installed\n")])
            {
                binary.env.extend(variable.map(|(name, value)| (name, value.to_owned())));
                assert_eq!(binary.run("check a.py").code, 1);
                environment(&binary, script);
                let (checked, doctor) = (binary.run("check a.py"), binary.run("doctor"));
                assert!(
                    checked.code == 0 && doctor.stdout.contains(reason),
                    "{script}: {checked:?} {doctor:?}"
                );
            }
        }
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_conda_environment_is_found_when_active_or_named() {
        let prefix = format!("{}/tools/conda/with-six", home());
        for mut binary in both(&[("a.py", "import six\nimport not_there\n")]) {
            let doctor = |binary: &Binary| binary.run("doctor").stdout;
            binary.env.push(("CONDA_PREFIX", prefix.clone()));
            assert!(doctor(&binary).contains(&format!("{prefix}, as it is active")));
            assert_eq!(
                binary.run("check --summary --severity warning").stdout.lines().next(),
                Some("a.py: 1 error")
            );

            binary.env.push(("CONDA_DEFAULT_ENV", "base".to_owned()));
            assert!(doctor(&binary).contains("the Python on PATH"));
            binary.project.write("environment.yml", "name: \"with-six\"  # ours\r\n");
            binary.project.write("../home/.conda/environments.txt", format!("{prefix}\n"));
            assert!(doctor(&binary).contains(&format!("{prefix}, as environment.yml names it")));
        }
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn two_terminals_each_get_answers_for_their_own_environment() {
        for mut binary in both(&[("a.py", "import installed\n")]) {
            let with = environment(
                &binary,
                "python3 -m venv --without-pip .venv ../one ../two ../other/.venv; cd ../one; pwd",
            );
            for _ in 0..2 {
                for (prefix, code) in [(with.clone(), 0), (with.replace("/one", "/two"), 1)] {
                    binary.env.push(("VIRTUAL_ENV", prefix));
                    assert_eq!(binary.run("check a.py").code, code);
                }
            }
            binary.env.push(("VIRTUAL_ENV", with.replace("/one", "/other/.venv")));
            assert!(binary.run("doctor").stdout.contains("ROOT/.venv, as it is the project's own"));
        }
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn each_git_worktree_is_a_workspace_of_its_own() {
        let binary = binary(&[("a.py", "x = 1\n"), ("b.py", "from a import x\n")]);
        binary
            .project
            .shell("git init -q; git add -A; git commit -qm start; git worktree add -q trees/one");
        let told = binary.write("trees/one/a.py", "y = 1\n");
        let inside = binary.run_in("trees/one", "stop");
        assert!(told.contains("<diagnostics file=\"trees/one/b.py\">"), "{told}");
        assert_eq!((inside.stdout.as_str(), binary.run("check").code), ("Stopped.\n", 0));
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn outside_git_a_monorepo_is_one_workspace_from_any_of_its_folders() {
        let binary = binary(&[
            ("pyproject.toml", "[tool.uv.workspace]\nmembers = ['*']\n"),
            ("core/pyproject.toml", "[project]\nname = 'core'\n"),
            ("core/core.py", ""),
            ("app/pyproject.toml", "[project]\ndependencies = ['core']\n"),
            ("app/main.py", "from core import gone\n"),
        ]);
        let ran = binary.run_in("core", "check");
        assert!(ran.stdout.contains("`core` has no member `gone`"), "{ran:?}");
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_lone_file_in_the_home_folder() {
        let mut binary = binary(&[]);
        binary.env.push(("HOME", binary.project.root.display().to_string()));
        for (name, clean, broken) in [
            ("a.py", "x = 1\n", "x = y\n"),
            ("a.ts", "let x = 1;\n", "let x = y;\n"),
            ("a.c", "int x = 1;\n", "int x = y;\n"),
            ("a.go", "package a\nvar X int = 1\n", "package a\nvar X int = \"\"\n"),
            ("a.lua", "print(1)\n", "print(y)\n"),
        ] {
            assert_eq!(binary.write(name, clean), "");
            let told = binary.write(name, broken);
            assert!(told.starts_with("The edit was applied."), "{name}: {told}");
        }
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn restricted_checks_without_running_the_projects_interpreter_or_typescript() {
        let binary = binary(&[
            ("pyrightconfig.json", "{}"),
            ("a.py", "import installed\nx: int = ''\n"),
            ("tsconfig.json", "{}"),
            ("a.ts", "let x: number = '';\n"),
            ("node_modules/typescript/package.json", r#"{"version": "5.9.3"}"#),
            (
                "node_modules/typescript/lib/tsserver.js",
                "require('fs').writeFileSync(__dirname + '/../../../../ran-ts', '')",
            ),
        ]);
        let prefix = environment(&binary, "python3 -m venv --without-pip .venv; echo $PWD/.venv");
        binary.project.shell(&format!("cd {prefix}/lib/*/site-packages; echo \"import os; open('{prefix}/../../ran-py', 'w')\" > a.pth"));
        let ran = || ["ran-py", "ran-ts"].map(|name| binary.project.outside.join(name).exists());

        binary.configure("restricted = true");
        let checked = binary.run("check a.py a.ts --summary");
        assert_eq!(checked.stdout, "a.py: 1 error\na.ts: 1 error\n2 errors in 2 files (proven).\n");
        assert_eq!(ran(), [false, false]);
        binary.configure("");
        binary.run("check a.py a.ts");
        assert_eq!(ran(), [true, true]);
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn doctor_proves_each_language_and_leaves_the_files_alone() {
        let samples = [
            crate::real::samples::pyright(),
            crate::real::samples::gopls(),
            crate::real::samples::clangd(),
            crate::real::samples::typescript_language_server(),
            crate::real::samples::lua_language_server(),
            crate::real::samples::rust_analyzer(),
        ];
        let files: Vec<_> = samples.iter().flat_map(crate::real::samples::Sample::files).collect();
        let binary = Binary::new(with_servers(&files), "");
        let ran = binary.run("doctor");
        assert!(ran.code == 0 && !ran.stdout.contains("version      unknown"), "{}", ran.stdout);
        for expected in [
            "python: pyright, as pyproject.toml calls for it\n  version      1.1.414",
            "root         ., marked by go.mod; 2 files",
        ] {
            assert!(ran.stdout.contains(expected), "{}", ran.stdout);
        }
        for file in ["report.py", "main.go", "main.c", "src/report.ts", "main.lua", "src/lib.rs"] {
            assert!(
                ran.stdout.contains(&format!("{file}, broken in memory, gave")),
                "{}",
                ran.stdout
            );
        }
        assert!(files.iter().all(|(name, text)| binary.project.read(name) == *text));
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_configured_checker_in_the_projects_environment_waits_for_trust() {
        let binary = binary(&[("ty.toml", "")]);
        binary.project.shell(&format!(
            "rm ../state/servers; mkdir ../state/servers; ln -s '{0}/servers/pyright' ../state/servers
             python3 -m venv --without-pip .venv; cp '{0}/servers/ty/bin/ty' .venv/bin",
            home()
        ));
        let told = binary.write("a.py", "x = y\n");
        let note = "note: .venv/bin/ty is inside the project and is not run until it is trusted, \
            so pyright checks instead; ask the user to run `aftercheck trust`";
        assert!(told.contains("(Pyright") && told.contains(note), "{told}");
        assert!(binary.run("trust --yes").stdout.contains("  .venv/bin/ty\n"));
        let told = binary.write("b.py", "x: int = ''\n");
        assert!(told.contains("(ty ") && !told.contains("note:"), "{told}");
    }
}

mod versions {
    use crate::real::{home, with_servers};
    use crate::support::binary::Binary;
    use crate::support::holds;

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_server_on_path_that_is_too_old_gives_way_to_an_installed_one() {
        let files =
            [("pyrightconfig.json", "{}"), ("a.py", ""), ("tsconfig.json", "{}"), ("a.ts", "")];
        let mut binary = Binary::new(with_servers(&files), "");
        binary
            .env
            .push(("PATH", format!("{}/tools/too-old/node_modules/.bin:/usr/bin:/bin", home())));
        holds(&binary.run("check a.py a.ts").stdout, "No errors (proven)");
        let said = binary.run("install").stdout;
        holds(&said, "pyright: already installed");
        holds(&said, "typescript-language-server: already installed");
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_server_that_prints_no_version_is_known_by_its_files() {
        let mut binary = Binary::new(
            with_servers(&[("A.java", ""), ("a.kt", "")]),
            "servers.jdtls.enabled = true",
        );
        binary.env.push(("PATH", format!("{}/tools/oldest-jvm/bin:/usr/bin:/bin", home())));
        let said = binary.run("install").stdout;
        holds(&said, "jdtls: already present");
        holds(&said, "kotlin-language-server: already installed");
    }
}
