//! What differs by language: other files, project files, packages, and each server's own traps.

mod clangd;
mod gopls;
mod lua_language_server;
mod pyright;
mod rust_analyzer;
mod typescript_language_server;

use aftercheck::Report;

use super::samples::{self, Sample};
use super::{broke, mended, start, with_servers};
use crate::support::{AMPLE, eventually, told, write_executable};

/// Each replacement in `file` breaks only the given line of the sample's user, which nobody opens.
async fn breaks_the_user(sample: &Sample, file: &str, edits: &[(&str, &str, &[u32])]) {
    let project = with_servers(&sample.files()).committed();
    let agent = project.agent("").await;
    for (from, to, lines) in edits {
        let places: Vec<_> = lines.iter().map(|&line| (sample.user.0, line)).collect();
        broke(&agent.replace(file, from, to).await, &places);
        mended(&agent.replace(file, to, from).await);
    }
    let report = agent.run(&format!("rm {file}")).await;
    assert!(
        !report.findings.is_empty()
            && report.findings.iter().all(|finding| finding.diagnostic.line < 4),
        "{report}"
    );
    mended(&agent.run(&format!("git show HEAD:{file} | grep -v old > {file}")).await);
}
