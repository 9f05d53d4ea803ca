//! An agent loop on the library. Its scripted model breaks a sample project and then repairs it,
//! and each request that a real model would get is printed.

use std::error::Error;
use std::fs;
use std::path::Path;

use aftercheck::{Config, Outcome, ToolCall, Workspace};
use serde_json::{Value, json};

const SAMPLE: [(&str, &str); 3] = [
    ("Cargo.toml", "[package]\nname = \"sample\"\nedition = \"2021\"\n\n[workspace]\n"),
    ("src/main.rs", "mod shapes;\n\nfn main() {\n    println!(\"{}\", shapes::area(3));\n}\n"),
    ("src/shapes.rs", "pub fn area(side: u32) -> u32 { side * side }\n"),
];

/// The arguments of the model's `edit_file` calls. The first forgets a caller in another file.
fn scripted_model() -> [Value; 2] {
    [
        json!({"path": "src/shapes.rs", "old": "(side: u32) -> u32 { side * side }", "new": "(w: u32, h: u32) -> u32 { w * h }"}),
        json!({"path": "src/main.rs", "old": "area(3)", "new": "area(3, 4)"}),
    ]
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().join("sample");
    fs::create_dir_all(root.join("src"))?;
    for (name, text) in SAMPLE {
        fs::write(root.join(name), text)?;
    }
    let mut config = Config::default();
    config.state_dir = Some(scratch.path().join("state"));
    // A real agent would go on after five seconds, and get a slow result with a later call.
    config.poll_after_edit_ms = 120_000;
    let workspace = Workspace::open(&root, config).await?;
    let session = workspace.session();

    let mut messages = vec![("user", "Make `area` work for rectangles.".to_owned())];
    for arguments in scripted_model() {
        messages.push(("assistant", format!("edit_file {arguments}")));

        let call = ToolCall::new("edit_file", &arguments);
        session.before_tool(&call).await;
        edit_file(&root, &arguments)?;
        session.after_tool(&call, Outcome::Succeeded).await;
        messages.push(("tool", "ok".to_owned()));

        let report = session.take_report().await;
        if report.is_empty() || !report.verdict.is_complete() {
            return Err(format!("the edit was not checked:\n{report}").into());
        }
        messages.push(("user", report.to_string()));
        print_request(&messages);
    }
    drop(session);
    workspace.shut_down().await;
    Ok(())
}

fn edit_file(root: &Path, arguments: &Value) -> std::io::Result<()> {
    let [path, old, new] =
        ["path", "old", "new"].map(|key| arguments[key].as_str().unwrap_or_default());
    fs::write(root.join(path), fs::read_to_string(root.join(path))?.replace(old, new))
}

fn print_request(messages: &[(&str, String)]) {
    println!("── The model's next request ──");
    for (role, content) in messages {
        println!("{role:>9}: {}", content.replace('\n', "\n           "));
    }
    println!();
}
