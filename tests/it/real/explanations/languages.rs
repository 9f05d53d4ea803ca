//! One small project in each language.

use super::{Binary, PATIENT, home, with_servers};

/// A library that declares `area`, and how a file uses it.
pub struct Language {
    pub settings: &'static [(&'static str, &'static str)],
    /// `$S` is the folder of the servers, and `$T` that of the other tools.
    pub build: &'static str,
    /// The signature is wrapped, and `area` is on line 3.
    pub library: (&'static str, &'static str),
    /// The name and the text of user `N`, whose second line is its import, and whose last is the call.
    pub user: (&'static str, &'static str),
    /// The library's last parameter with another after it, and the whole signature then.
    pub parameter: (&'static str, &'static str, &'static str),
}

pub const PYRIGHT: Language = Language {
    settings: &[("pyproject.toml", "[tool.pyright]\n")],
    build: "node $S/pyright/node_modules/pyright/index.js",
    library: ("shapes.py", "# Shapes.\n\ndef area(\n    side: int,\n) -> int:\n    return side\n"),
    user: ("userN.py", "# A user.\nfrom shapes import area\n\ntotal = area(2)\n"),
    parameter: (
        "side: int,\n",
        "side: int,\n    top: int,\n",
        "def area(side: int, top: int) -> int",
    ),
};
pub const TY: Language =
    Language { settings: &[("ty.toml", "")], build: "$S/ty/bin/ty check", ..PYRIGHT };
pub const TSCONFIG: (&str, &str) = (
    "tsconfig.json",
    r#"{"compilerOptions": {"strict": true, "noEmit": true, "lib": ["es5"], "types": []}}"#,
);
pub const TYPESCRIPT: Language = Language {
    settings: &[TSCONFIG],
    build: "node $S/typescript-language-server/node_modules/typescript/lib/tsc.js",
    library: (
        "shapes.ts",
        "// Shapes.\n\nexport function area(\n  side: number,\n): number {\n  return side;\n}\n",
    ),
    user: (
        "userN.ts",
        "export {};\nimport { area } from './shapes';\n\nexport const total = area(2);\n",
    ),
    parameter: (
        "side: number,\n",
        "side: number,\n  top: number,\n",
        "export function area(side: number, top: number): number",
    ),
};
pub const NATIVE: Language = Language {
    settings: &[TSCONFIG, ("package.json", r#"{"devDependencies": {"typescript": "^7.1.0"}}"#)],
    build: "$S/typescript-native/node_modules/.bin/tsc",
    ..TYPESCRIPT
};
pub const GO: Language = Language {
    settings: &[("go.mod", "module m\n\ngo 1.21\n")],
    build: "PATH=$S/gopls/bin:$PATH go build ./...",
    library: (
        "shapes/a.go",
        "package shapes\n\nfunc Area(\n\tside int,\n) int {\n\treturn side\n}\n",
    ),
    user: ("userN.go", "package m\nimport \"m/shapes\"\n\nvar TotalN = shapes.Area(2)\n"),
    parameter: ("side int,\n", "side int,\n\ttop int,\n", "func Area(side int, top int) int"),
};
pub const C: Language = Language {
    settings: &[("compile_flags.txt", "-xc\n-std=c11\n")],
    build: "$S/clangd/bin/clang-22 -fsyntax-only @compile_flags.txt *.c",
    library: ("shapes.h", "// Shapes.\n\nint area(\n  int side\n);\n"),
    user: (
        "userN.c",
        "// A user.\n#include \"shapes.h\"\n\nint totalN(void) { return area(2); }\n",
    ),
    parameter: ("int side\n", "int side,\n  int top\n", "int area(int side, int top);"),
};
pub const RUST: Language = Language {
    settings: &[("Cargo.toml", "package = { name = 'm', edition = '2021' }\n")],
    build: "cargo check --offline --target-dir ../judge",
    library: (
        "src/shapes.rs",
        "//! Shapes.\n\npub fn area(\n    side: u8,\n) -> u8 {\n    side\n}\n",
    ),
    user: (
        "src/userN.rs",
        "//! A user.\nuse crate::shapes::area;\n\npub fn total() -> u8 { area(2) }\n",
    ),
    parameter: ("side: u8,\n", "side: u8,\n    top: u8,\n", "pub fn area(side: u8, top: u8) -> u8"),
};
pub const LUA: Language = Language {
    settings: &[(".luarc.json", "{}")],
    build: "for file in user*.lua; do $T/scripts/bin/lua $file || exit; done",
    library: (
        "shapes.lua",
        "local shapes = {}\n\nfunction shapes.area(\n  side\n)\n  return side\nend\nreturn shapes\n",
    ),
    user: ("userN.lua", "-- A user.\nlocal shapes = require('shapes')\n\nreturn shapes.area(2)\n"),
    parameter: ("side\n)", "side,\n  top\n)", "function shapes.area(side, top)"),
};
pub const DENO: Language = Language {
    settings: &[("deno.json", "{}")],
    build: "DENO_DIR=../deno DENO_NO_UPDATE_CHECK=1 $S/deno/bin/deno check *.ts",
    user: (
        "userN.ts",
        "export {};\nimport { area } from './shapes.ts';\n\nexport const total = area(2);\n",
    ),
    ..TYPESCRIPT
};
pub const JAVA: Language = Language {
    settings: &[],
    build: "$T/oldest-jvm/bin/javac -d ../classes m/*.java",
    library: (
        "m/Shapes.java",
        "package m;\nclass Shapes {\n  static int area(\n    int side\n  ) { return side; }\n}\n",
    ),
    user: (
        "m/UserN.java",
        "package m;\nimport static m.Shapes.area;\n\nclass UserN { int total = area(2); }\n",
    ),
    parameter: ("int side\n", "int side,\n    int top\n", "static int area(int side, int top)"),
};
pub const UNDER_JDTLS: Language =
    Language { settings: &[(".aftercheck.toml", "[lsp]\nservers.jdtls.enabled = true\n")], ..JAVA };
pub const CSHARP: Language = Language {
    settings: &[
        (".gitignore", "bin\nobj\n"),
        // .NET does not start without a home folder.
        ("../home/.keep", ""),
        (
            "m.csproj",
            "<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>",
        ),
    ],
    build: "DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_LTTNG=0 DOTNET_CLI_HOME=$PWD/.. $S/roslyn/lib/dotnet/dotnet build --disable-build-servers --source . -p:NuGetAudit=false",
    library: (
        "Shapes.cs",
        "// Shapes.\nclass Shapes {\n  public static int Area(\n    int side\n  ) { return side; }\n}\n",
    ),
    user: (
        "UserN.cs",
        "// A user.\nusing static Shapes;\n\nclass UserN { int total = Area(2); }\n",
    ),
    parameter: (
        "int side\n",
        "int side,\n    int top\n",
        "public static int Area(int side, int top)",
    ),
};
pub const VUE: Language = Language {
    settings: &[
        ("package.json", "{}"),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true, "module": "preserve", "target": "es2022", "types": [], "skipLibCheck": true, "noEmit": true}}"#,
        ),
    ],
    build: "ln -sfn $T/vue/node_modules ..; ../node_modules/.bin/vue-tsc",
    user: (
        "UserN.vue",
        "<script setup lang='ts'>\nimport { area } from './shapes';\n</script>\n<template>{{ area(2) }}</template>\n",
    ),
    ..TYPESCRIPT
};
pub const KOTLIN: Language = Language {
    settings: &[],
    build: "JAVA_HOME=$S/kotlin-language-server/lib/jvm $T/kotlin/libexec/kotlin/bin/kotlinc -d ../classes *.kt",
    library: ("shapes.kt", "package shapes\n\nfun area(\n    side: Int,\n): Int = side\n"),
    user: ("userN.kt", "package m\nimport shapes.area\n\nval totalN = area(2)\n"),
    parameter: (
        "side: Int,\n",
        "side: Int,\n    top: Int,\n",
        "fun area(side: Int, top: Int): Int",
    ),
};
pub const DART: Language = Language {
    settings: &[("pubspec.yaml", "name: m\nenvironment:\n  sdk: ^3.0.0\n")],
    build: "for file in *.dart; do echo \"import 'project/$file';\"; done > ../all.dart; \
        echo 'void main() {}' >> ../all.dart; HOME=.. $T/dart/bin/dartvm ../all.dart",
    library: ("shapes.dart", "// Shapes.\n\nint area(\n  int side,\n) => side;\n"),
    user: ("userN.dart", "// A user.\nimport 'shapes.dart';\n\nfinal totalN = area(2);\n"),
    parameter: ("side,\n", "side,\n  int top,\n", "int area(int side, int top)"),
};
pub const SVELTE: Language = Language {
    settings: &[
        ("package.json", "{}"),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true, "module": "preserve", "target": "es2022", "types": [], "skipLibCheck": true}}"#,
        ),
    ],
    build: "ln -sfn $T/shapes/node_modules ..; ../node_modules/.bin/svelte-check",
    library: (
        "Shapes.svelte",
        "<script module lang='ts'>\n\nexport function area(\n  side: number,\n): number { return side; }\n</script>\n",
    ),
    user: (
        "UserN.svelte",
        "<script lang='ts'>\nimport { area } from './Shapes.svelte';\n</script>\n{area(2)}\n",
    ),
    ..TYPESCRIPT
};

