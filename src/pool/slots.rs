//! All slots of a workspace, and the limits on how many checkers start and run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::callers::Callers;
use super::slot::{Running, Slot};
use crate::checkers::configurations::BuildConfiguration;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::discovery::site::{Site, Toolchain};
use crate::checkers::discovery::usage::Usage;
use crate::checkers::spec::Spec;
use crate::lsp::process::memory_of_groups;
use crate::model::digest;

/// How many processes of one checker may be starting at once, given the cores. Work in the background gets half.
const MAX_STARTING: usize = 4;
/// How many may run. The least recently used makes room for another.
const MAX_RUNNING: usize = 16;

/// A checker's name, its build configuration, its root, and its caller's toolchain.
type Key = (String, BuildConfiguration, PathBuf, Toolchain);

#[derive(Default)]
pub(crate) struct Slots {
    /// Each with a digest of all that would make its process differ.
    by_key: Mutex<HashMap<Key, (u64, Arc<Slot>)>>,
    /// How many are starting, by checker.
    starting: Mutex<HashMap<String, watch::Sender<usize>>>,
    callers: Callers,
}

/// Counts as one of the starting checkers until it is dropped.
pub(super) struct StartPermit(watch::Sender<usize>);

/// How much the agent would miss a checker that has been stopped, from least to most.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// That of an example or a benchmark, or one that only previews another.
    Aside,
    /// Its result can follow, so its restart holds up no edit.
    Secondary,
    Main,
}

impl Need {
    fn of(spec: &Spec, root: &Path, top: &Path) -> Self {
        if is_aside(root, top) {
            Self::Aside
        } else if spec.is_secondary() {
            Self::Secondary
        } else {
            Self::Main
        }
    }
}

impl Slots {
    /// A slot that another configuration or executable has outdated is replaced, and its process
    /// ends with its last user.
    pub(super) fn get(&self, spec: &Arc<Spec>, root: &Path, site: &Site) -> Arc<Slot> {
        let candidates = Candidates::find(spec, site, root);
        let arguments = Usage::of(spec, root, &site.workspace).arguments;
        let identity = digest(&(spec.identity(), &candidates, site.is_restricted, arguments));
        let key = (spec.name.clone(), spec.build.clone(), root.to_owned(), site.toolchain.clone());
        let mut slots = self.by_key.lock();
        if let Some((_, slot)) = slots.get(&key).filter(|(known, _)| *known == identity) {
            return Arc::clone(slot);
        }
        let mut spec = Arc::clone(spec);
        // While the project's own executable waits for trust, no answer without it is complete.
        if spec.is_additional() && candidates.in_project.is_some() && candidates.programs.is_empty()
        {
            Arc::make_mut(&mut spec).optional = false;
        }
        let slot = Arc::new(Slot::new(spec, root.to_owned(), candidates, self.callers.clone()));
        slots.insert(key, (identity, Arc::clone(&slot)));
        slot
    }

    pub(crate) fn all(&self) -> Vec<Arc<Slot>> {
        self.by_key.lock().values().map(|(_, slot)| Arc::clone(slot)).collect()
    }

    /// Runs `work` once all checkers have given the answers that they are at, and starts it over whenever a
    /// caller waits for any.
    pub(crate) async fn when_at_rest<F: Future>(&self, work: impl Fn() -> F) -> F::Output {
        let after_the_others = || async {
            join_all(self.all().iter().map(|slot| slot.until_answered())).await;
            work().await
        };
        self.callers.when_none(after_the_others).await
    }

    pub(crate) async fn shut_down(&self) {
        join_all(self.all().iter().map(|slot| slot.stop())).await;
    }

    /// Waits until few enough others of this checker are starting, so that some answer in time.
    pub(super) async fn start_permit(&self, slot: &Slot) -> StartPermit {
        let starting = self.starting.lock().entry(slot.spec.name.clone()).or_default().clone();
        let mut changes = starting.subscribe();
        let most =
            std::thread::available_parallelism().map_or(0, usize::from).clamp(2, MAX_STARTING);
        loop {
            let limit = if slot.callers.are_waiting() { most } else { most / 2 };
            let mut is_admitted = false;
            // Only a release is worth waking the others for.
            starting.send_if_modified(|count| {
                is_admitted = *count < limit;
                *count += usize::from(is_admitted);
                false
            });
            if is_admitted {
                return StartPermit(starting);
            }
            let _ = changes.changed().await;
        }
    }

