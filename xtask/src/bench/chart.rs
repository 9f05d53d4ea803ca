//! Each checker's time and misses, as an SVG.

use super::judge::Outcome;
use super::play::Sample;
use super::tables::Results;

const CHECKERS: [(&str, &str); 4] = [
    ("aftercheck", "#1a7f5a"),
    ("floor", "#8c959f"),
    ("300 ms of quiet", "#c9762b"),
    ("batch compiler", "#4878b8"),
];
const LEFT: f64 = 130.0;
const LONGEST_BAR: f64 = 380.0;

pub fn draw(all: &[Results<'_>]) -> String {
    let mut parts = vec![text(
        12.0,
        24,
        "Median wait after an edit, and breaking edits silently missed",
        " font-weight=\"bold\"",
    )];
    let mut y = 34;
    for results in all {
        let times = results.medians(|_| true);
        let scale = LONGEST_BAR / times.into_iter().flatten().fold(1.0, f64::max);
        y += 22;
        parts.push(text(12.0, y, &results.title(), " font-weight=\"bold\""));
        let samples = [Some(&results.ours), Some(&results.floor), Some(&results.quiet), None];
        for (((name, colour), time), samples) in CHECKERS.into_iter().zip(times).zip(samples) {
            let Some(time) = time else { continue };
            y += 17;
            let (width, misses) = (time * scale, samples.map(|it| misses(it)).unwrap_or_default());
            parts.push(text(24.0, y, name, ""));
            parts.push(format!(
                r#"<rect x="{LEFT}" y="{}" width="{width:.1}" height="12" fill="{colour}"/>"#,
                y - 10
            ));
            parts.push(text(LEFT + width + 6.0, y, &format!("{time:.0} ms{misses}"), ""));
        }
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"700\" height=\"{}\" font-family=\"sans-serif\" font-size=\"12\">\n\
        <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
        y + 16,
        parts.join("\n")
    )
}

fn misses(samples: &[Sample<'_>]) -> String {
    let missed = samples.iter().filter(|it| it.outcome == Outcome::SilentMiss).count();
    format!(
        ", {missed} of {} missed",
        samples.iter().filter(|it| !it.step.truth.must_name.is_empty()).count()
    )
}

fn text(x: f64, y: u32, words: &str, attributes: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y}"{attributes}>{words}</text>"#)
}
