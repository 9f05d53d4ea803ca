//! The one way to look at the files: every look advances the timeline and gives each change an
//! author.

use std::path::PathBuf;

use super::authors::Authors;
use super::siblings::KnownLinks;
use super::{Workspace, unblock};
use crate::disk;
use crate::files::content::Content;
use crate::files::timeline::Timeline;
use crate::store::{DiagnosticEvent, Update};

pub(crate) struct Tree {
    pub(crate) timeline: Timeline,
    pub(crate) authors: Authors,
    pub(super) links: KnownLinks,
}

impl Workspace {
    /// Catches up with the disk, re-reading `named` files in any case, and then runs `then`. Once
    /// begun, both happen even if the future is dropped.
    pub(crate) async fn look<T: Send + 'static>(
        &self,
        mut named: Vec<PathBuf>,
        then: impl FnOnce(&Self, &mut Tree) -> T + Send + 'static,
    ) -> T {
        let this = self.clone();
        unblock(move || {
            let is_source = |path: &_| this.is_source(path);
            let mut tree = this.shared.tree.lock();
            if tree.is_none() {
                this.site().state.tidy_in_background(this.config().build_budget_mb);
            }
            let tree = tree.get_or_insert_with(|| Tree {
                timeline: Timeline::open(
                    this.root(),
                    &disk::real_path(this.site().state.path()),
                    &is_source,
                ),
                authors: Authors::default(),
                links: KnownLinks::default(),
            });
            named.retain(|path| path.starts_with(this.root()));
            let changes = tree.timeline.advance(&named, &is_source);
            for (path, _) in changes.iter().filter(|(_, change)| change.after == Content::Absent) {
                for server in this.store().by_server(path).into_keys() {
                    this.store().ingest(DiagnosticEvent::new(
                        server,
                        path,
                        Update::Full(Vec::new()),
                    ));
                }
            }
            let git = tree.timeline.git_news();
            tree.authors.attribute(changes, tree.timeline.revision(), &git);
            then(&this, tree)
        })
        .await
    }
}
