//! The results, as Markdown.

use std::fmt;
use std::time::Duration;

use crate::bench::subject::Subject;

#[derive(Default)]
pub struct Results {
    pub signatures: Share,
    /// Of the removed imports and misspelt names.
    pub mended: Share,
    /// Of the texts with a `fix:`, those in which it is right.
    pub fixes: Share,
    pub renames: Share,
    pub refused_renames: usize,
    /// With and without explanations, for each edit that was told of an error.
    pub waits: Vec<[Duration; 2]>,
    /// The same for the text of each rename that broke many files.
    pub bytes: Vec<[usize; 2]>,
}

#[derive(Default)]
pub struct Share {
    good: usize,
    all: usize,
}

impl Share {
    pub fn count(&mut self, is_good: bool) {
        self.good += usize::from(is_good);
        self.all += 1;
    }

    pub fn failures(&self) -> usize {
        self.all - self.good
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.good, self.all)
    }
}

pub fn print(all: &[(&Subject, Results)]) {
    let row = |title: &str, cell: &dyn Fn(&Results) -> String| {
        println!(
            "| {title} | {} |",
            all.iter().map(|it| cell(&it.1)).collect::<Vec<_>>().join(" | ")
        );
    };
    println!("| | {} |", all.iter().map(|it| &*it.0.name).collect::<Vec<_>>().join(" | "));
    println!("|---|{}", "--:|".repeat(all.len()));
    row("Signature breaks that show both sides", &|it| it.signatures.to_string());
    row("Imports and names mended by `fix:` alone", &|it| it.mended.to_string());
    row("Fixes that leave their error or add one", &|it| it.fixes.failures().to_string());
    row("Renames that build clean", &|it| it.renames.to_string());
    row("Renames refused", &|it| it.refused_renames.to_string());
    row("Bytes for a rename that breaks ten files, against plain", &|it| {
        let ratios = it.bytes.iter().map(|[explained, plain]| explained * 100 / plain);
        let range = ratios.clone().min().zip(ratios.max());
        range.map_or("none found".to_owned(), |(least, most)| {
            format!("{least} to {most}%, in {}", it.bytes.len())
        })
    });
    row("Median wait with errors, against plain", &|it| {
        let [explained, plain] = [0, 1].map(|side| {
            let mut times: Vec<_> = it.waits.iter().map(|it| it[side]).collect();
            times.sort();
            times.get(times.len() / 2).copied().unwrap_or_default()
        });
        format!("{} ms, {:.2} ×", explained.as_millis(), explained.div_duration_f64(plain))
    });
}
