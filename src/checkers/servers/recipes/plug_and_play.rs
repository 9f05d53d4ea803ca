//! With Plug'n'Play, Yarn leaves packages in archives. Only the TypeScript that it has patched finds them, and only
//! after its loader has run.

use std::path::PathBuf;

use serde_json::json;

use crate::checkers::discovery::node;
use crate::checkers::servers::options::ServerOptions;
use crate::config::{create_private_dir, write_atomically};
use crate::disk;
use crate::model::version::Version;

/// Writes a script that starts the project's tsserver behind the loader. `None` if the project has no such thing.
pub(super) fn tsserver(options: &ServerOptions) -> Option<PathBuf> {
    let loader =
        node::plug_and_play_loader(&options.root).filter(|_| !options.site.is_restricted)?;
    let lock_file = disk::read_text(&loader.with_file_name("yarn.lock")).ok()?;
    let version = Version::first_in(
        lock_file.split_once("\n\"typescript@patch:")?.1.split_once("version:")?.1,
    )?;
    // The workspace at the top need not depend on it.
    let script = format!(
        "const pnp = require({});\npnp.setup();\nconst own = pnp.getAllLocators().find((it) => it.name === 'typescript');\n\
         require(pnp.getPackageInformation(own).packageLocation + 'lib/tsserver.js');\n",
        json!(loader)
    );
    // The language server reads the version from the package around the script.
    let package = options.build_folder().join("typescript");
    let manifest = json!({"name": "typescript", "version": format!("{}.0", version.minor())});
    create_private_dir(&package.join("lib")).ok()?;
    write_atomically(&package.join("package.json"), manifest.to_string().as_bytes()).ok()?;
    Some(package.join("lib/tsserver.js"))
        .filter(|it| write_atomically(it, script.as_bytes()).is_ok())
}
