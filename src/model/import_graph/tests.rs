use std::path::Path;
use std::sync::Arc;

use super::*;

fn dependents(files: &[(&str, &str)]) -> String {
    users_of(ALL, files)
}

/// The files that take a name of the first, or `all`. Each passes on what it takes. `react` is installed,
/// `logo.svg` exists, `@own/core` is the folder `core`, `@own/main` has `index` for its entry point, and `@own/built` is `dist` as it was built.
fn users_of(changed: &str, files: &[(&str, &str)]) -> String {
    let node = |&(name, text): &(&str, &str)| {
        let path = Path::new("/p").join(name);
        let node = match path.extension().unwrap().to_str().unwrap() {
            "py" | "pyi" => python::node(&path, text),
            "c" | "h" => c::node(&path, text),
            _ => javascript::node(&path, text),
        };
        (path, Arc::new(node))
    };
    let graph =
        ImportGraph::new(files.iter().map(node).collect(), &Redirects::default(), |_, import| {
            let folder = match import.names()[..] {
                [.., name] if name.ends_with("react") || name.ends_with("logo.svg") => {
                    return Vec::new();
                }
                [name] if name.ends_with("@own/core") => "/p/core",
                [name] if name.ends_with("@own/main") => "/p/main",
                [name] if name.ends_with("@own/built") => "/p/dist",
                _ if matches!(import, Import::Source(_)) => "/p",
                _ => "",
            };
            let modules = Vec::from_iter((folder == "/p/main").then(|| "index".into()));
            vec![Target { folder: folder.into(), modules, is_as_built: folder == "/p/dist" }]
        });
    let names = [changed.to_owned()].into();
    let start = ChangedFile { node: node(&files[0]).1, names, came_or_went: false };
    let found = graph.dependents(vec![start], |_, names| names.clone());
    if !found.globals.is_empty() {
        return "all".to_owned();
    }
    let mut names: Vec<_> =
        found.files.iter().map(|it| it.file_stem().unwrap().to_str().unwrap()).collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn python_in_all_its_spellings() {
    let package = [("pkg/a.py", ""), ("pkg/__init__.py", ""), ("pkg/b.py", ""), ("else/a.py", "")];
    for (text, depends) in [
        ("import pkg.a", true),
        ("import os, pkg.a as x", true),
        ("from pkg import b, a", true),
        ("from pkg.a import name", true),
        ("from pkg import (  # note\n    b,\n    a as c,\n)", true),
        ("from pkg import b, \\\r\n    a", true),
        ("from pkg import *", true),
        ("from . import a", true),
        ("from .import a", true),
        ("from .a import*", true),
        ("from ..pkg.a import name", true),
        ("def f():\n    if x: from .a import name", true),
        ("x = 1; import a", true),
        ("'''\nfrom here (see\n'''\nimport pkg.a", true),
        ("from .generated import name", true),
        ("import pkg.generated", true),
        ("from pkg import b", false),
        ("from .b import a", false),
        ("from else.a import name", false),
        ("import os.path, numpy", false),
        ("# import pkg.a\n'''\n>>> import pkg.a\n'''", false),
    ] {
        let found = dependents(&[&package[..], &[("pkg/user.py", text)]].concat());
        assert_eq!(found, if depends { "user" } else { "" }, "{text}");
    }
}

#[test]
fn a_name_that_no_module_can_have_is_left_out() {
    let name = "a.".repeat(200_000);
    let text = format!("import {name}a\nfrom {name}a import {}a", "a,".repeat(200_000));
    assert_eq!(python::node("/p/a.py".as_ref(), &text).imports, []);
}

#[test]
fn javascript_in_all_its_spellings() {
    let module = "export {};";
    let project = [("src/lib/index.ts", module), ("src/other.ts", module)];
    for (text, depends) in [
        ("import { a } from './lib';", true),
        ("export * from \"./lib/index.js\";", true),
        ("import {\n  a,\n} from\n  '../src/lib/';", true),
        ("import './lib';", true),
        ("import a = require('./lib');", true),
        ("await import(/* name */ './lib');", true),
        ("await import(\n  // why\n  './lib');", true),
        ("/** @type {import('./lib').A} */", true),
        ("import { a } from '@/lib';", true),
        ("import { a } from '@company/anything';", true),
        ("import { a } from './generated';", true),
        ("f(`\n  text\n`);\nimport { a } from './lib';", true),
        ("<p>a ` mark</p>;\nlazy(() => import('./lib'));\nf(`text`);", true),
        ("f(`\n  import { a } from './lib';\n  ${g(`x`)}\n  import('./lib');\n`);", false),
        ("import { a } from './other';", false),
        ("import { a } from '@/other';", false),
        ("import React from 'react'; import logo from './logo.svg?url';", false),
        ("Array.from('lib'); say('far from \"the lib\"');", false),
    ] {
        let user = format!("{module}\n{text}");
        let found = dependents(&[&project[..], &[("src/user.ts", &user)]].concat());
        assert_eq!(found, if depends { "user" } else { "" }, "{text}");
    }
}

#[test]
fn dependence_passes_through_files_and_a_global_one_reaches_all() {
    let uses_a = "import './a';";
    for (files, expected) in [
        (&[("a.py", ""), ("b.py", "import a"), ("c.py", "import b"), ("d.py", "")][..], "b c"),
        (&[("a.py", "import b"), ("b.py", "import a")], "a b"),
        (&[("a-stubs/m.pyi", ""), ("b.py", "import a.m")], "b"),
        (&[("__builtins__.pyi", "")], "all"),
        (&[("a.ts", "const x = 1;")], "all"),
        (&[("a.d.ts", "export {};")], ""),
        (&[("a.d.ts", "declare namespace a {\nexport const b: 1\n}")], "all"),
        (&[("a.d.ts", "/// <reference lib='dom' />\nexport {};")], "all"),
        (&[("a.d.css.ts", "export {};")], "all"),
        (&[("a.d.ts", "export {};\ndeclare global {}")], "all"),
        (
            &[("a.ts", "export {};"), ("b.d.ts", "export * from './a'\nexport as namespace b")],
            "all",
        ),
        (&[("a.js", "module.exports = 1;"), ("b.js", "require('./a')")], "b"),
        (&[("a.ios.ts", "export {};"), ("a.ts", "export {};"), ("b.ts", uses_a)], "b"),
        (&[("src/a.ts", "export {};"), ("dist/a.d.ts", "export {};")], "a.d"),
        (&[("src/a.ts", "export {};"), ("dist/a.d.ts", "type A = import('../src/a').A")], "all"),
        (&[("a.ts", "export const a = `\n  declare global {}\n`; // declare module")], ""),
        (&[("a.ts", "export {}; declare global {}")], "all"),
        (
            &[
                ("src/x/a.ts", "export {};"),
                ("src/y/a.ts", "export {};"),
                ("dist/y/a.d.ts", "export {};"),
            ],
            "",
        ),
        (
            &[
                ("lib/src/y/a.ts", "export {};"),
                ("src/x/a.ts", "export {};"),
                ("dist/y/a.d.ts", "export {};"),
            ],
            "a.d",
        ),
        (
            &[
                ("src/a.ts", "export {};"),
                ("src/types/a.ts", "export {};"),
                ("dist/types/a.d.ts", "export {};"),
            ],
            "a.d",
        ),
        (
            &[("a.ts", "export {};"), ("b.js", "export {};\n/**\n * import { a } from './a'\n */")],
            "",
        ),
        (
            &[
                ("a.ts", "export {};"),
                ("b.js", "export {};\n/**\n * @import { a } from './a'\n */"),
            ],
            "b",
        ),
        (&[("src/a.ts", "export {};"), ("dist/other.d.ts", "export {};")], ""),
        (&[("src/a.tsx", "export {};"), ("a.js", "export {};"), ("b.ts", uses_a)], "a b"),
        (&[("src/a.js", "export {};"), ("a.js", "export {};"), ("b.ts", uses_a)], ""),
        (
            &[
                ("a.ts", "export {};"),
                ("b.ts", "export {};\ndeclare global { var a: typeof import('./a') }"),
            ],
            "all",
        ),
        (&[("x/a.h", ""), ("b.h", "# include <x/a.h>"), ("c.c", "#include \"b.h\"")], "b c"),
        (&[("a.h", ""), ("b.c", "#include <stdio.h>"), ("c.c", "#include CONFIG")], "c"),
        (&[("a.h", ""), ("b.c", "#include \"table.inc\"")], "b"),
    ] {
        assert_eq!(dependents(files), expected, "{files:?}");
    }
}

#[test]
fn only_those_that_take_a_changed_name_depend_on_it() {
    let module = "export {};";
    for (files, expected) in [
        (&[("a.py", ""), ("b.py", "from a import f"), ("c.py", "from a import g")][..], "b"),
        (
            &[
                ("a.py", ""),
                ("b.py", "from a import f as g"),
                ("c.py", "from b import g"),
                ("d.py", "from b import f"),
            ],
            "b c",
        ),
        (
            &[
                ("a.py", ""),
                ("b.py", "from a import *"),
                ("c.py", "from b import f"),
                ("d.py", "from b import g"),
            ],
            "b c",
        ),
        (&[("p/a.py", ""), ("b.py", "from p import a as m"), ("c.py", "from b import m")], "b c"),
        (
            &[
                ("p/a.py", ""),
                ("p/__init__.py", "from .a import g"),
                ("b.py", "import p"),
                ("c.py", "from p import g"),
            ],
            "__init__ b",
        ),
        (
            &[
                ("a.ts", module),
                ("b.ts", "import { f } from './a'"),
                ("c.ts", "import g, { type h } from './a'"),
            ],
            "b",
        ),
        (
            &[
                ("a.ts", module),
                ("b.ts", "import type * as m from './a'"),
                ("c.ts", "import { /* g */ h } from './a'"),
            ],
            "b c",
        ),
        (
            &[
                ("a.ts", module),
                ("b.ts", "export * from './a'"),
                ("c.ts", "import type { f } from './b'"),
                ("d.ts", "import { report } from './b'"),
            ],
            "b c",
        ),
        (
            &[
                ("a.ts", module),
                ("b.ts", "import { f } from 'alias'"),
                ("c.ts", "import { g } from 'alias'"),
            ],
            "b",
        ),
        (&[("core/a.ts", module), ("b.ts", "import { f } from '@own/core'")], "b"),
        (&[("else/a.ts", module), ("b.ts", "import { f } from '@own/core'")], ""),
        (&[("main/a.ts", module), ("b.ts", "import { f } from '@own/main'")], ""),
        (
            &[
                ("main/a.ts", module),
                ("main/src/index.ts", "export * from '../a'"),
                ("b.ts", "import { f } from '@own/main'"),
            ],
            "b index",
        ),
    ] {
        assert_eq!(users_of("f", files), expected, "{files:?}");
    }
}

#[test]
fn a_change_passes_between_built_files_only_if_it_was_made_to_one_of_them() {
    let [source, built] = ["src/a.ts", "dist/a.d.ts"].map(|name| (name, "export {};"));
    let others = [
        ("src/b.ts", "export {};"),
        ("dist/b.d.ts", "export * from './a'"),
        ("app/c.ts", "import { f } from '../dist/a'"),
        ("app/d.ts", "import { f } from '../dist/b'"),
        ("app/e.ts", "import { f } from '@own/built'"),
    ];
    assert_eq!(users_of("f", &[&[source, built], &others[..]].concat()), "a.d c");
    assert_eq!(users_of("f", &[&[built, source], &others[..]].concat()), "b.d c d e");
}

#[test]
fn javascript_takes_a_changed_name_only_where_it_can_use_it() {
    for (name, text, expected) in [
        ("b.ts", "import './a'", ""),
        ("b.ts", "import type {} from './a'", ""),
        ("b.ts", "export const a = require('./a')", ""),
        ("b.ts", "export {}\nconst code = `\\nimport { f } from './a'`", ""),
        ("b.ts", "export const code = `import { ${f} } from './a'`", ""),
        ("b.ts", "export {}\n/* ` */ import { f } from './a'", "b"),
        ("b.js", "export const t=`a`;import{f}from'./a'", "b"),
        ("b.ts", "import a = require('./a')", "b"),
        ("b.ts", "export type B = import('./a').g<1>", ""),
        ("b.ts", "export type B = import('./a').f.g", "b"),
        ("b.ts", "export type B = typeof import('./a');", "b"),
        ("b.ts", "export const b = import('./a').then(g)", "b"),
        ("b.ts", "export import type a =\n  require('./a')", "b"),
        ("b.ts", "export {}\ndeclare module './a' {\n  interface f {}\n}", "b"),
        ("b.ts", "export {}\ndeclare module './a' {\n  interface g {}\n}", ""),
        ("b.js", "const { g, f: h } = require('./a')", "b"),
        ("b.js", "const { g, ...others } = require('./a')", "b"),
        ("b.js", "const { f: { g } } = require('./a')", "b"),
        ("b.js", "const { g } = require('./a').f", "b"),
        ("b.js", "const { g } = require('./a')", ""),
        ("jsx-runtime.ts", "export * from './a'", "jsx-runtime"),
        ("jsx-runtime.ts", "export { f as jsx } from './a'", "all"),
    ] {
        assert_eq!(users_of("f", &[("a.ts", "export {};"), (name, text)]), expected, "{text}");
        assert_ne!(dependents(&[("a.ts", "export {};"), (name, text)]), "", "{text}");
    }
    let passes_on = ("b.js", "module.exports = require('./a')");
    let users = [("c.ts", "import { f } from './b'"), ("d.ts", "import { g } from './b'")];
    assert_eq!(users_of("f", &[("a.ts", "export {};"), passes_on, users[0], users[1]]), "b c");
}