    pub(super) async fn make_room_for(&self, spec: &Spec) {
        let mut running = self.by_last_use();
        running.retain(|(_, slot)| slot.spec.name == spec.name);
        let mut count = running.len();
        for (_, slot) in running {
            if count >= MAX_RUNNING && slot.stop_unless_leased("too many are running").await {
                count -= 1;
            }
        }
    }

    pub(super) async fn keep_to_budget(&self, budget_mb: u64, top: &Path) {
        let mut running = self.by_last_use();
        if running.len() < 2 {
            return;
        }
        let memory = memory_of_groups();
        let bytes = |running: &Running| {
            running.checker.process_id().and_then(|id| memory.get(&id)).map_or(0, |it| *it)
        };
        let total: u64 = running.iter().map(|(running, _)| bytes(running)).sum();
        let need = |slot: &Slot| {
            if slot.is_a_preview() { Need::Aside } else { Need::of(&slot.spec, &slot.root, top) }
        };
        let needs: Vec<_> = running.iter().map(|(_, slot)| need(slot)).collect();
        for index in as_good_as_in_use(&needs) {
            running.remove(index);
        }
        running.sort_by_key(|(_, slot)| need(slot));
        // An example's that is in use gets here again when that ends, and no better one should go in its place.
        running.retain(|(_, slot)| !slot.is_leased() || need(slot) == Need::Aside);
        let sizes: Vec<_> = running.iter().map(|(running, _)| bytes(running)).collect();
        for index in fewest_to_stop(&sizes, total.saturating_sub(budget_mb.saturating_mul(1 << 20)))
        {
            running[index].1.stop_unless_leased("of the memory budget").await;
        }
    }

    fn by_last_use(&self) -> Vec<(Running, Arc<Slot>)> {
        let mut running: Vec<_> =
            self.all().into_iter().filter_map(|slot| Some((slot.running()?, slot))).collect();
        running.retain(|(running, _)| running.checker.process_id().is_some());
        // Work in the background ends in any order, so it counts only where no caller has waited.
        running.sort_by_cached_key(|(running, slot)| {
            running.last_answer.map(|answered| slot.last_demand.lock().unwrap_or(answered))
        });
        running
    }
}

/// Of checkers in the order of their last use, the indices of those that the next edit will likely need, the
/// later first: the latest, and the latest main one, whose restart would hold up that edit.
fn as_good_as_in_use(needs: &[Need]) -> Vec<usize> {
    let latest = needs.len().checked_sub(1).filter(|index| needs[*index] == Need::Secondary);
    latest.into_iter().chain(needs.iter().rposition(|it| *it == Need::Main)).collect()
}

/// The indices of the first `sizes` that make up `excess`, less those without which the others still do. So a
/// small checker is not stopped where a large one has to go anyway.
fn fewest_to_stop(sizes: &[u64], excess: u64) -> Vec<usize> {
    let mut spare = sizes.iter().sum::<u64>().saturating_sub(excess);
    let must_stop = |index: &usize| spare.checked_sub(sizes[*index]).map(|it| spare = it).is_none();
    (0..sizes.len()).rev().filter(must_stop).collect()
}

impl Drop for StartPermit {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::catalog::Catalog;
    use crate::config::Config;

    #[test]
    fn the_first_stop_unless_a_later_one_makes_that_needless() {
        let stopped = [0, 1, 7, 8, 9, 99].map(|excess| fewest_to_stop(&[1, 7, 5], excess));
        assert_eq!(stopped, [&[][..], &[0], &[1], &[1, 0], &[2, 1], &[2, 1, 0]]);
    }

    #[test]
    fn the_main_server_does_not_stop_for_a_lesser_one_that_answered_later() {
        use Need::{Aside, Main, Secondary};
        assert_eq!(as_good_as_in_use(&[Main, Main, Secondary]), [2, 1]);
        assert_eq!(as_good_as_in_use(&[Main, Secondary, Aside]), [0]);
        assert_eq!(as_good_as_in_use(&[Secondary, Main, Main]), [2]);
    }

    #[test]
    fn a_benchmarks_server_stops_before_a_linter_and_that_before_the_main_one() {
        let catalog = Catalog::new(&Config::default()).unwrap();
        let need = |name, root: &str| {
            Need::of(catalog.named(name).unwrap(), root.as_ref(), "/examples/p".as_ref())
        };
        assert!(need("pyright", "/examples/p/benchmarks/a") < need("ruff", "/examples/p"));
        assert!(need("ruff", "/examples/p") < need("pyright", "/examples/p"));
    }
}
