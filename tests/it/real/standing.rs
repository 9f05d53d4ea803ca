//! What stand-ins and foreign checkers tell.

use super::{broke, home, with_servers};
use crate::support::{AMPLE, Project, holds, told};

const STAND_INS: [&str; 2] = ["", "servers.ty.enabled = false"];
const SHOP: &str = "import functools
from django.db import models
from pydantic import BaseModel, Field

class Jar(models.Model):
    grams = models.IntegerField()
    owner = models.ForeignKey('self', models.CASCADE)

class User(BaseModel):
    age: int = Field(0, alias='years')

class Box:
    def __init__(self, width):
        self.width = width
    def area(self, by=1):
        return self.width * by

class Options:
    def __init__(self, **values):
        self.__dict__.update(values)

def inject(function):
    return functools.partial(function, 1)

@inject
def injected(a): ...

def pre_exec(server): ...

def run(code, scope):
    exec(code, scope)

def plain(a, *, b=None): ...
";
const HEAD: &str = "import os, shop\nfrom shop import *\n\ndef use(jar: Jar, box: Box, either: Box | str, maybe: str | None):\n";

fn shop() -> Project {
    let project = with_servers(&[("requirements.txt", "PyYAML\n"), ("shop.py", SHOP)]);
    project.shell(&format!("ln -s '{}/tools/frameworks' .venv", home()));
    project
}

