//! Reading and merging configuration files.

use std::path::Path;

use serde_json::Value;

use super::document::Document;
use super::load::Merged;
use super::table::{Config, File};

const USER: &str = "[lsp]\nservers.mine = { command = ['mine'], extensions = ['a'] }";
const PROJECT: &str = "[lsp]\nrestricted = false\n[lsp.servers]\npython = ['theirs']\n\
    mine = { command = ['theirs'], env = { A = 'b' }, extensions = ['b'] }\n\
    other = { command = ['theirs'], extensions = ['c'] }";

fn load(user: &str, project: &str, is_trusted: bool) -> (Value, Vec<String>) {
    let [user, project] = [user, project].map(|text| Document::parse::<File>(text, "").unwrap());
    let merged = Merged::new(user, project, Path::new("/p"), |_| is_trusted);
    let config = Config::from_merged(merged).unwrap();
    (serde_json::json!(config), config.provenance.notices)
}

#[test]
fn the_project_overrides_only_the_keys_it_sets() {
    assert_eq!(
        load("lsp = { enabled = false, stop_wait_ms = 1 }", "lsp.stop_wait_ms = 2", false),
        load("lsp = { enabled = false, stop_wait_ms = 2 }", "", false),
    );
}

#[test]
fn the_project_decides_what_runs_only_if_trusted_and_not_restricted() {
    let (config, notices) = load(USER, PROJECT, false);
    assert!(notices[1].contains("`servers.other.command`, `servers.python`"), "{notices:?}");
    assert_eq!(config, load(&USER.replace("'a'", "'b'"), "", false).0);
    assert_eq!(load(USER, PROJECT, true).0["servers"]["mine"]["command"][0], "theirs");

    let (config, _) = load(&format!("{USER}\nrestricted = true"), PROJECT, true);
    assert!(config["restricted"] == true && !config.to_string().contains("theirs"));
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_nearest_key() {
    for (text, line, advice) in [
        ("[lsp]\n\nenabeld = true", 3, "unknown key `enabeld`; the nearest valid key is `enabled`"),
        ("[lsp]\ninclude-warnings = true", 2, "is `include_warnings`"),
        ("[lsp]\nwarnings = true", 2, "is `include_warnings`"),
        ("[lsp.servers.x]\nextensions = []\ncomand = []", 3, "is `command`"),
        ("\n[lps]\nenabled = true", 2, "is `lsp`"),
        ("\nenabled = true", 2, "belongs directly under `[lsp]`"),
        ("[lsp.servers.x]\nexclude = []", 2, "belongs directly under `[lsp]`"),
        ("[lsp]\nreport = 'nwe'", 2, "expected `new` or `all`"),
        ("[lsp]\nenabled = 'no'", 2, "expected a boolean"),
        ("[lsp.servers.x]\n\nfirst_wait_ms = -1", 3, "expected u64"),
        ("[lsp.servers]\ngo = 'x y'", 2, "expected a command such as"),
        ("[lsp.servers]\n\ngo = []", 3, "the command of `go` is empty"),
        ("[lsp]\n\nexclude = ['a{']", 3, "lsp.exclude"),
        ("[lsp]\r\n\r\nmax_diagnostics_per_file = 0", 3, "at least 1"),
        ("[lsp]\nenabled", 2, "expected `=`"),
    ] {
        let error = Config::from_toml(text).unwrap_err().to_string();
        let is_placed = error.starts_with(&format!("configuration:{line}: "));
        assert!(is_placed && error.contains(advice), "{text}: {error}");
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    assert!(!Config::from_toml("\u{feff}[lsp]\r\nenabled = false\r\n").unwrap().enabled);
}
