//! Hover, symbols and completion, reduced to what a model can use.

use std::path::Path;

use serde_json::{Value, json};

use super::{Client, identifier};
use crate::lsp::ServerError;
use crate::lsp::decode::{Positions, integer, items};
use crate::lsp::features::{Completions, Symbol};
use crate::model::position::{LineIndex, Position};
use crate::model::text::{Text, is_word_character, lines};

#[rustfmt::skip]
const SYMBOL_KINDS: [&str; 26] = [
    "file", "module", "namespace", "package", "class", "method", "property", "field", "constructor",
    "enum", "interface", "function", "variable", "constant", "string", "number", "boolean", "array",
    "object", "key", "null", "enum member", "struct", "event", "operator", "type parameter",
];

impl Client {
    pub(crate) async fn hover(
        &self,
        path: &Path,
        at: Position,
    ) -> Result<Option<String>, ServerError> {
        let result = self.request("textDocument/hover", self.place(path, at)?).await?;
        Ok(Some(markdown(&result["contents"])).filter(|text| !text.is_empty()))
    }

    pub(crate) async fn symbols(&self, path: &Path) -> Result<Vec<Symbol>, ServerError> {
        let text = self.open_text(path)?;
        let result = self
            .request("textDocument/documentSymbol", json!({"textDocument": identifier(path)}))
            .await?;
        let mut symbols = Vec::new();
        flatten(
            items(&result),
            None,
            &Positions::new(Some(&text), self.state().encoding),
            &mut symbols,
        );
        symbols.sort_by_key(|symbol| symbol.position);
        Ok(symbols)
    }

    pub(crate) async fn completion(
        &self,
        path: &Path,
        at: Position,
        limit: usize,
    ) -> Result<Completions, ServerError> {
        let result = self.request("textDocument/completion", self.place(path, at)?).await?;
        let mut ranked: Vec<_> = items(result.get("items").unwrap_or(&result))
            .iter()
            .filter_map(|item| Some((item["sortText"].as_str(), item["label"].as_str()?.trim())))
            .collect();
        // Some servers leave it to the client to match what has been typed.
        let text = self.open_text(path)?;
        let line = lines(&text).get(at.line as usize - 1).copied().unwrap_or_default();
        let before: String = line.chars().take(at.column as usize - 1).collect();
        let typed = before[before.trim_end_matches(is_word_character).len()..].to_lowercase();
        ranked.sort_by_cached_key(|&(rank, label)| {
            (
                label.to_lowercase().find(&typed).map_or(2, |at| at.min(1)),
                rank.unwrap_or(label),
                label,
            )
        });
        Ok(Completions {
            cut: ranked.len().saturating_sub(limit),
            labels: ranked.into_iter().take(limit).map(|(_, label)| label.to_owned()).collect(),
        })
    }

    fn open_text(&self, path: &Path) -> Result<Text, ServerError> {
        self.document(path)
            .map(|document| document.text)
            .ok_or_else(|| ServerError::NotOpen(path.to_owned()))
    }

    pub(super) fn place(&self, path: &Path, at: Position) -> Result<Value, ServerError> {
        let text = self.open_text(path)?;
        let index = LineIndex::new(&text, self.state().encoding);
        let (line, character) = index.encode(at).ok_or(ServerError::NoSuchPosition(at))?;
        Ok(
            json!({"textDocument": identifier(path), "position": {"line": line, "character": character}}),
        )
    }
}

/// Any of the four shapes that hover contents take.
fn markdown(contents: &Value) -> String {
    match (contents, contents["language"].as_str(), contents["value"].as_str()) {
        (Value::Array(parts), ..) => {
            let parts = parts.iter().map(markdown).filter(|part| !part.is_empty());
            parts.collect::<Vec<_>>().join("\n\n")
        }
        (_, Some(language), Some(code)) => fenced(language, code),
        (_, None, Some(text)) if contents["kind"] == "plaintext" && !text.is_empty() => {
            fenced("text", text)
        }
        (_, _, text) => text.or(contents.as_str()).unwrap_or_default().trim().to_owned(),
    }
}

fn fenced(language: &str, code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end())
}

pub(super) fn symbol_kind(symbol: &Value) -> &'static str {
    let index =
        integer(&symbol["kind"]).and_then(|kind| usize::try_from(kind).ok()?.checked_sub(1));
    index.and_then(|index| SYMBOL_KINDS.get(index)).unwrap_or(&"symbol")
}

/// Reads both the nested and the flat form.
fn flatten(
    list: &[Value],
    parent: Option<&str>,
    positions: &Positions<'_>,
    into: &mut Vec<Symbol>,
) {
    for item in list {
        let Some(name) = item["name"].as_str() else { continue };
        let range =
            item.get("selectionRange").or(item.get("range")).unwrap_or(&item["location"]["range"]);
        into.push(Symbol {
            name: name.to_owned(),
            kind: symbol_kind(item),
            container: parent
                .or(item["containerName"].as_str())
                .filter(|name| !name.is_empty())
                .map(str::to_owned),
            position: positions.read(&range["start"]),
        });
        flatten(items(&item["children"]), Some(name), positions, into);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hover_shape_becomes_markdown() {
        assert_eq!(markdown(&json!({"kind": "markdown", "value": "*a*\n"})), "*a*");
        assert_eq!(markdown(&json!({"kind": "plaintext", "value": "a<b>"})), "```text\na<b>\n```");
        assert_eq!(
            markdown(&json!([{"language": "c", "value": "```"}, "", "doc"])),
            "````c\n```\n````\n\ndoc"
        );
        assert_eq!(markdown(&Value::Null), "");
    }
}
