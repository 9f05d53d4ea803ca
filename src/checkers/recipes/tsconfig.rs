//! For a file outside every `tsconfig.json`, TypeScript guesses the options.

use std::path::Path;

use super::{Answer, Diagnostic};

const GUESSING: &str = "TypeScript is guessing the options of files that no tsconfig.json includes, \
    so errors that depend on those are not reported";

const MODULE_NOT_FOUND: [u32; 3] = [2307, 2792, 2882];
#[rustfmt::skip]
const OF_OPTIONS: &[u32] = &[
    // `types` and `lib`.
    2550, 2580, 2581, 2582, 2583, 2584, 2585, 2591, 2592, 2593, 2867, 2868,
    // `module`, `target` and their kin.
    1192, 1259, 1323, 1343, 1375, 1378, 1470, 1479, 2732, 2802, 2834, 2835, 5097,
    // `jsx` and decorators.
    2686, 2874, 2875, 6142, 7026, 17004, 1206, 1219, 1238, 1240, 1241,
    // `noImplicitAny` and `strictPropertyInitialization`.
    2564, 7005, 7006, 7008, 7016, 7019, 7031, 7034, 7053,
];

pub(super) fn withhold_guesses(answer: &mut Answer, path: &Path) {
    answer.withhold(path, GUESSING, |error| {
        let is_relative = error.message.contains(" '.");
        code(error).is_some_and(|code| {
            OF_OPTIONS.contains(&code) || (MODULE_NOT_FOUND.contains(&code) && !is_relative)
        })
    });
}

pub(super) fn code(error: &Diagnostic) -> Option<u32> {
    error.code.as_deref()?.parse().ok()
}

pub(super) fn is_configuration(path: &Path) -> bool {
    path.extension() == Some("json".as_ref())
}
