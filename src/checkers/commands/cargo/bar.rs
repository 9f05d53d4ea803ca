//! Cargo's progress bar, the only place where it says how many units a run has.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;

/// They make cargo draw it into a pipe.
pub(super) const ARGUMENTS: [&str; 4] =
    ["--config", "term.progress.when='always'", "--config", "term.progress.width=60"];

/// The pace over less time says little, since the first units are often fresh.
const FAIR_SAMPLE: Duration = Duration::from_secs(3);

static BAR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r" *Building \[[ =>]*\] +(\d+)/(\d+)[^\r\n]*\r").expect("the pattern is valid")
});

/// What cargo would have printed without it.
pub(super) fn remove(log: &str) -> Cow<'_, str> {
    BAR.replace_all(log, "")
}

#[derive(Clone, Copy)]
struct Reading {
    at: Instant,
    done: u32,
    total: u32,
}

/// The first and the latest reading of one run.
#[derive(Default)]
pub(super) struct Bar(Option<[Reading; 2]>);

impl Bar {
    pub(super) fn read(&mut self, line: &str, at: Instant) {
        let Some(found) = BAR.captures_iter(line).last() else { return };
        let (Ok(done), Ok(total)) = (found[1].parse(), found[2].parse()) else { return };
        let latest = Reading { at, done, total };
        self.0 = Some([self.0.map_or(latest, |[first, _]| first), latest]);
    }

    /// How many units are left, but for the last `spared` ones. `None` if there are no others.
    pub(super) fn units_left(&self, spared: u32) -> Option<u32> {
        let [_, Reading { done, total, .. }] = self.0?;
        total.checked_sub(done.saturating_add(spared)).filter(|it| *it > 0)
    }

    /// The time for those at the pace so far.
    pub(super) fn time_left(&self, spared: u32) -> Option<Duration> {
        let [first, latest] = self.0?;
        let time = Some(latest.at - first.at).filter(|it| *it >= FAIR_SAMPLE)?;
        time.checked_div(latest.done.checked_sub(first.done)?)?
            .checked_mul(self.units_left(spared)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_gives_a_pace_and_leaves_no_trace_in_the_log() {
        let line = |done| {
            format!("    Building [=>  ] 1/99\r    Building [==> ] {done}/99: a, b\rerror: x\n")
        };
        assert_eq!(remove(&line(9)), "error: x\n");
        let (mut bar, began) = (Bar::default(), Instant::now());
        let mut after = |seconds, done| {
            bar.read(&line(done), began + Duration::from_secs(seconds));
            (bar.units_left(9), bar.time_left(9).map(|it| it.as_secs()))
        };
        assert_eq!(after(0, 10), (Some(80), None));
        assert_eq!(after(1, 20), (Some(70), None));
        assert_eq!(after(10, 30), (Some(60), Some(30)));
        assert_eq!(after(40, 90), (None, None));
    }
}
