//! One small project in each language: a library and its user, each with an error from the start.

pub struct Sample {
    pub command: &'static [&'static str],
    pub language_id: &'static str,
    pub config: &'static str,
    pub library: (&'static str, &'static str),
    pub user: (&'static str, &'static str),
    pub others: &'static [(&'static str, &'static str)],
    /// A replacement that breaks one line of the library.
    pub typo: (&'static str, &'static str),
    /// That line with wide characters before an error, and the text at which the error starts.
    pub wide: (&'static str, &'static str),
}

impl Sample {
    pub fn files(&self) -> Vec<(&'static str, &'static str)> {
        [&[self.library, self.user], self.others].concat()
    }

    /// The first line of the library that holds `text`.
    pub fn line_of(&self, text: &str) -> u32 {
        (1..).zip(self.library.1.lines()).find(|(_, line)| line.contains(text)).unwrap().0
    }
}

pub fn pyright() -> Sample {
    Sample {
        command: &["pyright-langserver", "--stdio"],
        language_id: "python",
        config: "",
        library: (
            "shapes.py",
            "stale: int = 'old'\n\ndef area(side: int) -> int:\n    return side * side\n",
        ),
        user: ("report.py", "from shapes import area\n\ntotal = area(2)\nstale: int = 'old'\n"),
        others: &[("pyproject.toml", "[tool.pyright]\n")],
        typo: ("side * side", "side * sidf"),
        wide: ("    return len('é😀') * sidf", "sidf"),
    }
}

pub fn typescript_language_server() -> Sample {
    Sample {
        command: &["typescript-language-server", "--stdio"],
        language_id: "typescript",
        config: "",
        library: (
            "src/shapes.ts",
            "export const stale: number = 'old';\nexport function area(side: number): number {\n  return side * side;\n}\n",
        ),
        user: (
            "src/report.ts",
            "import { area } from './shapes';\n\nexport const total = area(2);\nexport const stale: number = 'old';\n",
        ),
        others: &[(
            "tsconfig.json",
            r#"{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}, "include": ["src"]}"#,
        )],
        typo: ("side * side", "side * sidf"),
        wide: ("  return 'é😀'.length * sidf;", "sidf"),
    }
}

pub fn gopls() -> Sample {
    Sample {
        command: &["gopls"],
        language_id: "go",
        config: "",
        library: (
            "shapes/shapes.go",
            "package shapes\n\nvar Stale int = \"old\"\n\nfunc Area(side int) int {\n\treturn side * side\n}\n",
        ),
        user: (
            "main.go",
            "package main\nimport \"sample/shapes\"\nfunc main() { shapes.Area(2) }\nvar stale int = \"old\"\n",
        ),
        others: &[("go.mod", "module sample\n\ngo 1.21\n")],
        typo: ("side * side", "side * sidf"),
        wide: ("\treturn len(\"é😀\") * sidf", "sidf"),
    }
}

pub fn clangd() -> Sample {
    Sample {
        command: &["clangd"],
        language_id: "c",
        config: "",
        library: (
            "shapes.c",
            "#include <stddef.h>\nsize_t stale = old;\nint area(int side) {\n  return side * side;\n}\n",
        ),
        user: (
            "main.c",
            "#include \"shapes.h\"\n\nint main(void) { return area(2); }\nint stale = old;\n",
        ),
        others: &[("shapes.h", "int area(int side);\n"), ("compile_flags.txt", "-xc\n-std=c11\n")],
        typo: ("side * side", "side * sidf"),
        wide: ("  return sizeof(\"é😀\") * sidf;", "sidf"),
    }
}

pub fn lua_language_server() -> Sample {
    Sample {
        command: &["lua-language-server"],
        language_id: "lua",
        config: "",
        library: ("shapes.lua", "Stale = old\n\nfunction Area(side)\n  return side * side\nend\n"),
        user: ("main.lua", "require('shapes')\n\nprint(Area(2))\nprint(old)\n"),
        others: &[],
        typo: ("side * side", "side * sidf"),
        wide: ("  return #'é😀' * sidf", "sidf"),
    }
}

/// With cargo check turned off, so that only the server's own answers count.
pub fn rust_analyzer() -> Sample {
    Sample {
        command: &["rust-analyzer"],
        language_id: "rust",
        config: "servers.cargo-check.enabled = false",
        library: (
            "src/shapes.rs",
            "pub const STALE: u32 = \"old\";\npub fn area(side: u32) -> u32 {\n    side * side\n}\n",
        ),
        user: (
            "src/lib.rs",
            "pub mod shapes;\n\npub fn total() -> u32 { shapes::area(2) }\npub const STALE: u32 = \"old\";\n",
        ),
        others: &[("Cargo.toml", "[package]\nname = 'sample'\nedition = '2021'\n")],
        typo: ("side * side", "side > side"),
        wide: ("    let _ = \"é😀\"; side > side", "side >"),
    }
}

pub fn basedpyright() -> Sample {
    let others = &[("pyproject.toml", "[tool.basedpyright]\ntypeCheckingMode = 'standard'\n")];
    Sample { command: &["basedpyright-langserver", "--stdio"], others, ..pyright() }
}

pub fn ty() -> Sample {
    Sample { command: &["ty", "server"], others: &[("ty.toml", "")], ..pyright() }
}

pub fn typescript_native() -> Sample {
    const OTHERS: &[(&str, &str)] = &[
        ("tsconfig.json", r#"{"compilerOptions": {"noEmit": true}, "include": ["src"]}"#),
        ("package.json", r#"{"devDependencies": {"typescript": "^7.1.0"}}"#),
    ];
    Sample { command: &["tsc", "--lsp", "--stdio"], others: OTHERS, ..typescript_language_server() }
}
