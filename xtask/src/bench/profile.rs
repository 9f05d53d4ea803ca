//! Where the time of one answer went, by the daemon's log.

/// The milliseconds that servers took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub edited_files: f64,
    pub other_files: f64,
    pub earlier_state: f64,
}

impl Profile {
    pub fn read(log: &str) -> Self {
        let mut profile = Self::default();
        for (state, time) in log.lines().filter_map(answer) {
            *match state {
                "the present" if profile.edited_files == 0.0 => &mut profile.edited_files,
                "the present" => &mut profile.other_files,
                _ => &mut profile.earlier_state,
            } += time;
        }
        profile
    }
}

fn answer(line: &str) -> Option<(&str, f64)> {
    let (state, time) = line.split_once(" answered about ")?.1.split_once(" in ")?;
    Some((state, time.split_once(" ms")?.0.parse().ok()?))
}
