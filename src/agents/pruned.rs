//! Parses a payload without the parts that no hook reads. A tool's result can be any JSON of any size.

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::model::json::mended;

/// The deepest value that is read is in a batch, in its call, in its response, in a displayed edit.
const MAX_DEPTH: usize = 6;
/// All other lists are left empty.
const LISTS: [&str; 2] = ["tool_calls", "workspace_roots"];
const MAX_ENTRIES: usize = 256;

pub(super) fn parse(json: &[u8]) -> serde_json::Result<Value> {
    let text = mended(json);
    let mut parser = serde_json::Deserializer::from_str(&text);
    let value = Pruned { depth: 0, keeps_items: false }.deserialize(&mut parser)?;
    parser.end().map(|()| value)
}

#[derive(Clone, Copy)]
struct Pruned {
    depth: usize,
    keeps_items: bool,
}

impl<'de> DeserializeSeed<'de> for Pruned {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return parser.deserialize_ignored_any(IgnoredAny).map(|_| Value::Null);
        }
        parser.deserialize_any(self)
    }
}

macro_rules! keep {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Pruned {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("JSON")
    }

    keep!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let (mut kept, inner) = (Vec::new(), Self { depth: self.depth + 1, keeps_items: false });
        if !self.keeps_items {
            return IgnoredAny.visit_seq(items).map(|_| kept.into());
        }
        while let Some(item) = items.next_element_seed(inner)? {
            kept.push(item);
        }
        Ok(kept.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if kept.len() == MAX_ENTRIES {
                entries.next_value::<IgnoredAny>()?;
                continue;
            }
            let inner = Self {
                depth: self.depth + 1,
                keeps_items: self.depth == 0 && LISTS.contains(&&*key),
            };
            kept.insert(key, entries.next_value_seed(inner)?);
        }
        Ok(kept.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_no_hook_reads_takes_no_memory_and_has_no_limit_of_depth() {
        let deep = format!("{}1{}", "{\"a\":".repeat(500), "}".repeat(500));
        let text = format!(
            r#"{{"r": [0, {deep}], "o": {deep}, "tool_calls": [{{"n": 1.5, "l": [1]}}], "z": null}}"#
        );
        let value = parse(text.as_bytes()).unwrap();
        assert_eq!(
            [&value["r"], &value["tool_calls"]],
            [&json!([]), &json!([{"n": 1.5, "l": []}])]
        );
        assert!(value["o"].to_string().len() < 100);
        assert!(parse(b"{} x").is_err());
    }
}
