//! For a server that takes milliseconds for nearly any file, and never finishes a few. One such file
//! would cost every turn its whole limit, and leave all the files behind it unchecked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::Query;
use crate::checkers::Gap;
use crate::disk;
use crate::lsp::ServerError;
use crate::model::diagnostic::Diagnostic;
use crate::model::text::Text;

const PATIENCE: Duration = Duration::from_secs(4);
/// The cause may lie in another file, and be gone by then.
const UNTIL_THE_NEXT_TRY: Duration = Duration::from_mins(10);

#[derive(Default)]
pub(super) struct Stalls {
    /// The first answer has no limit, as the server loads the project for it.
    has_answered: AtomicBool,
    /// The text that each file had when it was given up, and when that was.
    files: Mutex<HashMap<PathBuf, (Option<Text>, Instant)>>,
}

pub(super) enum Pulled {
    Answer(Option<Vec<Diagnostic>>),
    GivenUp(Gap),
}

impl Stalls {
    pub(super) async fn pull(&self, query: Query<'_>, path: &Path) -> Result<Pulled, ServerError> {
        let client = query.client;
        let text =
            || client.document(path).map(|it| it.text).or_else(|| disk::read_text(path).ok());
        let is_current = |(known, since): &(_, Instant)| {
            since.elapsed() < UNTIL_THE_NEXT_TRY && *known == text()
        };
        if !self.files.lock().get(path).is_some_and(is_current) {
            let has_answered = self.has_answered.load(Ordering::Relaxed);
            let limit = if has_answered { PATIENCE } else { Duration::MAX };
            if let Ok(pulled) = timeout(limit, client.pull(path)).await {
                self.has_answered.fetch_or(pulled.is_ok(), Ordering::Relaxed);
                return pulled.map(Pulled::Answer);
            }
            self.files.lock().insert(path.to_owned(), (text(), Instant::now()));
            // The server drops its work for a new version of a document, but not for a cancellation.
            query.open_again(path)?;
        }
        Ok(Pulled::GivenUp(Gap::new("given up, as it takes far too long there")))
    }
}
