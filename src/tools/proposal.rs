//! A rename's or some fixes' new texts as a diff, and what to say of them.

use std::path::{Path, PathBuf};

use crate::model::change_set::{Change, ChangeSet};
use crate::model::count;
use crate::model::escape::relative_name;
use crate::model::text::Text;
use crate::model::unified_diff::unified_diff;
use crate::questions::Response;

/// One file's bytes, before and after.
pub(crate) struct Rewrite<'a> {
    pub(crate) path: &'a Path,
    pub(crate) before: Vec<u8>,
    pub(crate) after: Vec<u8>,
    /// Whether the file holds `before`, and not another text than the change was made from.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) is_saved: bool,
}

/// In each file's own encoding. It reads the files.
pub(crate) fn rewrites<'a>(
    changes: &'a ChangeSet,
    root: &Path,
) -> Result<Vec<Rewrite<'a>>, String> {
    let rewrite = |(path, Change { before, after }): (&'a PathBuf, &Change)| {
        let [before, after] = [before, after].map(|it| it.text().cloned().unwrap_or_default());
        let saved =
            std::fs::read(path).ok().filter(|it| Text::decode(it).as_ref() == Some(&before));
        let (is_saved, before) =
            (saved.is_some(), saved.unwrap_or_else(|| before.as_bytes().to_vec()));
        let after = after.encode_like(&before).ok_or_else(|| {
            let name = relative_name(path, root);
            format!("{name} is not in UTF-8, so the change cannot be spelt in it; convert it first")
        })?;
        Ok(Rewrite { path, before, after, is_saved })
    };
    changes.iter().map(rewrite).collect()
}

pub(crate) fn diff(rewrites: &[Rewrite<'_>], root: &Path) -> Vec<u8> {
    let diff = |Rewrite { path, before, after, .. }: &Rewrite<'_>| {
        let parts = path.strip_prefix(root).unwrap_or(path).iter().map(|it| it.to_string_lossy());
        unified_diff(&parts.collect::<Vec<_>>().join("/"), before, after)
    };
    rewrites.iter().flat_map(diff).collect()
}

/// What the diff does, in one sentence.
pub(crate) fn summary(Response { checked, fixed, proposal, .. }: &Response) -> String {
    let errors = |number| count(number, "error");
    let left = (!proposal.left.is_empty())
        .then(|| format!("{} left without a verified fix", errors(proposal.left.len())));
    if proposal.changes.is_empty() {
        return format!(
            "There is no diff{}.",
            left.map(|it| format!(", and {it}")).unwrap_or_default()
        );
    }
    let effect = match checked.diagnostics.len() {
        0 if proposal.is_sound => "adds no error".to_owned(),
        0 => "could not be checked in full".to_owned(),
        added => format!("would add {}", errors(added)),
    };
    let fixes =
        if fixed.is_empty() { String::new() } else { format!(", fixes {}", errors(fixed.len())) };
    let left = left.map(|it| format!(", with {it}")).unwrap_or_default();
    format!("The diff changes {}{fixes} and {effect}{left}.", count(proposal.changes.len(), "file"))
}
