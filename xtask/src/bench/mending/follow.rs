//! Follows the `fix:` lines of a text as a model would, by their words alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use regex::Regex;

use crate::bench::edits::Edit;

const STEP: &str = r"(?x)(?:^|;\ )(?:
    at\ line\ (?<above>\d+)\ add\ `(?<added>.*?)`
  | at\ lines?\ (?<each>[\d,\ ]+)\ replace\ `(?<old>.*?)`\ with\ `(?<new>.*?)`
  | (?:delete|replace)\ lines?\ (?<first>\d+)(?:\ to\ (?<last>\d+))?(?:\ with\ `(?<lines>.*?)`)?
)(?:;\ |$)";

/// The files as they would be after all fixes.
pub fn fixes(told: &str, root: &Path) -> Result<Edit> {
    let (mut files, mut file) = (BTreeMap::<_, Vec<String>>::new(), "");
    for line in told.lines() {
        if let Some(name) = line.strip_prefix("<diagnostics file=\"") {
            file = name.trim_end_matches("\">");
        } else if let Some(fix) = line.strip_prefix("    fix: ") {
            let text = fs::read_to_string(root.join(file))?;
            let lines = files
                .entry(file)
                .or_insert_with(|| text.split_inclusive('\n').map(str::to_owned).collect());
            follow(fix, lines).with_context(|| format!("`{fix}` cannot be followed in {file}"))?;
        }
    }
    let files = files.into_iter().map(|(file, lines)| (file.into(), Some(lines.concat())));
    Ok(Edit { kind: "fix".to_owned(), files: files.collect() })
}

/// Each line keeps its place in the list, so that later steps find theirs.
fn follow(mut fix: &str, lines: &mut [String]) -> Option<()> {
    let pattern = Regex::new(STEP).ok()?;
    while !fix.is_empty() {
        let step = pattern.captures(fix)?;
        let index = |name| step.name(name)?.as_str().parse::<usize>().ok()?.checked_sub(1);
        let quoted = |name| {
            step.name(name)
                .map(|it| it.as_str().replace("` and `", "\n") + "\n")
                .unwrap_or_default()
        };
        if let Some(above) = index("above") {
            lines.get_mut(above)?.insert_str(0, &quoted("added"));
        } else if let Some(each) = step.name("each") {
            for number in each.as_str().split(", ") {
                let line = lines.get_mut(number.parse::<usize>().ok()?.checked_sub(1)?)?;
                line.contains(&step["old"]).then_some(())?;
                *line = line.replacen(&step["old"], &step["new"], 1);
            }
        } else {
            let first = index("first")?;
            lines.get_mut(first..=index("last").unwrap_or(first))?.fill(String::new());
            lines[first] = quoted("lines");
        }
        fix = &fix[step.get(0)?.end()..];
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_step_is_followed() {
        let mut lines = ["a\n", "b\n", "c x\n", "d\n", "e\n"].map(str::to_owned);
        let fix = "at line 1 add `use u;` and `v`; delete line 2; at line 3 replace `x` with `y`; replace lines 4 to 5 with `z`";
        follow(fix, &mut lines).unwrap();
        assert_eq!(lines.concat(), "use u;\nv\na\nc y\nz\n");
        assert_eq!(follow("do something", &mut lines), None);
    }
}
