//! Applies a patch to a text. Hunks are found by their lines, since their numbers are often wrong.

use super::{FilePatch, Hunk};
use crate::model::escape::shorten;
use crate::model::text::lines;

impl FilePatch {
    /// The error says which hunk does not fit.
    pub(crate) fn apply(&self, text: &str) -> Result<String, String> {
        let mut old = lines(text);
        old.pop_if(|last| last.is_empty());
        let (mut new, mut done) = (Vec::new(), 0);
        for (number, hunk) in (1..).zip(&self.hunks) {
            let (start, lines) = hunk.locate(&old, done).ok_or_else(|| hunk.misfit(number))?;
            new.extend(&old[done..start]);
            done = start;
            for (mark, line) in lines {
                match mark {
                    '+' => new.push(line.as_str()),
                    ' ' => new.push(old[done]),
                    _ => {}
                }
                done += usize::from(*mark != '+');
            }
        }
        let ending = ["\r\n", "\n", "\r"].into_iter().find(|it| text.contains(it)).unwrap_or("\n");
        Ok(new.iter().chain(&old[done..]).flat_map(|line| [line, ending]).collect())
    }
}

impl Hunk {
    /// Where it begins, at `from` or later, and its lines less any blank ones that trail it.
    fn locate(&self, old: &[&str], from: usize) -> Option<(usize, &[(char, String)])> {
        let anchored =
            |anchor: &String| old[from..].iter().position(|line| line.trim().starts_with(anchor));
        let anchor = self.anchor.as_ref().and_then(anchored).map(|offset| from + offset);
        let length = self.lines.iter().rposition(|(mark, line)| *mark != ' ' || !line.is_empty());
        let lines = &self.lines[..length.map_or(0, |last| last + 1)];
        let wanted: Vec<_> =
            lines.iter().filter(|(mark, _)| *mark != '+').map(|(_, it)| it).collect();
        if wanted.is_empty() {
            let usual = if lines.is_empty() { from } else { old.len() };
            let start = self.start.or(anchor.map(|anchor| anchor + 1)).unwrap_or(usual);
            return Some((start.clamp(from, old.len()), lines));
        }
        let likenesses: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
        let start = likenesses.iter().find_map(|like| {
            let fits =
                |window: &[&str]| window.iter().zip(&wanted).all(|(a, b)| like(a) == like(b));
            let places = old.windows(wanted.len()).enumerate().skip(anchor.unwrap_or(from));
            let starts = places.filter(|(_, window)| fits(window)).map(|(start, _)| start);
            starts.min_by_key(|start| start.abs_diff(self.start.unwrap_or(0)))
        });
        Some((start?, lines))
    }

    fn misfit(&self, number: usize) -> String {
        let first = self.lines.iter().find(|(mark, line)| *mark != '+' && !line.trim().is_empty());
        let first = shorten(first.map_or("", |(_, line)| line.trim()), 80);
        format!("the lines of hunk {number}, from `{first}` on, are not in the file")
    }
}

#[cfg(test)]
mod tests {
    use crate::model::patch::parse;

    fn applied(text: &str, hunks: &str) -> Result<String, String> {
        let of = |patch: String| parse(&patch).remove(0).apply(text);
        let unified = of(format!("--- a/f\n+++ b/f\n{hunks}"));
        assert_eq!(unified, of(format!("--- f\n+++ f\n{hunks}\n").replace('\n', "\r\n")));
        unified
    }

    #[test]
    fn a_hunk_goes_to_the_nearest_place_where_it_fits() {
        let text = "x\na\nx\nb\nx\n";
        assert_eq!(applied(text, "@@ -3 +3 @@\n-x\n+y\n").unwrap(), "x\na\ny\nb\nx\n");
        assert_eq!(applied(text, "@@ -90,7 +90,1 @@\n a\n-x\n+y\n").unwrap(), "x\na\ny\nb\nx\n");
        assert_eq!(applied(text, "@@ -1,0 +2 @@\n+y\n@@\n b\n-x\n").unwrap(), "x\ny\na\nx\nb\n");
        assert_eq!(applied(text, "@@ -0,0 +1 @@\n+y\n-- \n2.40\n").unwrap(), format!("y\n{text}"));
        assert!(applied(text, "@@\n-a\n@@\n-gone\n").unwrap_err().contains("hunk 2, from `gone`"));
    }

    #[test]
    fn the_files_own_spacing_and_line_endings_stay() {
        let hunk = "@@ -1,3 +1,3 @@\n a\n\n-b\n\\ No newline at end of file\n+c\n";
        assert_eq!(applied("  a \r\n\r\nb", hunk).unwrap(), "  a \r\n\r\nc\r\n");
    }

    #[test]
    fn an_envelope_finds_its_place_by_an_anchor() {
        let patch = "*** Begin Patch\n*** Update File: f\n@@ def two():\n-  pass\n+  1\n*** End of File\n\
            *** Add File: g\n+new\n*** End Patch\n";
        let files = parse(patch);
        let text = files[0].apply("def one():\n  pass\ndef two():\n  pass\n").unwrap();
        assert_eq!(text, "def one():\n  pass\ndef two():\n  1\n");
        assert_eq!(files[1].apply("").unwrap(), "new\n");
    }

    proptest::proptest! {
        #[test]
        fn no_patch_panics(text in "([ab ]{0,2}\n){0,6}", hunks in "((@@( -[0-9],[01] \\+1)?|[-+ ]?[abé]?)\n){0,9}") {
            let envelope = format!("*** Begin Patch\n*** Update File: f\n{hunks}");
            for file in parse(&format!("--- f\n+++ f\n{hunks}")).iter().chain(&parse(&envelope)) {
                let _ = file.apply(&text);
            }
        }
    }
}
