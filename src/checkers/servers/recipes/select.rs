//! Which recipe a server gets.

use std::sync::Arc;

use super::fallback::Fallback;
use super::recipe::Recipe;
use super::{
    astro, bash, biome, clangd, css, deno, eslint, gopls, hosted, intelephense, jdtls, json,
    kotlin, lua, pyright, ruff, rust_analyzer, svelte, ty, typescript, typescript_native, vue,
    yaml,
};

/// The recipe for an executable's name.
pub(crate) fn named(name: &str) -> Option<Arc<dyn Recipe>> {
    // Distributions add a version, as in `clangd-18`.
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-');
    Some(match name.to_ascii_lowercase().as_str() {
        "aftercheck-host" => Arc::new(hosted::Compiler),
        "astro-ls" => Arc::new(astro::Astro),
        "bash-language-server" => Arc::new(bash::Bash),
        "biome" => Arc::new(biome::Biome::default()),
        "clangd" => Arc::new(clangd::Clangd::default()),
        "deno" => Arc::new(deno::Deno),
        "eslint" => Arc::new(eslint::Eslint::default()),
        "gopls" => Arc::new(gopls::Gopls::default()),
        "intelephense" => Arc::new(intelephense::Intelephense::default()),
        "jdtls" => Arc::new(jdtls::Jdtls),
        "kotlin-language-server" => Arc::new(kotlin::Kotlin),
        "lua-language-server" => Arc::new(lua::Lua::default()),
        "pyright" | "pyright-langserver" => Arc::new(pyright::PYRIGHT),
        "basedpyright" | "basedpyright-langserver" => Arc::new(pyright::BASEDPYRIGHT),
        "ruff" => Arc::new(ruff::Ruff),
        "rust-analyzer" => Arc::new(rust_analyzer::RustAnalyzer::default()),
        "svelteserver" => Arc::new(svelte::Svelte::default()),
        "tsc" | "tsgo" => Arc::new(typescript_native::Native),
        "ty" => Arc::new(ty::Ty::default()),
        "typescript-language-server" => Arc::new(typescript::TypeScript::default()),
        "vscode-css-language-server" | "vscode-css-languageserver" => Arc::new(css::Css),
        "vscode-json-language-server" | "vscode-json-languageserver" => Arc::new(json::Json),
        "vue-language-server" => Arc::new(vue::Vue),
        "yaml-language-server" => Arc::new(yaml::Yaml),
        _ => return None,
    })
}

/// The recipe for a `serverInfo.name`.
pub(crate) fn introduced_as(name: &str) -> Option<Arc<dyn Recipe>> {
    named(match name {
        "typescript" | "typescript-go" => "tsc",
        "deno-language-server" => "deno",
        "biome_lsp" => "biome",
        "@vue/language-server" => "vue-language-server",
        name => name,
    })
}

pub(crate) fn fallback() -> Arc<dyn Recipe> {
    Arc::new(Fallback)
}
