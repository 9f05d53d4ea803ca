//! The invariants of docs/architecture.md that the source text shows.

mod module_graph;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use self::module_graph::ModuleGraph;

/// Each source file's top module and its text, without comments and unit tests.
fn sources() -> Vec<(String, String, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = ignore::Walk::new(&src).flatten().map(ignore::DirEntry::into_path);
    let files = files.filter(|path| {
        path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs")
    });
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&src).unwrap().display().to_string().replace('\\', "/");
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

fn the_library() -> ModuleGraph {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    ModuleGraph::load(&|file| fs::read_to_string(src.join(file)).ok())
}

fn crate_of(files: &[(&str, &str)]) -> ModuleGraph {
    ModuleGraph::load(&|file| {
        files.iter().find(|(name, _)| Path::new(name) == file).map(|(_, text)| (*text).to_owned())
    })
}

fn listed(lines: BTreeSet<String>) -> String {
    Vec::from_iter(lines).join("\n")
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let cycles = listed(the_library().cycles());
    assert!(cycles.is_empty(), "these files import each other:\n{cycles}");
}

#[test]
fn inherent_impls_lie_in_their_types_file_or_its_modules_folder() {
    let strays = listed(the_library().stray_impls());
    assert!(strays.is_empty(), "these lie outside their type's module:\n{strays}");
}

#[test]
fn the_cycle_finder_tells_a_use_from_a_re_export() {
    const PARENT_AND_CHILD: &str = "a/b.rs -> a/mod.rs -> a/b.rs";
    const SIBLINGS: &str = "a/b.rs -> a/c.rs -> a/b.rs";
    const ALL_THREE: &str = "a/b.rs -> a/c.rs -> a/mod.rs -> a/b.rs";
    for (parent, b, c, expected) in [
        ("", "use super::A;", "use super::b::B;", ""),
        ("pub use b::B;", "use super::A;", "", ""),
        ("use b::B;", "pub(super) fn f() {}", "", ""),
        ("fn f(b: u8) -> u8 { b }", "use super::A;", "", ""),
        ("use b::B;", "#[cfg(test)] mod tests { use super::super::A; }", "", ""),
        ("pub use c::C; use b::B;", "use super::C;", "", ""),
        ("use b::B;", "use super::A;", "", PARENT_AND_CHILD),
        ("use b::B;", "use super::*;", "", PARENT_AND_CHILD),
        ("pub use b::B; fn f(_: B) {}", "use super::A;", "", PARENT_AND_CHILD),
        ("fn f(_: b::B) {}", "fn f() { vec![(1, crate::a::A)]; }", "", PARENT_AND_CHILD),
        ("pub use c::C as D;", "use crate::a::D;", "use super::{b::{self}};", SIBLINGS),
        ("pub use c::*;", "use crate::a::C;", "mod inner { type T = crate::a::b::B; }", SIBLINGS),
        ("use self::b::B;", "use super::c::C;", "use super::A;", ALL_THREE),
    ] {
        let graph = crate_of(&[
            ("lib.rs", "mod a;"),
            (
                "a/mod.rs",
                &format!("mod b; #[cfg_attr(unix, path = \"c.rs\")] mod c; struct A; {parent}"),
            ),
            ("a/b.rs", &format!("pub struct B; {b}")),
            ("a/c.rs", &format!("pub struct C; {c}")),
        ]);
        assert_eq!(listed(graph.cycles()), expected, "{parent} / {b} / {c}");
    }
}

#[test]
fn an_impl_outside_its_types_module_is_found() {
    let graph = crate_of(&[
        ("lib.rs", "mod a; mod b;"),
        ("a.rs", "mod child; pub struct A; impl A {}"),
        ("a/child.rs", "impl super::A {}"),
        ("b.rs", "use crate::a::A; impl A {} impl Clone for crate::a::A {}"),
    ]);
    assert_eq!(listed(graph.stray_impls()), "impl A in b.rs");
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
fn the_sessions_decisions_do_no_io_and_one_place_knows_which_checkers_cover_their_root() {
    const EDGES: [&str; 6] = ["mod", "observer", "route", "runner", "wait", "worker"];
    for (module, file, code) in sources() {
        let is_an_edge = EDGES.iter().any(|name| file == format!("session/{name}.rs"));
        let must_be_pure = (module == "session" && !is_an_edge) || file == "delta/classify.rs";
        let signs =
            ["fs::", "disk::", "tokio", "async", "::now()", ".elapsed()", ".exists()", ".lock()"];
        assert!(!must_be_pure || !signs.iter().any(|it| code.contains(it)), "{file} is not pure");
        let may_know = ["checkers/spec.rs", "delta/scope.rs"].contains(&&*file);
        assert!(may_know || !code.contains("whole_project"), "{file} reads `whole_project`");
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
