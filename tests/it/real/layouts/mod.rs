//! Projects as people lay them out. Each module is named after the server that it needs.

mod cargo;
mod clangd;
mod gopls;
mod pyright;
mod ty;
mod typescript_language_server;
mod typescript_native;

use super::{broke, home, mended, with_servers};
use crate::support::{AMPLE, Project, told};

/// A rename in `file` breaks exactly `places`, first with cold servers and then with warm ones, and
/// what was broken before is never told.
async fn breaks_its_siblings(project: &Project, file: &str, name: &str, places: &[(&str, u32)]) {
    let (agent, renamed) = (project.agent("").await, format!("{name}Renamed"));
    for _ in 0..2 {
        broke(&agent.replace(file, name, &renamed).await, places);
        mended(&agent.replace(file, &renamed, name).await);
    }
    told(&agent.session.end_turn().await, "");
}
