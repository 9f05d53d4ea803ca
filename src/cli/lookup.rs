//! `aftercheck hover`, `definition`, `references`, `complete` and `symbols`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::args::{LookupArgs, PlaceArgs, SimpleFormat};
use super::context::{working_dir, workspace_root};
use super::exit::Exit;
use super::terminal::{complain, say, spinner};
use crate::checkers::Overlays;
use crate::daemon::root;
use crate::disk::{self, real_path};
use crate::lsp::lookup::Lookup;
use crate::model::position::Position;
use crate::model::text::Text;
use crate::questions::{Question, Response};
use crate::tools::arguments::Arguments;
use crate::tools::text::describe;

pub(super) async fn at(args: PlaceArgs, lookup: &dyn Fn(Position) -> Lookup) -> Result<Exit> {
    let is_after = matches!(lookup(Position::new(1, 1)), Lookup::Completion(..));
    let (path, _, at) = place(&args.place, is_after)?;
    ask(root::of(&path, &working_dir()?), path, lookup(at), &args.options).await
}

/// Reads `FILE:LINE:COL`. With `is_after`, a name for the column stands for the place just after it.
pub(super) fn place(place: &str, is_after: bool) -> Result<(PathBuf, Text, Position)> {
    let (file, line, column) =
        split(place).context("name a place as FILE:LINE:COL, or FILE:LINE:NAME")?;
    let (path, text) = read(Path::new(file))?;
    let key = if column.parse::<i64>().is_ok() { "character" } else { "symbol" };
    let at =
        Arguments::new(&json!({"line": line, key: column}), &path)?.position(&text, is_after)?;
    Ok((path, text, at))
}

pub(super) async fn symbols(
    file: Option<PathBuf>,
    query: Option<String>,
    options: LookupArgs,
) -> Result<Exit> {
    if let Some(file) = file {
        let (path, _) = read(&file)?;
        return ask(root::of(&path, &working_dir()?), path, Lookup::Symbols, &options).await;
    }
    let (root, query) = (workspace_root()?, query.unwrap_or_default().trim().to_owned());
    ensure!(!query.is_empty(), "give `--query` a name, or a part of one");
    ask(root.clone(), root, Lookup::Declarations(query), &options).await
}

/// Splits `FILE:LINE:COL` at the last number between colons, since a file's name and a symbol may
/// both hold colons.
fn split(place: &str) -> Option<(&str, &str, &str)> {
    let colons: Vec<_> = place.match_indices(':').map(|(at, _)| at).collect();
    let parts = |pair: &[usize]| {
        (
            &place[..pair[0]],
            &place[pair[0] + 1..pair[1]],
            place[pair[1] + 1..].trim_end_matches(':'),
        )
    };
    colons
        .windows(2)
        .rev()
        .map(parts)
        .find(|(_, line, column)| line.parse::<u64>().is_ok() && !column.is_empty())
}

fn read(file: &Path) -> Result<(PathBuf, Text)> {
    let path = real_path(&working_dir()?.join(file));
    let text = disk::read_text(&path).with_context(|| format!("cannot read {}", file.display()))?;
    Ok((path, text))
}

async fn ask(root: PathBuf, path: PathBuf, lookup: Lookup, options: &LookupArgs) -> Result<Exit> {
    let (progress, workspace) = (spinner("asking".to_owned())?, options.waiting.workspace(root));
    let (question, drafts) = (Question::LookUp(path, lookup.clone()), Overlays::new());
    let Response { checked, found, .. } = tokio::select! {
        response = workspace.ask(question, &drafts, &|_, _| ()) => response?,
        _ = tokio::signal::ctrl_c() => return Ok(Exit::Interrupted),
    };
    drop(progress);
    match (options.format, describe(&lookup, &found, &checked, &working_dir()?)) {
        (SimpleFormat::Human, Ok(text)) => say(text)?,
        (SimpleFormat::Human, Err(error)) => complain(&error.into()),
        (SimpleFormat::Json, _) => {
            let mut json = match lookup {
                Lookup::Hover(_) => json!({"markdown": found.hover}),
                Lookup::Completion(..) => json!({"labels": found.labels, "cut": found.cut}),
                Lookup::Definition(_) | Lookup::References(_) | Lookup::Rename(..) => {
                    json!({"locations": found.places})
                }
                Lookup::Symbols | Lookup::Declarations(_) => json!({"symbols": found.places}),
            };
            json["notes"] = json!(checked.notes);
            say(json)?;
        }
    }
    Ok(if found.is_empty() && checked.verdict.has_gaps() {
        Exit::Incomplete
    } else {
        Exit::Success
    })
}
