//! Sends the request for a lookup, and quotes the places in its result.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Client;
use super::features::symbol_kind;
use crate::disk::real_path;
use crate::lsp::ServerError;
use crate::lsp::decode::{Positions, items};
use crate::lsp::features::Symbol;
use crate::lsp::lookup::{Declared, Found, Lookup, Place};
use crate::model::escape::shorten;
use crate::model::position::{Position, one_based};
use crate::model::text::lines;
use crate::model::uri;

const MAX_LINE_CHARACTERS: usize = 200;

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
            Lookup::Symbols => {
                let place = |Symbol { name, kind, container, position }| Place {
                    declares: Some(Declared { name, kind: kind.to_owned(), container }),
                    ..self.quote(path.to_owned(), |_| position)
                };
                found.places = self.symbols(path).await?.into_iter().map(place).collect();
            }
            Lookup::Definition(at) => {
                let result =
                    self.request("textDocument/definition", self.place(path, *at)?).await?;
                let locations = items(&result).iter().chain([&result]);
                found.places = locations.filter_map(|it| self.locate(it)).collect();
            }
            Lookup::References(at) => {
                let mut params = self.place(path, *at)?;
                params["context"] = json!({"includeDeclaration": true});
                let result = self.request("textDocument/references", params).await?;
                found.places = items(&result).iter().filter_map(|it| self.locate(it)).collect();
            }
            Lookup::Declarations(query) => {
                let result = self
                    .request("workspace/symbol", json!({"query": query.to_lowercase()}))
                    .await?;
                found.places =
                    items(&result).iter().filter_map(|it| self.declaration(it, query)).collect();
            }
        }
        Ok(found)
    }

    /// Servers match loosely, by scattered letters.
    fn declaration(&self, symbol: &Value, query: &str) -> Option<Place> {
        let name = symbol["name"]
            .as_str()
            .filter(|it| it.to_lowercase().contains(&query.to_lowercase()))?;
        let container =
            symbol["containerName"].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let declared =
            Declared { name: name.to_owned(), kind: symbol_kind(symbol).to_owned(), container };
        let mut place = self.locate(&symbol["location"])?;
        // Some give the start of the whole declaration, where no other lookup finds anything.
        let text = self.state().text(&place.path).unwrap_or_default();
        let line = lines(&text).get(place.at.line as usize - 1).copied().unwrap_or_default();
        let columns = line.match_indices(name).map(|(at, _)| one_based(line[..at].chars().count()));
        place.at.column =
            columns.filter(|&column| column >= place.at.column).min().unwrap_or(place.at.column);
        Some(Place { declares: Some(declared), ..place })
    }

    /// A `Location` or a `LocationLink`.
    fn locate(&self, location: &Value) -> Option<Place> {
        let path = uri::to_path(location["uri"].as_str().or(location["targetUri"].as_str())?)?;
        let range = location.get("targetSelectionRange").unwrap_or(&location["range"]);
        Some(self.quote(real_path(&path), |positions| positions.read(&range["start"])))
    }

    fn quote(&self, path: PathBuf, at: impl FnOnce(&Positions<'_>) -> Position) -> Place {
        let (text, encoding) = {
            let state = self.state();
            (state.text(&path), state.encoding)
        };
        let at = at(&Positions::new(text.as_deref(), encoding));
        let line = text.as_deref().and_then(|text| lines(text).get(at.line as usize - 1).copied());
        let text = shorten(line.unwrap_or_default().trim(), MAX_LINE_CHARACTERS);
        Place { path, at, text, declares: None }
    }
}
