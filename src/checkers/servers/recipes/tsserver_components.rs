//! What tsserver needs in order to read components, through `components_plugin.cjs`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::frameworks;
use super::tsserver::tsserver;
use crate::checkers::discovery::node;
use crate::checkers::language::is_a_component;
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Gap, Overlays};
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::decode::items;

#[derive(Default)]
pub(super) struct Components {
    /// The unsaved texts of those that it only imports.
    drafts: Mutex<Overlays>,
    /// Whether tsserver may hold any such text.
    has_drafts: AtomicBool,
    /// Those that were open but not on disk at the last question.
    unsaved: Mutex<BTreeSet<PathBuf>>,
}

impl Components {
    pub(super) fn set_drafts(&self, drafts: Overlays) {
        *self.drafts.lock() = drafts;
    }

    /// Imports go on leading to an unsaved component after it has been closed.
    pub(super) async fn forget_closed(&self, client: &Client) -> Result<(), ServerError> {
        let mut unsaved: BTreeSet<_> = client.state().documents.keys().cloned().collect();
        unsaved.retain(|path| is_a_component(path) && !path.exists());
        if !self.unsaved.lock().is_subset(&unsaved) {
            tsserver(client, "reloadProjects", json!({})).await?;
        }
        *self.unsaved.lock() = unsaved;
        Ok(())
    }

    /// Our plugin takes them only once a project has loaded it.
    pub(super) async fn show_drafts(&self, client: &Client) -> Result<(), ServerError> {
        let drafts = self.drafts.lock().clone();
        if !self.has_drafts.fetch_or(!drafts.is_empty(), Ordering::Relaxed) && drafts.is_empty() {
            return Ok(());
        }
        let texts = drafts
            .iter()
            .map(|(path, text)| (path.to_string_lossy(), text.as_deref().unwrap_or_default()));
        match tsserver(client, "aftercheck:drafts", texts.collect()).await {
            // Without the plugin it reads no components.
            Ok(_) | Err(ServerError::Refused { .. }) => {}
            Err(error) => return Err(error),
        }
        self.has_drafts.store(!drafts.is_empty(), Ordering::Relaxed);
        Ok(())
    }
}

/// The frameworks whose components the project of a loaded file can read.
pub(super) async fn frameworks_of(client: &Client, path: &Path) -> Result<Vec<Value>, ServerError> {
    match tsserver(client, "aftercheck:frameworks", json!({"file": path.to_string_lossy()})).await {
        Ok(response) => Ok(items(&response["body"]).to_vec()),
        // The plugin is not loaded.
        Err(ServerError::Refused { .. }) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// Why a Vue file is not checked.
pub(super) fn without_the_plugin(options: &ServerOptions, path: &Path) -> Gap {
    let why = frameworks::missing_framework(path);
    Gap::lasting(why.as_deref().unwrap_or(if options.site.is_restricted {
        "Vue's plugin would run the project's code, which `restricted` forbids"
    } else if node::package_near(path, "vue").is_none() {
        "`vue` is not installed, so its script and types are not checked; run `npm install vue`"
    } else {
        "TypeScript needs Vue's plugin for it; ask the user to run `aftercheck install vue`"
    }))
}
