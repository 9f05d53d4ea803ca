//! The invariants of docs/architecture.md that a search can check.

use std::fs;
use std::path::Path;

/// Each source file's top module and its text, without comments and unit tests.
fn sources() -> Vec<(String, String, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = ignore::Walk::new(&src).flatten().map(ignore::DirEntry::into_path);
    let files = files.filter(|path| {
        path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs")
    });
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&src).unwrap().display().to_string();
        let text = fs::read_to_string(&path).unwrap();
        let code = text
            .split("mod tests {")
            .next()
            .unwrap()
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        (
            name.split(['/', '.']).next().unwrap().to_owned(),
            name,
            code.collect::<Vec<_>>().join("\n"),
        )
    };
    files.map(source).collect()
}

#[test]
fn each_module_uses_only_those_before_it() {
    let lib = include_str!("../../src/lib.rs");
    let order: Vec<_> = lib
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!((order.first(), order.last()), (Some(&"model"), Some(&"cli")));
    for (module, file, code) in sources() {
        let Some(rank) = order.iter().position(|name| *name == module) else { continue };
        for used in code.split("crate::").skip(1) {
            let mut used = used
                .strip_prefix('{')
                .map_or_else(
                    || vec![used],
                    |list| list.split('}').next().unwrap().split(", ").collect(),
                )
                .into_iter();
            assert!(
                used.all(|used| order[..=rank].iter().any(|name| used.starts_with(name))),
                "{file} uses a later module"
            );
        }
    }
}

#[test]
fn servers_are_named_only_in_checkers_and_agents_only_in_agents() {
    let servers = [
        "rust-analyzer",
        "gopls",
        "pyright",
        "tsserver",
        "language-server",
        "clangd",
        "cargo-check",
    ];
    for (module, file, code) in sources() {
        let code = code.to_lowercase();
        assert!(
            module == "checkers" || !servers.iter().any(|name| code.contains(name)),
            "{file} names a server"
        );
        let agents = ["claude", "codex", "gemini", "qwen", "copilot", "opencode", "cursor"];
        assert!(
            module == "agents" || !agents.iter().any(|name| code.contains(name)),
            "{file} names an agent"
        );
    }
}

#[test]
fn the_model_is_pure_and_the_library_prints_nothing() {
    for (module, file, code) in sources() {
        let is_impure = ["fs::", "tokio", "process::", "Instant", "SystemTime", ".exists()"]
            .iter()
            .any(|word| code.contains(word));
        assert!(module != "model" || !is_impure, "{file} is not pure");
        assert!(module == "bin" || !code.contains("println!"), "{file} prints");
    }
}

#[test]
fn handles_can_be_shared_between_threads() {
    fn shareable<T: Clone + Send + Sync + 'static>() {}
    shareable::<aftercheck::LanguageServer>();
    shareable::<aftercheck::Store>();
    shareable::<aftercheck::Workspace>();
    shareable::<aftercheck::Session>();
    shareable::<aftercheck::Tool>();
}
