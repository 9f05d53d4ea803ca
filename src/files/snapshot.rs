//! The workspace's files in one state.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::model::text::Text;

/// Texts that stand in for what is on disk. `None` stands for a file that does not exist.
pub(crate) type Overlays = BTreeMap<PathBuf, Option<Text>>;
