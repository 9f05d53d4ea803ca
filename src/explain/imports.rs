//! Which lines import something, in any language.

use crate::model::impact::imports::{bracket_balance, is_a_using_directive};
use crate::model::text::lines;

const OPENINGS: [&str; 7] =
    ["import ", "import{", "from ", "use ", "pub use ", "#include", "extern crate "];

/// For each line, whether it is part of an import statement.
pub(super) fn import_lines(all: &[&str]) -> Vec<bool> {
    let mut depth = 0;
    let is_import = |line: &&str| {
        let code = line.trim_start();
        if depth <= 0 && !OPENINGS.iter().any(|it| code.starts_with(it)) {
            return code.contains("= require(") || is_a_using_directive(code);
        }
        depth = depth.max(0) + bracket_balance(code);
        true
    };
    all.iter().map(is_import).collect()
}

/// How many lines hold anything but an import or a `derive`.
pub(super) fn other_lines(text: &str) -> usize {
    let all = lines(text);
    let is_other = |(line, is_import): &(&&str, bool)| {
        !is_import && !line.trim().is_empty() && !line.contains("#[derive(")
    };
    all.iter().zip(import_lines(&all)).filter(is_other).count()
}
