//! Each session's two files: a library, which it edits, and a user of that.

use std::path::Path;

use serde_json::json;

/// In the texts, `SESSION` is the session's number, `NAME` what the library declares, and `VALUE`
/// what it uses.
pub struct Language {
    pub server: &'static str,
    pub library: (&'static str, &'static str),
    pub user: (&'static str, &'static str),
    /// A `VALUE` that is no error.
    pub sound: &'static str,
    pub project_file: (&'static str, &'static str),
}

pub const REAL: [Language; 4] = [
    Language {
        server: "pyright",
        library: ("py/libSESSION.py", "def NAME() -> int:\n    return VALUE\n"),
        user: ("py/userSESSION.py", "from libSESSION import areaSESSION\n"),
        sound: "1",
        project_file: ("py/pyproject.toml", "[tool.pyright]\n"),
    },
    Language {
        server: "typescript-language-server",
        library: ("ts/libSESSION.ts", "export function NAME(): number {\n  return VALUE;\n}\n"),
        user: ("ts/userSESSION.ts", "import * as lib from './libSESSION';\nlib.areaSESSION();\n"),
        sound: "1",
        project_file: ("ts/tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"], "types": []}}"#),
    },
    Language {
        server: "gopls",
        library: (
            "go/pSESSION/libSESSION.go",
            "package p\n\nfunc NAME() int {\n\treturn VALUE\n}\n",
        ),
        user: ("go/pSESSION/userSESSION.go", "package p\n\nvar Total = areaSESSION()\n"),
        sound: "1",
        project_file: ("go/go.mod", "module soak\n\ngo 1.21\n"),
    },
    Language {
        server: "clangd",
        library: ("c/libSESSION.h", "static inline int NAME(void) {\n  return VALUE;\n}\n"),
        user: ("c/userSESSION.c", "#include \"libSESSION.h\"\nint (*total)(void) = areaSESSION;\n"),
        sound: "1",
        project_file: ("c/compile_flags.txt", "-xc\n"),
    },
];

macro_rules! fake {
    ($name:literal) => {
        Language {
            server: $name,
            library: (concat!("libSESSION.", $name), "def NAME\ndef sound\nuse VALUE\n"),
            user: (concat!("userSESSION.", $name), "use areaSESSION\n"),
            sound: "sound",
            project_file: ("README", ""),
        }
    };
}

pub const FAKE: [Language; 4] = [fake!("pull"), fake!("slow"), fake!("push"), fake!("late")];

/// The keys that define the fakes. Each has a child that would outlive it.
pub fn fake_servers(binaries: &Path) -> String {
    let scripts = [
        json!({"channel": "pull"}),
        json!({"channel": "registered-pull", "delay_ms": 15}),
        json!({}),
        json!({"delay_ms": 15, "clears_on_close": true}),
    ];
    let fake = binaries.join("aftercheck-fake-server");
    let entry = |(Language { server, .. }, script): (&Language, serde_json::Value)| {
        let command =
            json!(["sh", "-c", "sleep 9999 & exec \"$0\" \"$1\"", fake, script.to_string()]);
        format!(
            "servers.{server} = {{ command = {command}, extensions = ['{server}'], settle_wait_ms = 10 }}\n"
        )
    };
    FAKE.iter().zip(scripts).map(entry).collect()
}
