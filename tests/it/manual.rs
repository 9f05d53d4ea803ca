//! What can be checked of the manual without reading it.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn top() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let all = ignore::Walk::new(top().join(folder)).flatten().map(ignore::DirEntry::into_path);
    all.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars();
        let kept = kept.filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    fs::read_to_string(page).unwrap().lines().filter(|it| it.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^:)#]*)(?:#([^)]*))?\)").unwrap();
    let mut pages = files_in("docs", "md");
    pages.extend(["README.md", "CONTRIBUTING.md"].map(|it| top().join(it)));
    let mut broken = Vec::new();
    for page in &pages {
        for found in link.captures_iter(&fs::read_to_string(page).unwrap()) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_the_anchor =
                || found.get(2).is_none_or(|it| anchors(&target).contains(&it.as_str().to_owned()));
            if !(target.exists() && has_the_anchor()) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn each_line_that_troubleshooting_quotes_is_in_the_source() {
    let source: String =
        files_in("src", "rs").iter().map(|it| fs::read_to_string(it).unwrap()).collect();
    let source = Regex::new(r"\\\n\s*").unwrap().replace_all(&source, "");
    let page = include_str!("../../docs/troubleshooting.md");
    let first_cells = page.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    let quotes: Vec<_> = first_cells.flat_map(|it| it.split('`').skip(1).step_by(2)).collect();
    let is_said = |quote: &&str| quote.split('…').all(|part| source.contains(part));
    let unknown: Vec<_> = quotes.iter().filter(|it| !is_said(it)).collect();
    assert!(quotes.len() > 20 && unknown.is_empty(), "{unknown:#?}");
}
