//! The files that a Rust or Go source has its compiler read, though they are no sources.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::uri::normalize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Embedded {
    /// As it is written. What it is relative to depends on the macro.
    Name(PathBuf),
    /// A glob for files, or for folders with all that is below them.
    Pattern(PathBuf),
}

pub(crate) fn in_rust(path: &Path, text: &str) -> Vec<Embedded> {
    static IN_A_MACRO: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?:include\w*|_file\w*)!\s*\([^;]{0,200}|#!?\[\w+[^\]\n]*=.*"));
    static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#""([\w./-]+\.\w+)""#));
    static WATCHED: LazyLock<Regex> = LazyLock::new(|| regex(r#"rerun-if-changed=([^"{]+)""#));
    let in_macros = || IN_A_MACRO.find_iter(text).map(|it| it.as_str()).collect();
    let places = if path.ends_with("build.rs") { vec![text] } else { in_macros() };
    let names = places.into_iter().flat_map(|it| FILE_NAME.captures_iter(it));
    let watched = WATCHED.captures_iter(text).map(|it| beside(path, &it[1]));
    names.map(|it| Embedded::Name(it[1].trim_start_matches('/').into())).chain(watched).collect()
}

pub(crate) fn in_go(path: &Path, text: &str) -> Vec<Embedded> {
    let directives = text.lines().filter_map(|line| line.trim_start().strip_prefix("//go:embed "));
    let patterns =
        directives.flat_map(|it| shlex::split(&it.replace('`', "\"")).unwrap_or_default());
    patterns.map(|it| beside(path, it.trim_start_matches("all:"))).collect()
}

fn beside(source: &Path, pattern: &str) -> Embedded {
    Embedded::Pattern(normalize(&source.with_file_name(pattern)))
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::Embedded::{Name, Pattern};
    use super::*;

    #[test]
    fn what_is_only_opened_at_run_time_is_not_embedded() {
        let text = "const A: &str = include_str!(concat!(\n  env!(\"DIR\"), \"/a.txt\"));\n\
            #[template(path = \"b.html\")] struct B;\nfn f() { open(\"c.txt\"); }";
        assert_eq!(
            in_rust("/p/lib.rs".as_ref(), text),
            [Name("a.txt".into()), Name("b.html".into())]
        );
        let text = "open(\"c.txt\"); println!(\"cargo:rerun-if-changed=proto\");";
        assert_eq!(
            in_rust("/p/build.rs".as_ref(), text),
            [Name("c.txt".into()), Pattern("/p/proto".into())]
        );
        let text = "//go:embed all:web \"a b.txt\"\nvar f embed.FS // go:embed no";
        assert_eq!(
            in_go("/p/a.go".as_ref(), text),
            [Pattern("/p/web".into()), Pattern("/p/a b.txt".into())]
        );
    }
}
