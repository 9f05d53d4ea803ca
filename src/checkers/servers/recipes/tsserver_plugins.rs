//! The plugins of ours that tsserver loads.

use std::path::Path;

use serde_json::{Value, json};

use crate::checkers::built_in::BUILT_IN;
use crate::checkers::servers::options::ServerOptions;
use crate::config::{create_private_dir, write_if_changed};

/// The `plugins` of its initialization options.
pub(super) fn entries(options: &ServerOptions) -> Vec<Value> {
    let folder = options.build_folder();
    let declarations =
        entry(&folder, "aftercheck-declarations", include_bytes!("declarations_plugin.cjs"));
    let own = entry(&folder, "aftercheck-own-projects", include_bytes!("own_projects_plugin.cjs"));
    // A framework's plugin runs the project's compiler and configuration.
    let components = (!options.site.is_restricted)
        .then(|| entry(&folder, "aftercheck-components", include_bytes!("components_plugin.cjs")));
    [declarations, own, components.flatten()].into_iter().flatten().collect()
}

/// What our plugins need to know: where to look for the frameworks' own after the project, and what is the server's.
pub(super) fn variables(options: &ServerOptions) -> Vec<(&'static str, String)> {
    let with_one = BUILT_IN.servers.iter().filter(|spec| spec.plugin.is_some());
    let installed: Vec<_> = with_one.map(|spec| options.site.state.server(&spec.name)).collect();
    let folders: Vec<_> =
        installed.iter().chain([&options.program]).map(|it| it.to_str()).collect();
    let places = [options.root.to_str(), options.site.workspace.to_str()];
    vec![
        ("AFTERCHECK_PLUGIN_FOLDERS", json!(folders).to_string()),
        ("AFTERCHECK_ROOT_AND_WORKSPACE", json!(places).to_string()),
    ]
}

/// tsserver loads a plugin only as a package.
fn entry(folder: &Path, name: &str, source: &[u8]) -> Option<Value> {
    let package = folder.join("node_modules").join(name);
    create_private_dir(&package).ok()?;
    write_if_changed(&package.join("index.js"), source).ok()?;
    // The server passes on only the documents of a language that some plugin names.
    Some(json!({"name": name, "location": folder.to_str()?, "languages": ["vue"]}))
}
