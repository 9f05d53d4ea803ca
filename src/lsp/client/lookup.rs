//! Sends the request for a lookup, and quotes the places in its result.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde_json::{Value, json};

use super::Client;
use super::features::symbol_kind;
use crate::disk::real_path;
use crate::lsp::ServerError;
use crate::lsp::decode::{Positions, items};
use crate::lsp::features::Symbol;
use crate::lsp::lookup::{Declared, Found, Lookup, Place};
use crate::model::escape::shorten;
use crate::model::position::{Encoding, LineIndex, Position, one_based};
use crate::model::uri;

const MAX_LINE_CHARACTERS: usize = 200;
/// How many characters into a declaration its name is looked for.
const MAX_NAME_DISTANCE: u32 = 1000;

impl Client {
    /// `path` must be open.
    pub(crate) async fn look_up(&self, path: &Path, lookup: &Lookup) -> Result<Found, ServerError> {
        let mut found = Found::default();
        match lookup {
            Lookup::Hover(at) => found.hover = self.hover(path, *at).await?,
            Lookup::Completion(at, limit) => {
                let completions = self.completion(path, *at, *limit).await?;
                (found.labels, found.cut) = (completions.labels, completions.cut);
            }
            Lookup::Rename(at, name) => found.edits = self.rename(path, *at, name).await?,
            Lookup::Symbols => {
                let symbols = self.symbols(path).await?;
                let text = self.state().text(path).unwrap_or_default();
                let mut quoter = Quoter::new(&text);
                let place = |Symbol { name, kind, container, position }| {
                    quoter.place(
                        path,
                        position,
                        Some(Declared { name, kind: kind.to_owned(), container }),
                    )
                };
                found.places = symbols.into_iter().map(place).collect();
            }
            Lookup::Definition(at) => {
                let result =
                    self.request("textDocument/definition", self.place(path, *at)?).await?;
                let locations = items(&result).iter().chain([&result]);
                found.places = self.places(locations.map(|location| (location, None)));
            }
            Lookup::References(at) => {
                let mut params = self.place(path, *at)?;
                params["context"] = json!({"includeDeclaration": true});
                let result = self.request("textDocument/references", params).await?;
                found.places = self.places(items(&result).iter().map(|location| (location, None)));
            }
            Lookup::Declarations(query) => {
                let result = self
                    .request("workspace/symbol", json!({"query": query.to_lowercase()}))
                    .await?;
                found.places = self.places(items(&result).iter().filter_map(|symbol| {
                    Some((&symbol["location"], Some(declared(symbol, query)?)))
                }));
            }
        }
        Ok(found)
    }

    /// The place of each `Location` or `LocationLink`, in the same order. Each file is read once.
    fn places<'a>(
        &self,
        locations: impl Iterator<Item = (&'a Value, Option<Declared>)>,
    ) -> Vec<Place> {
        let mut by_uri: HashMap<_, Vec<_>> = HashMap::new();
        for (index, (location, declares)) in locations.enumerate() {
            let range = location.get("targetSelectionRange").unwrap_or(&location["range"]);
            if let Some(uri) = location["uri"].as_str().or(location["targetUri"].as_str()) {
                by_uri.entry(uri).or_default().push((index, &range["start"], declares));
            }
        }
        let mut places = BTreeMap::new();
        for (uri, starts) in by_uri {
            let Some(path) = uri::to_path(uri).map(|path| real_path(&path)) else { continue };
            let text = self.state().text(&path);
            let positions = Positions::new(text.as_deref(), self.state().encoding);
            let mut quoter = Quoter::new(text.as_deref().unwrap_or_default());
            for (index, start, declares) in starts {
                let at = positions.read(start);
                let at = declares.as_ref().map_or(at, |declared| quoter.find(&declared.name, at));
                places.insert(index, quoter.place(&path, at, declares));
            }
        }
        places.into_values().collect()
    }
}

/// `None` unless the symbol's name holds `query`. Servers match more loosely, by scattered letters.
fn declared(symbol: &Value, query: &str) -> Option<Declared> {
    let name =
        symbol["name"].as_str().filter(|it| it.to_lowercase().contains(&query.to_lowercase()))?;
    let container = symbol["containerName"].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
    Some(Declared { name: name.to_owned(), kind: symbol_kind(symbol).to_owned(), container })
}

/// Quotes the lines of one file.
struct Quoter<'a> {
    index: LineIndex<'a>,
    quoted: HashMap<u32, String>,
}

impl<'a> Quoter<'a> {
    fn new(text: &'a str) -> Self {
        Self { index: LineIndex::new(text, Encoding::Utf32), quoted: HashMap::new() }
    }

    /// Where `name` next stands on the line, else `from`. Some servers give the start of the whole
    /// declaration, where no other lookup finds anything.
    fn find(&self, name: &str, from: Position) -> Position {
        let columns = from.column..from.column.saturating_add(MAX_NAME_DISTANCE);
        let ahead = self.index.slice(from.line as usize - 1, columns);
        let skipped = ahead.find(name).map_or(0, |at| ahead[..at].chars().count());
        Position::new(from.line, one_based(from.column as usize - 1 + skipped))
    }

    fn place(&mut self, path: &Path, at: Position, declares: Option<Declared>) -> Place {
        let text = self.quoted.entry(at.line).or_insert_with(|| {
            shorten(self.index.slice(at.line as usize - 1, 1..u32::MAX).trim(), MAX_LINE_CHARACTERS)
        });
        Place { path: path.to_owned(), at, text: text.clone(), declares }
    }
}
