//! All tests, those against the real servers included.

use anyhow::{Result, ensure};

use crate::{cargo, install};

const SERVERS: [&str; 6] = [
    "clangd",
    "gopls",
    "lua-language-server",
    "pyright",
    "rust-analyzer",
    "typescript-language-server",
];

pub fn run() -> Result<()> {
    ensure!(cargo(&["build"]).status()?.success(), "the build failed");
    let mut test = cargo(&["test", "--workspace", "--no-fail-fast", "--", "--include-ignored"]);
    let mut skipped = Vec::new();
    for server in SERVERS {
        if !install(server)? {
            // Each server's tests are in modules named after it.
            test.args(["--skip", &format!("::{}::", server.replace('-', "_"))]);
            skipped.push(server);
        }
    }
    let passed = test.status()?.success();
    for server in &skipped {
        eprintln!("skipped: the tests against {server}, which could not be installed");
    }
    ensure!(passed, "some tests failed");
    let is_ci = std::env::var("CI").is_ok_and(|value| value == "true");
    ensure!(skipped.is_empty() || !is_ci, "with CI=true, no server may be skipped");
    Ok(())
}
