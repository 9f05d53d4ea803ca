//! Renames by the command, and renames by hand that break many files.

use std::cmp::Reverse;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use regex::Regex;

use super::table::Results;
use super::{Bench, adds};
use crate::bench::agent::read;
use crate::bench::edits::Edit;

const MANY_FILES: usize = 10;
const WIDE_RENAMES_TRIED: usize = 30;

struct Declared {
    file: PathBuf,
    line: usize,
    name: String,
}

pub fn measure(
    bench: &Bench<'_>,
    wanted: usize,
    rng: &mut Rng,
    results: &mut Results,
) -> Result<()> {
    let pattern = Regex::new(&bench.subject.edits["rename"].0)?;
    let (mut all, mut texts) = (Vec::new(), Vec::new());
    for path in bench.subject.sources(&bench.judged) {
        let (file, text) =
            (path.strip_prefix(&bench.judged)?.to_owned(), fs::read_to_string(&path)?);
        all.extend(pattern.captures_iter(&text).filter_map(|it| it.get(1)).map(|name| Declared {
            file: file.clone(),
            line: text[..name.end()].lines().count(),
            name: name.as_str().to_owned(),
        }));
        texts.push(text);
    }
    rng.shuffle(&mut all);
    for declared in all.iter().take(wanted) {
        by_the_command(bench, declared, results)?;
    }
    let word = |name: &str| Regex::new(&format!(r"\b{name}\b"));
    let spread = |it: &Declared| {
        word(&it.name).map_or(0, |word| texts.iter().filter(|it| word.is_match(it)).count())
    };
    all.retain(|it| spread(it) >= MANY_FILES);
    all.sort_by_cached_key(|it| Reverse(spread(it)));
    all.dedup_by(|one, other| one.name == other.name);
    for Declared { file, name, .. } in all.iter().take(WIDE_RENAMES_TRIED) {
        let text = word(name)?.replace_all(&bench.text(file)?, "${0}Zq").into_owned();
        let told = bench
            .play(&Edit { kind: "rename".to_owned(), files: vec![(file.clone(), Some(text))] })?;
        if told.iter().all(|it| read(&it.text).files().len() >= MANY_FILES) {
            results.bytes.push(told.map(|it| it.text.len()));
        }
    }
    Ok(())
}

fn by_the_command(
    bench: &Bench<'_>,
    Declared { file, line, name }: &Declared,
    results: &mut Results,
) -> Result<()> {
    let place = format!("{}:{line}:{name}", file.display());
    let Ok(diff) = bench.explained.run(&["rename", &place, &format!("{name}Zq")], "") else {
        bench.progress.suspend(|| eprintln!("refused: a rename at {place}\n"));
        results.refused_renames += 1;
        return Ok(());
    };
    fs::write(bench.judged.with_extension("diff"), diff)?;
    let git_apply = |flags: &[&str]| {
        let status = Command::new("git")
            .args(["apply", "../judged.diff"])
            .args(flags)
            .current_dir(&bench.judged)
            .status()?;
        ensure!(status.success(), "git does not take the diff for {place}");
        Ok(())
    };
    git_apply(&[])?;
    let is_clean = !adds(&bench.subject.compile(&bench.judged)?, &bench.original);
    if !is_clean {
        bench.progress.suspend(|| eprintln!("a wrong rename at {place}\n"));
    }
    results.renames.count(is_clean);
    git_apply(&["--reverse"])
}
