//! The source files that git ignores, such as generated ones.
//!
//! Generators write the same text again and again, and some run whenever a server starts. So a file has
//! changed only if its content has, as far as that is cheap to know.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::snapshot::read;
use crate::disk::Stamp;
use crate::model::change_set::Content;

/// How much is read at one time. The files beyond that are known by their stamps.
const MAX_BYTES: u64 = 8 << 20;
/// What opening a file costs, in bytes.
const LEAST_BYTES: u64 = 4 << 10;

/// Each with its stamp and the id of its content.
#[derive(Default)]
pub(super) struct Ignored(BTreeMap<PathBuf, (Stamp, u64)>);

impl Ignored {
    /// Looks at `paths` again. Returns those that have changed, each with its content before and after.
    pub(super) fn update(
        &mut self,
        paths: impl IntoIterator<Item = PathBuf>,
    ) -> Vec<(PathBuf, Content, Content)> {
        let (mut changes, mut room) = (Vec::new(), MAX_BYTES);
        for path in paths {
            let (known, stamp) = (self.0.get(&path).copied(), Stamp::of(&path));
            if known.map(|(stamp, _)| stamp) == stamp {
                continue;
            }
            let now = stamp.map(|stamp| (stamp, id_of(&path, stamp, &mut room)));
            match now {
                Some(now) => self.0.insert(path.clone(), now),
                None => self.0.remove(&path),
            };
            let [before, after] =
                [known, now].map(|it| it.map_or(Content::Absent, |(_, id)| Content::Opaque(id)));
            changes.extend((before != after).then_some((path, before, after)));
        }
        changes
    }
}

fn id_of(path: &Path, stamp: Stamp, room: &mut u64) -> u64 {
    let left = room.checked_sub(stamp.size.max(LEAST_BYTES));
    *room = left.unwrap_or(*room);
    read(path, Some(stamp), left.is_some()).id()
}

impl Deref for Ignored {
    type Target = BTreeMap<PathBuf, (Stamp, u64)>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
