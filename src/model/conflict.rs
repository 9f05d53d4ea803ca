//! The markers that git leaves in a file when a merge stops on a conflict.

use super::text::lines;

/// The 0-based lines of one conflict's markers.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Conflict {
    pub(crate) start: usize,
    /// Their side follows it.
    pub(crate) divider: usize,
    pub(crate) end: usize,
}

pub(crate) fn conflicts(text: &str) -> Vec<Conflict> {
    let (mut found, mut start, mut divider) = (Vec::new(), None, None);
    let all = if text.contains("<<<<<<<") { lines(text) } else { Vec::new() };
    for (index, line) in all.into_iter().enumerate() {
        match line.split(' ').next().unwrap_or_default() {
            "<<<<<<<" => (start, divider) = (Some(index), None),
            "=======" => divider = divider.or(Some(index)),
            ">>>>>>>" => {
                let both = start.take().zip(divider.take());
                found.extend(both.map(|(start, divider)| Conflict { start, divider, end: index }));
            }
            _ => {}
        }
    }
    found
}

/// The text with their side of each conflict. `None` if it has none.
pub(crate) fn with_their_side(text: &str) -> Option<String> {
    let (all, mut kept, mut copied) = (lines(text), Vec::new(), 0);
    for Conflict { start, divider, end } in conflicts(text) {
        kept.extend([&all[copied..start], &all[divider + 1..end]].concat());
        copied = end + 1;
    }
    (copied > 0).then(|| [&kept, &all[copied..]].concat().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_set_of_markers_is_a_conflict() {
        for (text, resolved) in [
            ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\nd\n", Some("a\nc\nd\n")),
            ("<<<<<<< a\r\nb\r\n||||||| base\r\nz\r\n=======\r\n>>>>>>> x", Some("")),
            ("Title\n=======\n>>>>>>> x\n", None),
            ("=======\n<<<<<<< HEAD\nb\n>>>>>>> x\n", None),
        ] {
            assert_eq!(with_their_side(text).as_deref(), resolved, "{text:?}");
        }
    }
}
