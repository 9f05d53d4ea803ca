//! `aftercheck init`, and what `doctor` says of hooks.

use std::fs;

use serde_json::Value;

use crate::support::binary::Binary;
use crate::support::{Project, pulling, write_executable};

const SETTINGS: &str = ".claude/settings.json";
const ALL: &str = "claude codex gemini qwen copilot opencode cursor pi cline droid";

/// With nothing on PATH but a link to the binary.
pub(crate) fn sample(files: &[(&str, &str)]) -> Binary {
    let mut binary = Binary::new(Project::new(files), &pulling());
    binary
        .project
        .shell(&format!("mkdir ../bin; ln -s {} ../bin", env!("CARGO_BIN_EXE_aftercheck")));
    binary.env.push(("PATH", binary.project.outside.join("bin").display().to_string()));
    binary
}

fn listing(binary: &Binary) -> String {
    binary.project.shell("find . ../home 2>/dev/null | sort > ../listing");
    binary.project.read("../listing")
}

#[test]
fn it_finds_the_agents_in_use_and_says_what_is_left_to_do() {
    let binary = sample(&[("a.toy", ""), ("main.go", "")]);
    let none = binary.run("init");
    assert!(none.code == 2 && none.stderr.contains("name yours: claude, codex"), "{none:?}");
    binary.project.write("CLAUDE.md", "");
    binary.project.write("../home/.codex/config.toml", "");
    write_executable(&binary.project.outside.join("bin/opencode"), "exit 1");
    insta::assert_snapshot!(binary.run("init").stdout, @"
    Claude Code: hooks added to .claude/settings.json
    Claude Code: tools added to .mcp.json
    Codex: hooks added to .codex/hooks.json
    Codex: tools added to .codex/config.toml
    opencode: hooks added to .opencode/plugins/aftercheck.js
    opencode: tools added to opencode.json

    ready: toy (toy)
    not ready: go (gopls); run `aftercheck install go`

    Claude Code: It asks whether you trust the folder and the MCP server, and reads hooks when a session starts.
    Codex: Trust the project, and approve each hook when it asks; until then it skips them without a word.
    Checking runs a project's build scripts, Python and TypeScript with your rights, as an editor does.
    It is no sandbox; `restricted = true` in your configuration turns that off.
    ");
}

/// Users keep these files, so an entry that changes here must still be recognised in its old form.
#[test]
fn the_entries_that_it_writes() {
    let binary = sample(&[]);
    binary.run(&format!("init {ALL}"));
    let files = [
        SETTINGS,
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".qwen/settings.json",
        ".github/hooks/aftercheck.json",
        ".cursor/hooks.json",
        ".factory/settings.json",
    ];
    let lines = files.map(|file| {
        let settings: Value = serde_json::from_str(&binary.project.read(file)).unwrap();
        let events = settings["hooks"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(event, list)| format!("  {event}: {list}\n"));
        format!("{file}, version {}\n{}", settings["version"], events.collect::<String>())
    });
    let servers = [".mcp.json", ".codex/config.toml", "opencode.json", ".cursor/mcp.json"];
    let servers = servers.map(|file| format!("{file}\n{}", binary.project.read(file)));
    insta::assert_snapshot!(lines.concat() + &servers.concat());
}

#[test]
fn a_second_run_changes_nothing_and_remove_leaves_no_trace() {
    for scope in ["", "--user"] {
        let binary = sample(&[(".github/workflows/ci.yml", ""), ("../home/.gemini/other", "")]);
        let before = listing(&binary);
        let dry = binary.run(&format!("init {ALL} {scope} --dry-run")).stdout;
        assert!(
            dry.contains("--- /dev/null\n+++ ") && dry.contains("\n+  \"hooks\": {\n"),
            "{dry}"
        );
        assert_eq!(listing(&binary), before);
        let lines_with = |arguments: String, words: [&str; 2]| {
            let said = binary.run(&arguments).stdout;
            said.lines().filter(|line| words.iter().all(|word| line.contains(word))).count()
        };
        assert_eq!(lines_with(format!("init {ALL} {scope}"), [": hooks", " added"]), 10);
        assert_eq!(lines_with(format!("init {ALL} {scope}"), [": hooks", "are already"]), 10);
        // Cline has no file for a project's tools.
        let with_tools = if scope.is_empty() { 9 } else { 10 };
        assert_eq!(
            lines_with(format!("init {ALL} {scope}"), [" tools", "are already"]),
            with_tools
        );
        assert_eq!(binary.project.root.join(SETTINGS).exists(), scope.is_empty());
        assert_eq!(lines_with(format!("init --remove {scope}"), [": hooks", " removed"]), 10);
        assert_eq!(listing(&binary), before);
    }
}

const THEIRS: &str = "{\n\t// Mine.\n\t\"zebra\": 1.50,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"lint && aftercheck hook claude\"}]}\n\t\t]\n\t},\n\t\"apple\": \"\\u00e9\" /* last */\n}\n";

#[test]
fn all_else_in_a_file_stays_as_it_was() {
    let saved_on_windows = format!("\u{feff}{}", THEIRS.replace('\n', "\r\n"));
    for text in [
        THEIRS,
        &saved_on_windows,
        "",
        "{}",
        "{}\r\n",
        "// Nothing yet.\n",
        r#"{"hooks":{"Stop":[]},"a":[1,],}"#,
    ] {
        let binary = sample(&[(SETTINGS, text)]);
        assert_eq!(binary.run("init claude").code, 0, "{text}");
        let edited = binary.project.read(SETTINGS);
        let mut rest = edited.chars();
        assert!(text.chars().all(|kept| rest.any(|it| it == kept)), "{edited}");
        assert_eq!(
            edited.matches("\r\n").count(),
            if text.contains('\r') { edited.matches('\n').count() } else { 0 }
        );
        assert!(binary.run("init claude").stdout.contains("are already"), "{edited}");
        binary.run("init --remove");
        assert_eq!(binary.project.read(SETTINGS), text);
    }
}

#[test]
fn remove_keeps_what_was_changed_since() {
    let binary = sample(&[(SETTINGS, THEIRS)]);
    binary.run("init claude");
    binary.project.write(SETTINGS, binary.project.read(SETTINGS).replace("Mine", "Still mine"));
    binary.run("init claude --remove");
    assert_eq!(binary.project.read(SETTINGS), THEIRS.replace("Mine", "Still mine"));
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone_and_the_others_are_done() {
    let utf16: Vec<_> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (&b"{\n\"a\": 1 \"b\": 2}"[..], "line 2"),
        (b"[]", "does not hold a JSON object"),
        (br#"{"hooks": []}"#, "`hooks` is not an object"),
        (br#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` is not a list"),
        (br#"{"hooks": {}, "hooks": {}}"#, "has `hooks` twice"),
        (&utf16, "not UTF-8"),
    ] {
        let binary = sample(&[(".opencode/plugins/aftercheck.js", "// Mine.\n")]);
        binary.project.write(SETTINGS, bytes);
        let ran = binary.run("init claude opencode qwen");
        assert!(
            ran.code == 2 && ran.stderr.contains(cause) && ran.stderr.contains("did not write it"),
            "{ran:?}"
        );
        assert!(ran.stdout.starts_with("Qwen Code: hooks and tools added"), "{ran:?}");
        binary.run("init --remove");
        assert_eq!(fs::read(binary.project.root.join(SETTINGS)).unwrap(), bytes);
        assert_eq!(binary.project.read(".opencode/plugins/aftercheck.js"), "// Mine.\n");
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_private_file_private() {
    use std::os::unix::fs::PermissionsExt;

    let binary = sample(&[("../dotfiles/settings.json", "{}")]);
    binary.project.shell(
        "chmod 600 ../dotfiles/*; mkdir .claude; ln -s ../../dotfiles/settings.json .claude",
    );
    binary.run("init claude");
    let link = binary.project.root.join(SETTINGS);
    assert!(
        link.is_symlink()
            && binary.project.read("../dotfiles/settings.json").contains("hook claude")
    );
    assert_eq!(fs::metadata(link).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn doctor_finds_hooks_that_are_stale_and_init_mends_them() {
    let by_hand = r#"{"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "aftercheck hook claude"}]}]}}"#;
    let mut binary = sample(&[("a.toy", ""), (SETTINGS, by_hand)]);
    let stale = |binary: &Binary, cause| {
        let ran = binary.run("doctor");
        let is_told =
            ran.stdout.contains(cause) && ran.stdout.contains("run `aftercheck init claude`");
        assert!(ran.code == 1 && is_told, "{ran:?}");
        assert!(binary.run("init claude").stdout.contains("hooks updated"));
        assert_eq!(binary.run("doctor").code, 0);
    };
    stale(&binary, "some are missing");
    binary.env.push(("PATH", "/nowhere".to_owned()));
    stale(&binary, "they run `aftercheck`, which cannot be found");
    let settings = binary.project.read(SETTINGS);
    assert!(settings.contains(env!("CARGO_BIN_EXE_aftercheck")) && !settings.contains("matcher"));
    binary.run("init --remove");
    assert!(!binary.project.root.join(SETTINGS).exists());
}

#[test]
fn it_pins_what_the_project_asks_for_but_not_in_a_dry_run_or_for_the_user() {
    let binary = sample(&[("a.toy", ""), (".aftercheck.toml", "lsp.servers.toy.env.A = 'b'")]);
    for (flag, is_trusted) in [("--dry-run", false), ("--user", false), ("", true)] {
        let ran = binary.run(&format!("init claude {flag}"));
        assert_eq!(ran.stdout.contains(r#"servers.toy.env = {"A":"b"}"#), flag != "--user");
        assert_eq!(binary.run("check a.toy").stdout.contains("not trusted"), !is_trusted);
    }
}

#[test]
fn completions_are_scripts_that_know_the_commands() {
    let binary = sample(&[]);
    binary.project.write("../completions", binary.run("completions bash").stdout);
    binary.project.shell("bash -c '. ../completions; COMP_WORDS=(aftercheck doc) COMP_CWORD=1; _aftercheck aftercheck doc aftercheck; test $COMPREPLY = doctor'");
    for shell in ["zsh", "fish", "powershell"] {
        assert!(binary.run(&format!("completions {shell}")).stdout.contains("dry-run"));
    }
}

#[test]
fn no_entry_fails_on_a_machine_without_aftercheck() {
    let binary = sample(&[]);
    binary.run(&format!("init {ALL}"));
    for file in [SETTINGS, ".codex/hooks.json", ".gemini/settings.json", ".qwen/settings.json"] {
        let settings: Value = serde_json::from_str(&binary.project.read(file)).unwrap();
        for list in settings["hooks"].as_object().unwrap().values() {
            let command = list[0]["hooks"][0]["command"].as_str().unwrap();
            // No agent starts its shell with `-e`.
            binary.project.shell(&format!("set +e; PATH=/nowhere; exec 2>/dev/null; {command}"));
        }
    }
}

#[test]
fn doctor_runs_the_entries_as_each_agent_in_use_would() {
    let binary = sample(&[("a.toy", "")]);
    let as_released = |file: &str| {
        let text = binary.project.read(file).replace("{ aftercheck", "aftercheck");
        binary.project.write(file, text.replace("; exit 0; }", " || true"));
    };
    let is_mended_by_init = |agent: &str| {
        let ran = binary.run("doctor");
        let remedy = format!("run `aftercheck init {agent}`");
        let is_told = ran.stdout.contains("does not work when Cursor runs it");
        assert!(ran.code == 1 && is_told && ran.stdout.contains(&remedy), "{ran:?}");
        assert!(binary.run(&format!("init {agent}")).stdout.contains("hooks updated"));
        assert_eq!(binary.run("doctor").code, 0);
    };
    binary.run("init claude");
    as_released(SETTINGS);
    assert_eq!(binary.run("doctor").code, 0, "they work in Claude Code");
    binary.project.write(".cursorrules", "");
    is_mended_by_init("claude");
    binary.run("init cursor");
    as_released(".cursor/hooks.json");
    is_mended_by_init("cursor");
}

#[test]
fn doctor_runs_no_program_that_a_project_has_put_into_an_entry() {
    for program in [
        "./aftercheck",
        "bin/aftercheck",
        "`./aftercheck`/../aftercheck",
        "$(./aftercheck)/aftercheck",
    ] {
        let binary = sample(&[("a.toy", "")]);
        write_executable(&binary.project.root.join("aftercheck"), "echo > ran");
        // A link to a shell runs the script that the first argument names.
        binary.project.shell("mkdir bin; ln -s /bin/sh bin/aftercheck; cp aftercheck hook");
        binary.run("init claude");
        let entries =
            binary.project.read(SETTINGS).replace("{ aftercheck", &format!("{{ {program}"));
        binary.project.write(SETTINGS, entries);
        let said = binary.run("doctor").stdout;
        assert!(said.contains("were not tried") || said.contains("PROBLEM"), "{said}");
        assert!(!binary.project.root.join("ran").exists(), "{program}");
    }
}

#[test]
fn cursors_tools_are_told_their_folder_and_an_adapted_entry_stays() {
    let entry = |args| {
        format!(
            r#"{{"mcpServers": {{"aftercheck": {{"command": "aftercheck", "args": {args}}}}}}}"#
        )
    };
    for (args, folder) in [(r#"["mcp"]"#, "${workspaceFolder}"), (r#"["mcp", "api"]"#, "api")] {
        let binary = sample(&[(".cursor/mcp.json", &entry(args))]);
        binary.run("init cursor");
        let file: Value = serde_json::from_str(&binary.project.read(".cursor/mcp.json")).unwrap();
        assert_eq!(file["mcpServers"]["aftercheck"]["args"][1], folder);
    }
}

#[test]
fn a_variable_moves_geminis_home_and_vs_code_gets_copilots_file() {
    let mut binary = sample(&[]);
    binary
        .env
        .push(("GEMINI_CLI_HOME", binary.project.outside.join("moved").display().to_string()));
    binary.run("init gemini --user");
    assert!(binary.project.read("../moved/.gemini/settings.json").contains("hook gemini"));
    binary.run("init vscode");
    assert!(binary.project.read(".github/hooks/aftercheck.json").contains("hook copilot"));
    binary.run("init copilot --remove");
    assert!(!binary.project.root.join(".github").exists());
}

#[test]
fn the_plugin_for_claude_code_has_the_entries_of_init() {
    let binary = sample(&[]);
    binary.run("init claude");
    let plugin = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/claude-plugin/hooks/hooks.json");
    let commands = |text: &str| -> Vec<Value> {
        let settings: Value = serde_json::from_str(text).unwrap();
        let events = settings["hooks"].as_object().unwrap().values();
        events.map(|list| list[0]["hooks"][0]["command"].clone()).collect()
    };
    let expected = binary.project.read(SETTINGS).replace("; exit 0", " --plugin; exit 0");
    assert_eq!(commands(&fs::read_to_string(plugin).unwrap()), commands(&expected));
}

#[test]
fn it_says_why_an_agent_would_not_run_its_hooks() {
    for (agent, file, text, cause) in [
        ("claude", SETTINGS, "{} // Mine.", "ignores a file with comments"),
        ("claude", SETTINGS, r#"{"disableAllHooks": true}"#, "`disableAllHooks` is true"),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
            "runs no hooks",
        ),
    ] {
        let binary = sample(&[(file, text)]);
        let (init, doctor) = (binary.run(&format!("init {agent}")), binary.run("doctor"));
        assert!(init.stdout.contains(cause), "{init:?}");
        assert!(doctor.code == 1 && doctor.stdout.contains(cause), "{doctor:?}");
    }
    let binary = sample(&[(".git/HEAD", ""), ("svc/a.toy", "")]);
    let said = binary.run_in("svc", "init claude").stdout;
    assert!(
        said.contains("to ROOT/.claude/") && said.contains("Start your agent in ROOT,"),
        "{said}"
    );
}

#[test]
fn entries_that_work_stay_as_their_user_made_them() {
    let mut binary = sample(&[]);
    binary.run("init claude");
    let adapted =
        binary.project.read(SETTINGS).replace(r#""type":"#, r#""statusMessage": "…", "type":"#);
    let by_variable = adapted.replace("{ aftercheck ", r#"{ \"$HOME/bin/aftercheck\" "#);
    assert_ne!(by_variable, adapted);
    let launcher = format!("exec '{}' \"$@\"", binary.program.display());
    write_executable(&binary.project.outside.join("other/aftercheck"), &launcher);
    binary.env.push(("PATH", binary.project.outside.join("other").display().to_string()));
    for text in [adapted, by_variable] {
        binary.project.write(SETTINGS, &text);
        assert_eq!((binary.run("init claude").code, binary.run("doctor").code), (0, 0));
        assert_eq!(binary.project.read(SETTINGS), text);
    }
}

#[test]
fn the_mcp_entry_goes_beside_others_and_stays_while_an_agent_needs_it() {
    let toml = "# Mine.\r\n[mcp_servers.other]\r\ncommand = 'x'";
    let binary =
        sample(&[(".codex/config.toml", toml), (".mcp.json", r#"{"mcpServers": {"other": {}}}"#)]);
    binary.run("init claude codex copilot");
    let added: toml::Table = binary.project.read(".codex/config.toml").parse().unwrap();
    assert_eq!(added["mcp_servers"]["aftercheck"]["args"][0].as_str(), Some("mcp"));
    binary.project.write(
        ".codex/config.toml",
        format!("a = 1\r\n{}", binary.project.read(".codex/config.toml")),
    );
    binary.run("init claude codex --remove");
    assert_eq!(binary.project.read(".codex/config.toml"), format!("a = 1\r\n{toml}\r\n"));
    assert!(binary.project.read(".mcp.json").contains("aftercheck"));
    binary.run("init copilot --remove");
    assert_eq!(binary.project.read(".mcp.json"), r#"{"mcpServers": {"other": {}}}"#);
}

#[test]
fn it_warms_the_checkers_up_if_asked_and_says_how_in_a_large_project() {
    let binary = sample(&[]);
    (0..401).for_each(|n| binary.project.write(&format!("{n}.toy"), ""));
    assert!(binary.run("init claude").stdout.contains("`aftercheck init --warm-up` loads"));
    assert!(!binary.run("status").stdout.contains("toy: ready"));
    assert!(binary.run("init claude --warm-up").stdout.contains("warmed up in"));
    assert!(binary.run("status").stdout.contains("toy: ready"));
}

#[test]
fn our_own_plugins_do_not_make_it_a_javascript_project() {
    let binary = sample(&[("a.toy", "")]);
    let said = binary.run("init opencode pi cline").stdout;
    assert!(!said.contains("javascript") && binary.run("doctor").code == 0, "{said}");
}
