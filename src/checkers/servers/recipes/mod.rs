//! How to make each known server prove that its answer is current.

mod answer;
mod bash;
mod biome;
mod clangd;
mod fallback;
mod gopls;
mod json;
mod lua;
mod needs;
mod pyright;
mod query;
mod recipe;
mod ruff;
mod rust_analyzer;
mod select;
mod tsconfig;
mod ty;
mod typescript;
mod typescript_native;
mod vue;
mod yaml;

pub(crate) use self::needs::{Needs, Publishes};
pub(crate) use self::query::Asking;
pub(crate) use self::recipe::Recipe;
pub(crate) use self::select::{fallback, introduced_as, named};
