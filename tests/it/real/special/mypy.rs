use super::*;
use crate::support::holds;

fn typed(config: &str) -> Project {
    with_servers(&[
        ("pyproject.toml", &format!("[tool.mypy]\nstrict = true\n{config}")),
        (
            "src/shapes.py",
            "stale: int = 'old'\ndef area(side: int) -> int:\n    return side * 222\n",
        ),
        ("src/report.py", "from shapes import area\n\ntotal = area(2)\nstale: int = 'old'\n"),
    ])
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn edits_of_one_size_within_a_second_are_all_seen() {
    lints(&typed(""), "src/shapes.py", ("222", "'2'"), 3).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files_new_files_and_bad_syntax() {
    let project = typed("").committed();
    let agent = project.agent("").await;
    told(&agent.replace("src/shapes.py", "def area", "def size").await, "Edit src/report.py:1");
    told(&agent.run("git checkout -q .").await, "fixed 1");
    let report = agent.write("src/new.py", "print(1234, nope)\n").await;
    assert_eq!((sources(&report), report.findings[0].diagnostic.column), (vec!["mypy"], 13));
    told(&agent.run("rm src/new.py").await, "fixed 1");
    told(&agent.replace("src/shapes.py", "side * ", "side) * ").await, "Edit src/shapes.py:3");
    told(&agent.replace("src/shapes.py", "side) * ", "side * ").await, "fixed 1");
    told(&agent.session.end_turn().await, "");
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn a_new_module_is_back_after_the_earlier_side_was_checked() {
    let binary = crate::support::binary::Binary::new(typed("").committed(), "");
    binary.project.shell("echo 'one = 1' > src/new.py; echo 'import new' >> src/report.py");
    for name in ["a", "b"] {
        binary.project.write("src/wrong.py", format!("{name}: int = ''\n"));
        binary
            .project
            .shell("git add src/wrong.py; git commit -qm wrong; echo 'c: str = 1' >> src/wrong.py");
        assert_eq!(binary.compared("", "--since HEAD"), "src/wrong.py:2");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_error_goes_with_a_change_that_the_daemon_does_not_pass_on() {
    let project = typed("");
    let guard = "from typing_extensions import TypeGuard, TypeIs, overload\n\
        @overload\ndef is_text(it: str) -> TypeGuard[str]: ...\n\
        @overload\ndef is_text(it: object) -> TypeGuard[str]: ...\n\
        def is_text(it: object) -> bool:\n    return isinstance(it, str)\n";
    let user = "from guard import is_text\ndef size(it: 'int | str') -> int:\n    \
        if is_text(it):\n        return len(it)\n    return 0\n";
    project.write("src/guard.py", guard);
    project.write("src/user.py", user);
    let project = project.committed();
    let agent = project.agent("").await;
    told(&agent.replace("src/user.py", "return 0", "return it").await, "Edit src/user.py:5");
    told(
        &agent.write("src/guard.py", &guard.replace("-> TypeGuard", "-> TypeIs")).await,
        "fixed 1",
    );
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_error_that_the_daemon_makes_up_for_part_of_a_file_is_not_told() {
    let project = typed("");
    let start = "from units import scaled\nLIMIT = scaled(1)\nclass Box:\n    \
        def __init__(self) -> None:\n        self.name = ''\n";
    let property = "        self.size = scaled(1)\n    \
        @property\n    def size(self) -> int:\n        return 1\n    \
        @size.setter\n    def size(self, value: int) -> None: ...\n";
    let twice = "        self.size: int = scaled(1)\n        self.size = 2\n";
    project.write("src/units.py", "def scaled(x: int) -> int:\n    return x\n");
    let users = ["src/a.py", "src/b.py", "src/c.py", "src/d.py", "src/e.py", "src/f.py"];
    for (name, rest) in users.into_iter().zip([property, twice].into_iter().cycle()) {
        project.write(name, format!("{start}{rest}"));
    }
    let project = project.committed();
    let agent = project.agent("").await;
    told(&agent.replace("src/units.py", "return x", "return 2 * x").await, "");
    told(&agent.replace("src/units.py", "x: int", "x: int, by: int = 2").await, "");
    broke(
        &agent.replace("src/units.py", "def scaled", "def sized").await,
        &users.map(|it| (it, 1)),
    );
    mended(&agent.replace("src/units.py", "def sized", "def scaled").await);
    told(&agent.session.end_turn().await, "");
    told(&agent.replace("src/b.py", "size = 2", "size: int = 2").await, "Edit src/b.py:7");
}

/// Once `src/log.py` has changed, the daemon finds an error on its line 4, and `mypy` does not.
fn with_a_quoted_type_argument() -> Project {
    let project = typed("");
    project.write(
        "src/stash.py",
        "from typing import Generic, TypeVar\nT = TypeVar('T')\nclass Key(Generic[T]): ...\n\
        class Stash:\n    def __setitem__(self, key: Key[T], value: T) -> None: ...\n",
    );
    project.write(
        "src/log.py",
        "from stash import Key, Stash\nkey = Key['Log']()\n\
        def configure(stash: Stash) -> None:\n    stash[key] = Log()\nclass Log: ...\n",
    );
    project.committed()
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_the_errors_that_a_new_daemon_finds_too_send_the_agent_back() {
    for (added, expected) in [("size: int = 1", ""), ("size: int = ''", "EarlierEdit src/log.py:6")]
    {
        let project = with_a_quoted_type_argument();
        let agent = project.agent("stop_wait_ms = 600000").await;
        told(&agent.replace("src/shapes.py", "222", "2").await, "");
        let report = agent.replace("src/log.py", "Log: ...", &format!("Log: ...\n{added}")).await;
        assert_eq!(report.findings[0].diagnostic.line, 4, "the daemon no longer makes it up");
        told(&agent.session.end_turn().await, expected);
    }
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn only_the_errors_that_a_new_daemon_finds_too_fail_a_commit() {
    let binary = crate::support::binary::Binary::new(with_a_quoted_type_argument(), "");
    binary.project.shell("echo 'one = 1' >> src/shapes.py");
    assert_eq!(binary.compared("", "--since HEAD"), "");
    binary.project.shell("echo 'size: str = 1' >> src/log.py");
    // The earlier side is a later answer, so the count of fixes after the errors is too high.
    assert_eq!(binary.compared("", "--since HEAD").split(", fixed").next(), Some("src/log.py:6"));
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn files_that_it_is_not_given_get_a_stand_in() {
    let project = typed("files = ['src']");
    project.write("src/use.py", "");
    project.write("tool.py", "from src.shapes import area\n");
    let agent = project.agent("").await;
    told(&agent.write("other.py", "def untyped(a): return a\nx: int = ''\n").await, "");
    told(&agent.write("src/use.py", "def untyped(a): return a\n").await, "Edit src/use.py:1");
    let report = agent.replace("src/shapes.py", "def area", "def size").await;
    told(&report, "Edit src/report.py:1, Edit tool.py:1");
    assert_eq!(sources(&report), ["mypy", "ty"]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_file_that_it_is_not_given_is_its_own_only_if_an_import_leads_there() {
    let project = typed("files = ['src']");
    project.write("src/use.py", "import first\nfrom outer.inner import a\n");
    project.write("first.py", "import second\n");
    project.write("outer/inner.py", "a = 1\n");
    let imported = ["second.py", "outer/__init__.py"];
    for name in imported {
        project.write(name, "");
    }
    let agent = project.agent("").await;
    for name in imported {
        let report = agent.write(name, "x: int = ''\n").await;
        assert_eq!(sources(&report), ["mypy"], "{report}");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_is_certain_in_a_function_that_it_skips_is_told_once_and_sends_nobody_back() {
    let shapes = "def area(side):\n    return side\ndef twice() -> int:\n    return 2\n";
    let project = with_servers(&[
        ("mypy.ini", "[mypy]\nignore_missing_imports = True\n"),
        ("shapes.py", shapes),
        ("report.py", "import shapes\ndef total():\n    return shapes.area(2)\n"),
    ]);
    let agent = project.agent("").await;
    for (from, to, expected, checker) in [
        ("return side", "return sidf", "Edit shapes.py:2", "ty"),
        ("area(side)", "area(side, by)", "Edit report.py:3", "ty"),
        ("def area", "def size", "Edit report.py:3", "ty"),
        ("return 2", "return nope", "Edit shapes.py:4", "mypy"),
    ] {
        let report = agent.replace("shapes.py", from, to).await;
        told(&report, expected);
        assert_eq!(sources(&report), [checker]);
        let blocking = agent.session.end_turn().await.findings;
        assert_eq!(blocking.is_empty(), checker == "ty");
        assert_eq!(agent.write("shapes.py", shapes).await.findings, []);
    }
    told(&agent.replace("shapes.py", "return side", "return len(side) + ''").await, "");
    told(&agent.replace("shapes.py", "def area", "import absent\ndef area").await, "");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_edit_that_it_never_reads_does_not_wait_for_it() {
    let project = with_a_slow_plugin();
    project.write("src/a.py", "oct(1)\n");
    let agent = project.agent("").await;
    told(&agent.write("tests/a.py", "from shapes import area\nnope\n").await, "Edit tests/a.py:2");
    told(&agent.session.end_turn().await, "EarlierEdit tests/a.py:2");
    assert!(!project.outside.join("reached").exists());
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn doctor_proves_it_on_a_file_that_it_is_given() {
    let project = with_servers(&[("mypy.ini", "[mypy]\nfiles = lib\n"), ("lib/a.py", "")]);
    for number in 0..9 {
        project.write(&format!("doc/page{number}.py"), "");
    }
    let doctor = crate::support::binary::Binary::new(project, "").run("doctor").stdout;
    holds(&doctor, "lib/a.py, broken in memory");
    assert!(!doctor.contains("found nothing wrong"), "{doctor}");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_flags_of_the_projects_command_count_and_a_suppression_is_no_fix() {
    let (name, text) = workflow("uv run mypy --disallow-untyped-defs app");
    let project = with_servers(&[(name, &text), ("app/a.py", "")]);
    let agent = project.agent("").await;
    told(&agent.write("app/a.py", "def f(a): ...\n").await, "Edit app/a.py:1");
    told(&agent.replace("app/a.py", "...", "...  # type: ignore").await, "silenced 1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn two_modules_of_one_name_cost_only_the_second() {
    let project = typed("");
    project.shell("mkdir tests; touch src/conftest.py tests/conftest.py");
    let agent = project.agent("").await;
    told(&agent.replace("src/shapes.py", "222", "''").await, "Edit src/shapes.py:3");
    told(&agent.write("tests/conftest.py", "x = 1\n").await, "Incomplete");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_plugin_that_is_missing_is_admitted() {
    let project = typed("plugins = ['nowhere']");
    let report = project.agent("").await.write("src/a.py", "x = 1\n").await;
    assert!(!report.verdict.is_complete() && report.to_string().contains("nowhere"), "{report}");
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn the_projects_own_runs_with_its_plugins_once_init_has_trusted_it() {
    use crate::support::binary::Binary;
    use crate::support::holds;

    let config = "[tool.mypy]\nstrict = true\nplugins = ['pydantic.mypy', 'mypy_django_plugin.main']\n\
        [tool.django-stubs]\ndjango_settings_module = 'settings'\n";
    let models = "from django.db import models\nclass Jar(models.Model):\n    grams = models.IntegerField()\n";
    let project = with_servers(&[
        (".gitignore", ".venv"),
        ("pyproject.toml", config),
        ("settings.py", "INSTALLED_APPS = ['shop']\n"),
        ("shop/__init__.py", ""),
        ("shop/models.py", models),
    ]);
    project.shell(&format!("ln -s '{}/tools/typed' .venv", crate::real::home()));
    let binary = Binary::new(project.committed(), "");
    let right = "from pydantic import BaseModel, Field\nfrom shop.models import Jar\n\
        class User(BaseModel):\n    age: int = Field(0)\nUser()\n\
        jar = Jar.objects.get(grams=1)\njar.grams += jar.id\n";
    holds(&binary.write("first.py", "x = 1\n"), "run `aftercheck trust`");
    holds(&binary.run("init claude").stdout, "ready: python (mypy)");
    assert_eq!(binary.write("use.py", right), "");
    let told = binary.write("use.py", &right.replace("grams=1", "gramz=1"));
    holds(&told, "Cannot resolve keyword 'gramz'");
    holds(&binary.write("use.py", right), "fixed: 1 error");
    let lid = "class Lid(models.Model):\n    jar = models.ForeignKey(Jar, models.CASCADE)\n";
    assert_eq!(binary.write("shop/models.py", &format!("{models}{lid}")), "");
    let text = "from shop.models import Lid\nLid.objects.get(jar__grams=1).jar_id\n";
    assert_eq!(binary.write("later.py", text), "");
    let daemon = binary.process_id("mypy");
    let methods = "    def weigh(self) -> int:\n        return self.jar.grams\n    \
        @property\n    def size(self) -> int:\n        return self.jar_id\n";
    assert_eq!(binary.write("shop/models.py", &format!("{models}{lid}{methods}")), "");
    let text = format!("{text}lid = Lid.objects.get()\nlid.weigh() + lid.size\n");
    assert_eq!(binary.write("later.py", &text), "");
    holds(&binary.write("shop/models.py", &format!("{models}{lid}")), "no attribute \"weigh\"");
    assert!(daemon.is_some() && daemon == binary.process_id("mypy"), "a method needs no restart");
    let doctor = binary.run("doctor").stdout;
    holds(&doctor, ".venv/bin/dmypy (the project's own)");
    holds(&doctor, "asked only while mypy is late");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn unused_ignores_stay_old_or_new_though_the_daemon_forgets_them() {
    let project = typed("warn_unused_ignores = true");
    project.write("src/old.py", "old = 1  # type: ignore\n");
    project.write("src/value.py", "value = 1\n");
    let agent = project.agent("").await;
    told(&agent.write("src/a.py", "a = 1\n").await, "");
    let text = "from value import value\nb: int = value  # type: ignore\n";
    told(&agent.write("src/b.py", text).await, "Edit src/b.py:2");
    told(&agent.write("src/a.py", "a = 2\n").await, "");
    told(&agent.write("src/old.py", "old = 2  # type: ignore\n").await, "");
    told(&agent.write("src/value.py", "value = ''\n").await, "fixed 1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_unused_ignore_in_an_unedited_file_goes_with_its_cause() {
    let project = typed("warn_unused_ignores = true");
    project.write("src/value.py", "value = ''\n");
    project.write(
        "src/b.py",
        "from value import value\nb: int = value  # type: ignore\nc: str = value\n",
    );
    let agent = project.agent("").await;
    told(&agent.write("src/a.py", "a = 1\n").await, "");
    told(&agent.write("src/value.py", "value = 1\n").await, "Edit src/b.py:2, Edit src/b.py:3");
    told(&agent.write("src/value.py", "value = ''\n").await, "fixed 2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_file_that_git_no_longer_ignores_is_checked() {
    let project = typed("");
    project.shell("echo made.py > .gitignore; echo 'a = 1' > src/made.py");
    let project = project.committed();
    let agent = project.agent("").await;
    told(&agent.replace("src/shapes.py", "222", "3").await, "");
    told(&agent.write(".gitignore", "").await, "Unchecked");
    told(&agent.write("src/made.py", "a: int = ''\n").await, "Edit src/made.py:1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn as_a_pre_commit_hook_it_sees_only_the_hooks_packages() {
    let text = "import pydantic\nnumber: int = pydantic.VERSION\n";
    for (rest, expected) in [("", ""), (", additional_dependencies: [pydantic]", "Edit a.py:2")] {
        let hook = format!("repos: [{{hooks: [{{id: mypy{rest}}}]}}]");
        let project = with_servers(&[(".pre-commit-config.yaml", &hook)]);
        project.shell(&format!("ln -s '{}/tools/frameworks' .venv", crate::real::home()));
        told(&project.agent("").await.write("a.py", text).await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn where_ci_runs_it_pyrights_configuration_is_only_for_editors() {
    // mypy does not look into a function without annotations.
    let text = "def f():\n    return 1 + ''\n";
    for (command, expected) in [("mypy .", ""), ("mypy . && pyright", "Edit a.py:2")] {
        let (name, steps) = workflow(command);
        let project = with_servers(&[(name, &steps), ("pyproject.toml", "[tool.pyright]\n")]);
        told(&project.agent("").await.write("a.py", text).await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_note_about_its_configuration_is_no_failure() {
    let config = "[tool.mypy]\nwarn_unused_configs = true\n[[tool.mypy.overrides]]\nmodule = 'gone'\nignore_errors = true\n";
    let project = with_servers(&[("pyproject.toml", config)]);
    told(&project.agent("").await.write("a.py", "a = 1\n").await, "");
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn it_starts_anew_for_its_own_settings_and_not_for_another_tools() {
    let binary = crate::support::binary::Binary::new(typed(""), "");
    let check = |script: &str| {
        binary.project.shell(script);
        (binary.run("check src/report.py").code, binary.process_id("mypy").unwrap())
    };
    let first = check("true");
    assert_eq!(check("sed -i '1i project.version = \"2\"' pyproject.toml"), first);
    assert_eq!((first.0, check("echo 'ignore_errors = true' >> pyproject.toml").0), (1, 0));
}

/// Its plugin holds up the check of a call of `oct` until `../gate` exists, and counts the starts.
fn with_a_slow_plugin() -> Project {
    let project = typed("plugins = ['slow.py']\nfiles = ['src']\n");
    let plugin = format!(
        "import os, time\nfrom mypy.plugin import Plugin\n\
        def mark(name): open({outside:?} + name, 'a').write('.')\n\
        class Slow(Plugin):\n    def get_function_hook(self, name):\n        \
        if name == 'builtins.oct':\n            mark('/reached')\n            \
        while not os.path.exists({outside:?} + '/gate'): time.sleep(0.02)\n            print('late')\n\
        def plugin(version): return Slow\nmark('/starts')\n",
        outside = project.outside.to_str().unwrap()
    );
    project.write("slow.py", plugin);
    project
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_daemon_that_is_stuck_on_a_text_that_is_gone_is_started_anew() {
    let project = with_a_slow_plugin();
    let limits = "poll_after_edit_ms = 200\nstop_wait_ms = 600000\nhang_limit_ms = 3600000";
    let agent = project.agent(&format!("{limits}\nservers.ty.enabled = false")).await;
    agent.write("src/a.py", "abs(1)\n").await;
    told(&agent.session.end_turn().await, "");
    told(&agent.write("src/a.py", "oct(1)\n").await, "Incomplete");
    eventually(async || project.outside.join("reached").exists().then_some(())).await;
    agent.write("src/a.py", "nope\n").await;
    told(&agent.session.end_turn().await, "EarlierEdit src/a.py:1");
    assert_eq!(project.read("../starts"), "..");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_daemon_outlives_a_question_that_is_dropped_while_it_prints() {
    let project = with_a_slow_plugin();
    let agent = project
        .agent("poll_after_edit_ms = 200\nstop_wait_ms = 600000\nservers.ty.enabled = false")
        .await;
    told(&agent.write("src/a.py", "oct(1)\n").await, "Incomplete");
    eventually(async || project.outside.join("reached").exists().then_some(())).await;
    told(&agent.write("src/a.py", "nope\n").await, "Incomplete");
    project.write("../gate", "");
    told(&agent.session.end_turn().await, "EarlierEdit src/a.py:1");
    assert_eq!(project.read("../starts"), ".");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_comes_of_lacking_a_hooks_package_is_not_blamed_on_the_edit() {
    let project = typed("ignore_missing_imports = true");
    let hook = "{id: mypy, args: [], additional_dependencies: [tomli>=2, types-PyYAML]}";
    project.write(".pre-commit-config.yaml", format!("repos: [{{repo: r, hooks: [{hook}]}}]"));
    project.shell("python3 -m venv --without-pip .venv");
    let agent = project.agent("").await;
    let returns_any =
        |module| format!("import {module}\ndef f() -> int:\n    return {module}.f()\n");
    let report = agent.write("src/a.py", &returns_any("tomli")).await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "tomli is declared but not installed");
    let again = agent.write("src/again.py", &returns_any("tomli")).await;
    assert_eq!((again.verdict, again.notes), (report.verdict, Vec::new()));
    assert_eq!(agent.session.end_turn().await.findings, []);
    told(&agent.write("src/b.py", &returns_any("other")).await, "Edit src/b.py:3");
    told(&agent.write("src/c.py", "import tomli\nsize: int = ''\n").await, "Edit src/c.py:2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_package_that_imports_itself_is_not_absent_in_whatever_folder_it_lies() {
    let project = typed("[dependency-groups]\ntests = ['jar[lid]']");
    project.write("lib/jar/__init__.py", "from typing import Any\nweight: Any\n");
    project.shell("python3 -m venv --without-pip .venv; echo .venv > .gitignore");
    let agent = project.agent("").await;
    let text = "import jar\ndef weigh() -> int:\n    return jar.weight\n";
    told(&agent.write("lib/jar/a.py", text).await, "Edit lib/jar/a.py:3");
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn an_error_that_is_kept_back_in_an_untouched_file_leaves_a_commit_incomplete() {
    let project = typed("ignore_missing_imports = true\n[project]\ndependencies = ['tomli']");
    project.write("src/a.py", "from typing import Any\nSize = int\n");
    project.write("src/b.py", "import tomli, a\ndef f(it: a.Size) -> int:\n    return it\n");
    project.shell("python3 -m venv --without-pip .venv; echo .venv > .gitignore");
    let binary = crate::support::binary::Binary::new(project.committed(), "");
    binary.project.shell("sed -i 's/Size = int/Size = Any/' src/a.py");
    assert_eq!(binary.compared("", "--since HEAD"), "incomplete, exit 3");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_module_that_an_override_skips_stays_skipped() {
    for settings in [
        (
            "mypy.ini",
            "[mypy]\nfiles = a.py\ninstall_types = true\nnon_interactive = true\n[mypy-skipped]\nfollow_imports = skip\n",
        ),
        (
            "pyproject.toml",
            "[tool.mypy]\nfiles = ['a.py']\n[[tool.mypy.overrides]]\nmodule = 'skipped'\nfollow_imports = 'skip'\n",
        ),
    ] {
        let project = with_servers(&[
            settings,
            ("skipped.py", "def one() -> int:\n    return 1\n"),
            ("a.py", "import skipped\nstale: int = 'old'\nx: int = 222\n"),
        ]);
        let agent = project.agent("servers.ty.enabled = false").await;
        told(&agent.replace("a.py", "222", "'2'").await, "Edit a.py:3");
        told(&agent.replace("a.py", "'2'", "333").await, "fixed 1");
        told(&agent.replace("a.py", "333", "skipped.one(2)").await, "");
        told(&agent.session.end_turn().await, "");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_daemon_that_is_slower_than_a_new_one_gives_way_to_the_command() {
    let project = typed("plugins = ['slow.py']\nfiles = ['src']\n");
    // In the daemon, a call of `oct` takes longer than all that came before the first such call.
    let plugin = format!(
        "import sys, time\nfrom mypy.plugin import Plugin\n\
        began, delay = time.time(), []\n\
        class Slow(Plugin):\n    def get_function_hook(self, name):\n        \
        if name == 'builtins.oct' and 'daemon' in sys.argv:\n            \
        delay.append(time.time() - began + 1)\n            time.sleep(delay[0])\n\
        def plugin(version): return Slow\n\
        open({:?}, 'w').write(str('daemon' in sys.argv))\n",
        project.outside.join("is-a-daemon").to_str().unwrap()
    );
    project.write("slow.py", plugin);
    let agent = project.agent("poll_after_edit_ms = 600000\nservers.ty.enabled = false").await;
    told(&agent.write("src/a.py", "abs(1)\n").await, "");
    assert_eq!(project.read("../is-a-daemon"), "True");
    let number = std::cell::Cell::new(0);
    eventually(async || {
        number.set(number.get() + 1);
        told(&agent.write("src/a.py", &format!("oct({})\n", number.get())).await, "");
        (project.read("../is-a-daemon") == "False").then_some(())
    })
    .await;
    told(&agent.write("src/a.py", "oct('1')\n").await, "Edit src/a.py:1");
}
