//! Applies a patch to a text. Hunks are found by their lines, since their numbers are often wrong.

use super::{FilePatch, Hunk, Line};
use crate::model::escape::shorten;
use crate::model::text::lines;

impl FilePatch {
    pub(crate) fn has_changes(&self) -> bool {
        self.hunks.iter().flat_map(|hunk| &hunk.lines).any(|(mark, _)| *mark != ' ')
    }

    /// The error says which hunk does not fit.
    pub(crate) fn apply(&self, text: &str) -> Result<String, String> {
        let mut old = lines(text);
        old.pop_if(|last| last.is_empty());
        let hunks = self.hunks.iter().filter(|hunk| {
            hunk.lines.iter().any(|(mark, _)| *mark != ' ') || hunk.anchor.is_some()
        });
        let (mut placed, mut reached) = (Vec::new(), 0);
        for (number, hunk) in (1..).zip(hunks) {
            // Hunks are usually in order, but need not be.
            let is_earlier = hunk.start.is_some_and(|start| (1..reached).contains(&start));
            let found = hunk
                .locate(&old, if is_earlier { 0 } else { reached })
                .or_else(|_| hunk.locate(&old, 0));
            let (start, lines) = found.map_err(|why| hunk.misfit(number, why))?;
            reached = start + lines.iter().filter(|(mark, _)| *mark != '+').count();
            placed.push((start, number, hunk, lines));
        }
        placed.sort_by_key(|(start, ..)| *start);
        let (mut new, mut done) = (Vec::new(), 0);
        for (start, number, hunk, lines) in placed {
            if start < done {
                return Err(hunk.misfit(number, "overlap another hunk"));
            }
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
    fn locate(&self, old: &[&str], from: usize) -> Result<(usize, &[Line]), &'static str> {
        let anchored = |anchor: &String| old[from..].iter().position(|line| line.contains(anchor));
        let anchor = self.anchor.as_ref().and_then(anchored).map(|offset| from + offset);
        let length = self.lines.iter().rposition(|(mark, line)| *mark != ' ' || !line.is_empty());
        let lines = &self.lines[..length.map_or(0, |last| last + 1)];
        let wanted: Vec<_> =
            lines.iter().filter(|(mark, _)| *mark != '+').map(|(_, it)| it).collect();
        if wanted.is_empty() {
            let usual = if lines.is_empty() { from } else { old.len() };
            let stated = self.start.filter(|_| self.is_numbered);
            let start = stated.or(anchor.map(|anchor| anchor + 1)).unwrap_or(usual);
            return Ok((start.clamp(from, old.len()), lines));
        }
        let likenesses: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
        let starts = likenesses.iter().find_map(|like| {
            let fits =
                |window: &[&str]| window.iter().zip(&wanted).all(|(a, b)| like(a) == like(b));
            let places = old.windows(wanted.len()).enumerate().skip(anchor.unwrap_or(from));
            let starts: Vec<_> =
                places.filter(|(_, window)| fits(window)).map(|(start, _)| start).collect();
            (!starts.is_empty()).then_some(starts)
        });
        let starts = starts.unwrap_or_default();
        if starts.len() > 1 && self.start.or(anchor).is_none() {
            return Err("fit in several places; add line numbers or more context");
        }
        let nearest =
            starts.into_iter().min_by_key(|start| start.abs_diff(self.start.unwrap_or(0)));
        Ok((nearest.ok_or("are not in the file; read it again")?, lines))
    }

    fn misfit(&self, number: usize, why: &str) -> String {
        let first = self.lines.iter().find(|(mark, line)| *mark != '+' && !line.trim().is_empty());
        let first = shorten(first.map_or("", |(_, line)| line.trim()), 80);
        format!("the lines of hunk {number}, from `{first}` on, {why}")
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

    #[test]
    fn no_line_of_a_sloppy_patch_is_dropped() {
        for hunks in [
            "-c\n+C\n",
            "@@ -2,2 +2,2 @@\nb\n-c\n+C\n```\nThat is all.\n",
            "@@\n a\n...\n-c\n+C\n",
            "@@ -3 +3 @@\n-c\n+C\n@@ -1 +1 @@\n-a\n+a\n",
        ] {
            assert_eq!(applied("a\nb\nc\n", hunks).unwrap(), "a\nb\nC\n", "{hunks}");
        }
        let added = parse("*** Begin Patch\n*** Add File: k\nif x:\n  y\n*** End Patch");
        assert_eq!(added[0].apply("").unwrap(), "if x:\n  y\n");
    }

    #[test]
    fn a_hunk_that_fits_twice_goes_where_it_says_or_nowhere() {
        let (text, second) = ("def a():\n  x\ndef b():\n  x\n", "def a():\n  x\ndef b():\n  y\n");
        let in_envelope =
            |hunks| parse(&format!("*** Begin Patch\n*** Update File: f\n{hunks}"))[0].apply(text);
        assert_eq!(in_envelope("-  x\n+  y\n*** End of File\n").unwrap(), second);
        assert_eq!(in_envelope("@@ b():\n-  x\n+  y\n").unwrap(), second);
        assert_eq!(applied(text, "@@ def b():\n-  x\n+  y\n").unwrap(), second);
        for unplaced in [in_envelope("@@ gone\n-  x\n"), applied(text, "@@\n-  x\n")] {
            assert!(unplaced.unwrap_err().contains("fit in several places"));
        }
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
