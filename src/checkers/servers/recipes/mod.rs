//! How to make each known server prove that its answer is current.

mod answer;
mod astro;
mod bash;
mod biome;
mod clangd;
mod css;
mod deno;
mod eslint;
mod fallback;
mod frameworks;
mod gopls;
mod hosted;
mod intelephense;
mod jdtls;
mod json;
mod lua;
mod plug_and_play;
mod pyright;
mod query;
mod recipe;
mod requirements;
mod ruff;
mod rust_analyzer;
mod select;
mod svelte;
mod tsconfig;
mod tsserver_plugins;
mod ty;
mod typescript;
mod typescript_native;
mod vue;
mod yaml;

pub(crate) use self::query::Query;
pub(crate) use self::recipe::Recipe;
pub(crate) use self::requirements::{PublishTrust, Requirements};
pub(crate) use self::select::{fallback, introduced_as, named};
