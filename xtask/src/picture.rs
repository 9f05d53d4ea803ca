//! The README's picture: what the real binary and mypy say of two edits.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::hooks::Hooked;
use crate::{build, install, repository};

const FILES: [(&str, &str); 3] = [
    ("pyproject.toml", "[tool.mypy]\n"),
    ("shapes.py", "def area(width: int) -> int:\n    return width * 10\n"),
    ("report.py", "from shapes import area\n\ntotal = area(2)\n"),
];
/// The file, the old line and the new one.
const EDITS: [[&str; 3]; 2] = [
    ["shapes.py", "def area(width: int) -> int:", "def area(width: int, height: int) -> int:"],
    ["report.py", "total = area(2)", "total = area(2, 3)"],
];

const BOLD: &str = "\x1b[1m";
const RED: &str = "\x1b[91m";
const GREEN: &str = "\x1b[92m";
const YELLOW: &str = "\x1b[93m";
const PLAIN: &str = "\x1b[0m";

pub fn run() -> Result<()> {
    let binaries = build(false)?;
    ensure!(install(&binaries, "mypy")? && install(&binaries, "ty")?, "mypy and ty are needed");
    let project = Hooked::new(&binaries, "poll_after_edit_ms = 120000")?;
    FILES.iter().try_for_each(|(name, text)| project.write(name, text))?;
    project.run(&["check"], "")?;
    let mut screen = String::new();
    for [file, old, new] in EDITS {
        project.fire("PreToolUse", "", "Edit", Path::new(file))?;
        project
            .write(file, &std::fs::read_to_string(project.root.join(file))?.replace(old, new))?;
        let told = project.fire("PostToolUse", "", "Edit", Path::new(file))?.text;
        ensure!(!told.is_empty(), "nothing was told of the edit to {file}");
        writeln!(screen, "{BOLD}The agent edits {file}{PLAIN}")?;
        writeln!(screen, "  {RED}- {old}{PLAIN}\n  {GREEN}+ {new}{PLAIN}")?;
        writeln!(screen, "{BOLD}and reads in the edit's result:{PLAIN}")?;
        told.lines().try_for_each(|line| writeln!(screen, "  {YELLOW}{line}{PLAIN}"))?;
        screen.push('\n');
    }
    let picture = anstyle_svg::Term::new().render_svg(screen.trim_end());
    Ok(std::fs::write(repository().join("docs/example.svg"), picture)?)
}