/// Writes each text as the body of a function, and returns those of which an error was told. A line
/// that starts with `<` comes after the function.
async fn told_of(config: &str, bodies: &[&'static str]) -> Vec<&'static str> {
    let (project, mut told) = (shop(), Vec::new());
    let agent = project.agent(config).await;
    for (number, body) in bodies.iter().enumerate() {
        let name = format!("use{number}.py");
        let indented = body.replace('\n', "\n    ").replace("    <", "");
        let report = agent.write(&name, &format!("{HEAD}    {indented}\n")).await;
        assert!(report.verdict.is_complete(), "{body}: {report}");
        told.extend((!report.findings.is_empty()).then_some(*body));
        agent.run(&format!("rm {name}")).await;
    }
    told
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_stand_in_does_not_tell_inferences() {
    let bodies = [
        "Jar.objects.all(); jar.id; jar.grams += 5",
        "jar.owner_id; jar.jar_set; jar.get_grams_display(); Jar.DoesNotExist",
        "User(); User(years=1); User(age='1')",
        "maybe.upper(); maybe + 1; either.casefold(); x: int = ''",
        "box.label = 1; box.label",
        "Options(colour=1).colour",
        "injected()",
        "import builtins; builtins.given = 1; print(given)",
        "shop.plain.assert_called_once_with(1); box.area.call_count",
        "import sys; sys._MEIPASS",
        "import logging; logging.makeLogRecord({}).request_id",
        "import yaml",
        "import an_optional_package",
        "try:\n    import ujson\nexcept ImportError:\n    pass",
        "if os.name == 'nt':\n    import winreg; os.startfile('a')",
        "with box.width.assertRaises(TypeError):\n    plain()",
        "class TitleMixin:\n    def title(self): return self.use_name()\nname = 1",
    ];
    for config in STAND_INS {
        assert_eq!(told_of(config, &bodies).await, [""; 0], "{config}");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_stand_in_tells_what_is_certain() {
    let bodies = [
        "((",
        "print(nowhere)",
        "import builtins; builtins.given = 1; print(nowhere)",
        "import functols",
        "pass\n<import nowhere",
        "from shop import plian as plain",
        "import django.db.modles",
        "from .nowhere import a",
        "from shop import plian",
        "shop.plian(1)",
        "os.getcdw()",
        "box.aera()",
        "import logging; logging.makeLogRecord({}).levelnmae",
        "import logging; logging.getLogger().shout()",
        "box.volume",
        "jar.gramz",
        "jar.sve()",
        "'a'.uper()",
        "maybe.uper()",
        "class A:\n    def f(self): return self.missing",
        "plain()",
        "plain(1, 2)",
        "shop.plain(1, c=2)",
        "box.area(1, 2)",
        "Box()",
    ];
    for config in STAND_INS {
        assert_eq!(told_of(config, &bodies).await, bodies, "{config}");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_stand_in_tells_what_a_change_took_away_until_something_defines_it() {
    for config in STAND_INS {
        let project = shop();
        project.write("use.py", format!("{HEAD}    jar.grams\n    plain(1)\n"));
        project.write("other.py", "grams = 1\n");
        let agent = project.agent(config).await;
        told(&agent.replace("shop.py", "grams", "mass").await, "Edit use.py:5");
        told(&agent.replace("shop.py", "mass", "grams").await, "fixed 1");
        told(&agent.replace("shop.py", "plain(a,", "plain(a, z,").await, "Edit use.py:6");
        told(&agent.replace("shop.py", "plain(a, z,", "plain(a,").await, "fixed 1");
        told(
            &agent.write("base.py", "class A:\n    def f(self): return self.later\n").await,
            "Edit base.py:2",
        );
        told(&agent.write("sub.py", "from base import A\nclass B(A):\n    later = 1\n").await, "");
        told(&agent.session.end_turn().await, "");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_changed_member_is_followed_into_files_that_never_name_its_class() {
    let base = "class Base:\n    def __init__(self):\n        self.low, self.high = 0, 1\n    def run(self): ...\n";
    let project = with_servers(&[
        ("base.py", base),
        ("child.py", "from base import Base\nclass Child(Base): ...\n"),
        ("calls.py", "from child import Child\nchild = Child()\nchild.\\\n    run()\n"),
        ("reads.py", "from calls import child\nprint(child.high)\n"),
    ]);
    let agent = project.agent("").await;
    for (from, to, broken) in [
        ("run(self)", "run(self, a)", "calls.py"),
        ("self.high", "self.top", "reads.py"),
        ("__init__(self)", "__init__(self, a)", "calls.py"),
    ] {
        let at_once = agent.replace("base.py", from, to).await;
        holds(&format!("{at_once}{}", agent.session.end_turn().await), broken);
        agent.replace("base.py", to, from).await;
        assert!(agent.session.end_turn().await.findings.is_empty());
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_rule_or_a_plain_check_shows_an_inference() {
    let project = with_servers(&[("a.py", "x: int = ''\n")]);
    assert_eq!(project.open("").await.check(["a.py"], AMPLE).await.diagnostics.len(), 1);
    for (config, expected) in [
        ("", ""),
        ("rules.'ty/invalid-*' = 'error'", "Edit b.py:1"),
        ("servers.pyright.enabled = true", "Edit b.py:1"),
    ] {
        project.shell("rm -f b.py");
        told(&project.agent(config).await.write("b.py", "y: int = ''\n").await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_adopted_checker_stands_in_outside_its_own_include() {
    let project =
        with_servers(&[("pyrightconfig.json", r#"{"include": ["src"]}"#), ("src/a.py", "")]);
    let (agent, text) = (project.agent("").await, "x: int = ''\nprint(nope)\n");
    told(&agent.write("src/b.py", text).await, "Edit src/b.py:1, Edit src/b.py:2");
    told(&agent.write("tests/c.py", text).await, "Edit tests/c.py:2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn without_build_settings_typescript_and_c_tell_what_is_certain() {
    let project = with_servers(&[("Makefile", "CFLAGS = -DLEVEL=1\n")]);
    let agent = project.agent("").await;
    let text = "export const a: number = '';\nfunction f(b: number) { return nope; }\nf();\n";
    told(&agent.write("a.ts", text).await, "Edit a.ts:2, Edit a.ts:3");
    let text = "int a = LEVEL;\nint f(int b) { return nope; }\nint g(void) { return f(); }\n";
    told(&agent.write("a.c", text).await, "Edit a.c:2, Edit a.c:3, Info");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_foreign_file_gets_one_line_once() {
    for (files, name, text, dialect) in [
        (&[("deno.json", "{}")][..], "a.ts", "Deno.serve(() => new Response(''));\n", "Deno"),
        (&[], "a.js", "// @flow\nconst a: ?number = 1;\n", "Flow"),
        (&[], "a.sh", "#!/bin/zsh\nfor a (1 2) print $a\n", "zsh"),
    ] {
        let project = with_servers(files);
        let agent = project.agent("servers.deno.enabled = false").await;
        let report = agent.write(name, text).await;
        told(&report, "Incomplete");
        holds(&report.to_string(), &format!("written for {dialect}"));
        assert!(agent.write(name, &format!("{text}\n")).await.is_empty());
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_stand_in_tells_of_a_missing_sibling_module() {
    for config in STAND_INS {
        let project = with_servers(&[("app/__init__.py", ""), ("app/tools.py", "")]);
        let agent = project.agent(config).await;
        told(&agent.write("app/a.py", "from . import tools, tolls\n").await, "Edit app/a.py:1");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_stand_in_does_not_tell_what_a_loader_or_an_installed_package_provides() {
    for config in STAND_INS {
        let project = with_servers(&[
            ("tests/load.py", "def load(code):\n    exec(code, {'uri': str})\n"),
            ("tests/requests/one.py", "request = uri('/')\n"),
            ("tests/test_old.py", "import requests\n"),
        ]);
        let agent = project.agent(config).await;
        told(&agent.write("tests/requests/two.py", "request = uri('/')\n").await, "");
        told(&agent.write("tests/test_new.py", "import requests\nrequests.get('/')\n").await, "");
        told(
            &agent.write("tests/requests/three.py", "request = url('/')\n").await,
            "Edit tests/requests/three.py:1",
        );
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn deleting_a_file_is_not_blamed_for_a_package_that_was_never_installed() {
    let text = "from absent.version import parse\n";
    let project = with_servers(&[("a.py", text), ("b.py", &format!("{text}from a import *\n"))]);
    told(&project.agent("").await.run("rm a.py").await, "Command b.py:2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_inferred_type_is_not_followed_outside_the_include() {
    let user = "from lib import size\nvalue: int = size()\nprint(old)\n";
    let project = with_servers(&[
        ("pyrightconfig.json", r#"{"include": ["src"], "extraPaths": ["src"]}"#),
        ("src/lib.py", "def size():\n    return 1\n"),
        ("src/user.py", user),
        ("tests/user.py", user),
    ]);
    let workspace = project.open("").await;
    let agent = project.agent_in(&workspace);
    let is_checked = |name| workspace.store().paths().contains(&project.root.join(name));
    agent.replace("src/lib.py", "1", "''").await;
    told(&agent.session.end_turn().await, "EarlierEdit src/user.py:2");
    assert_eq!(["src/user.py", "tests/user.py"].map(is_checked), [true, false]);
    let report = agent.replace("src/lib.py", "size", "length").await;
    told(&report, "Edit src/user.py:1, Edit tests/user.py:1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_import_of_a_declared_package_that_is_not_installed_is_incomplete() {
    for checker in ["mypy", "pyright", "ty", "pyrefly"] {
        let declared = "['my-shapes>=1', 'installed', 'types-PyYAML', 'own[all]']";
        let manifest =
            format!("[project]\nname = 'own'\ndependencies = {declared}\n[tool.{checker}]\n");
        let project = with_servers(&[("pyproject.toml", &manifest), ("own/__init__.py", "")]);
        project.shell(
            "python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages
             mkdir installed; touch installed/__init__.py installed/py.typed",
        );
        let agent = project.agent("").await;
        let report = agent.write("a.py", "from my_shapes.flat import area\narea()\n").await;
        told(&report, "Incomplete");
        holds(&report.to_string(), "my-shapes is declared but not installed");
        assert_eq!(agent.write("b.py", "import yaml\nyaml.safe_load('')\n").await.findings, []);
        assert_eq!(agent.session.end_turn().await.findings, [], "{checker}");
        for (file, module) in [("c.py", "my_shape"), ("d.py", "installed.no"), ("e.py", "own.no")] {
            let report = agent.write(file, &format!("from {module} import f\nf()\n")).await;
            broke(&report, &[(file, 1)]);
        }
    }
}
