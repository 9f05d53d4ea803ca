//! What must hold for any input to the parsers. `fuzz/` and the tests below both call these.

use std::path::Path;

use futures_util::FutureExt;

use crate::agents::hook::Invocation;
use crate::lsp::decode::{diagnostics, items};
use crate::lsp::framing;
use crate::model::position::Encoding;
use crate::model::render::format_for_model;
use crate::model::{patch, uri};

/// A server's output gives messages that survive being sent again, and text that stays text.
pub fn framing(mut bytes: &[u8]) {
    let read = |bytes: &mut &[u8]| framing::read(bytes).now_or_never()?.ok()?;
    while let Some(message) = read(&mut bytes) {
        assert!(read(&mut framing::frame(&message).as_slice()).is_some());
        let text = Some("a😀b\r\né");
        let read = |path: &Path| (path.to_owned(), text.map(Into::into));
        let found = diagnostics(
            (Path::new("/a"), text),
            items(&message["params"]["diagnostics"]),
            Encoding::Utf16,
            read,
        );
        assert!(
            found
                .iter()
                .all(|it| it.line >= 1 && (it.line, it.column) <= (it.end_line, it.end_column))
        );
        let text = format_for_model(&found, crate::model::diagnostic::SeverityFilter::Warnings, 20);
        assert!(text.matches("</diagnostics>").count() <= 1 && !text.contains('\u{1b}'));
    }
}

/// A URI names no file, or an absolute path that has one spelling.
pub fn uri(bytes: &[u8]) {
    if let Some(path) = uri::to_path(&String::from_utf8_lossy(bytes)) {
        assert!(path.is_absolute());
        assert_eq!(uri::to_path(&uri::from_path(&path)), Some(path));
    }
}

/// A patch, up to a NUL, fits the text after that or says why not.
pub fn patch(bytes: &[u8]) {
    let input = String::from_utf8_lossy(bytes);
    let (patch, text) = input.split_once('\0').unwrap_or((&input, ""));
    assert!(patch::paths(patch).iter().all(|path| !path.as_os_str().is_empty()));
    for file in patch::parse(patch) {
        let is_sound = |new: String| new.len() <= 4 * (text.len() + patch.len() + 1);
        assert!(file.apply(text).map_or_else(|why| why.contains("hunk"), is_sound));
    }
}

/// A line of arguments and a payload give an event that can reach the daemon, or none.
pub fn hook_payload(bytes: &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
    let line = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let arguments: Vec<_> = line.split(' ').map(str::to_owned).collect();
    if let Ok(Some(invocation)) = Invocation::new(&arguments, parts.next().unwrap_or_default())
        && let Ok(hook) = invocation.hook()
    {
        let sent = serde_json::to_vec(&hook.event).and_then(|it| serde_json::from_slice(&it));
        assert_eq!(sent.ok(), Some(hook.event));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    type Target = fn(&[u8]);

    /// The seeds include each input with which the fuzzer has found a fault.
    fn seeds() -> Vec<(Target, Vec<u8>)> {
        let targets: [(&str, Target); 4] = [
            ("framing", super::framing),
            ("uri", super::uri),
            ("patch", super::patch),
            ("hook_payload", super::hook_payload),
        ];
        let of = |(name, target): (&str, Target)| {
            let files =
                std::fs::read_dir(format!("{}/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR")));
            files.unwrap().map(move |file| (target, std::fs::read(file.unwrap().path()).unwrap()))
        };
        targets.into_iter().flat_map(of).collect()
    }

    proptest! {
        #[test]
        fn the_seeds_hold_whole_and_damaged(damage in any::<[(Index, Index); 3]>()) {
            for (target, mut seed) in seeds() {
                target(&seed);
                for (from, to) in &damage {
                    seed.insert(to.index(seed.len()), *from.get(&seed));
                    target(&seed);
                }
            }
        }
    }
}