impl Language {
    pub fn project(&self, users: usize) -> Binary {
        let project = with_servers(&[self.settings, &[self.library]].concat());
        let mut modules = "pub mod shapes;\n".to_owned();
        for (number, (name, text)) in (0..users).map(|it| (it, self.user(it))) {
            project.write(&name, text);
            modules.extend(["pub mod user", &number.to_string(), ";\n"]);
        }
        if self.library.0.starts_with("src/") {
            project.write("src/lib.rs", modules);
        }
        let dart = format!("servers.dart.env.PATH = '{}/tools/dart/bin:/usr/bin:/bin'", home());
        let binary = Binary::new(project.committed(), &format!("{PATIENT}\n{dart}"));
        self.builds(&binary, true);
        binary
    }

    pub fn user(&self, number: usize) -> (String, String) {
        [self.user.0, self.user.1].map(|it| it.replace('N', &number.to_string())).into()
    }

    pub fn name(&self) -> &'static str {
        if self.library.1.contains("Area") { "Area" } else { "area" }
    }

    #[track_caller]
    pub fn builds(&self, binary: &Binary, passes: bool) {
        let (home, build, not) = (home(), self.build, if passes { "" } else { "!" });
        binary.project.shell(&format!(
            "S='{home}/servers' T='{home}/tools'; {not} ({build}) >../log 2>&1 || {{ cat ../log; false; }}"
        ));
    }
}
