//! What a name means and where it is used, from the servers that know.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, timeout_at};

use super::question::Response;
use crate::blocking::{unblock, unblock_future};
use crate::checkers::spec::Spec;
use crate::checkers::{Checker, Overlays};
use crate::delta::Scope;
use crate::files::snapshot::text_under;
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::impact::mentions;
use crate::model::position::word_at;
use crate::model::report::{Note, NoteKind};
use crate::pool::{Assignment, Context, Lease, add_users, assign};

/// For one request. It is fewer than a checker keeps open.
const MAX_FILES_OPENED: usize = 48;

pub(super) async fn look_up(
    cx: &Context,
    path: PathBuf,
    lookup: Lookup,
    drafts: Arc<Overlays>,
    deadline: Instant,
) -> Result<Response, Elapsed> {
    let plan = {
        let (cx, path, lookup, drafts) =
            (cx.clone(), path.clone(), lookup.clone(), Arc::clone(&drafts));
        unblock(move || plan(&cx, &path, &lookup, &drafts))
    };
    let (assigned, mut all) = (timeout_at(deadline, plan).await?, Response::default());
    if assigned.is_empty() && !matches!(lookup, Lookup::Declarations(_)) {
        let why = format!("no server claims {}", cx.setup.name(&path));
        all.checked.note(Note::new(NoteKind::Unavailable, why));
    }
    let ask = async |it: &Assignment| {
        let _demand = it.slot.demand();
        let asked =
            unblock_future(ask(cx.clone(), it.clone(), lookup.clone(), Arc::clone(&drafts)));
        let late = |_| Err(Note::incomplete(&it.slot.spec.name, it.slot.activity()));
        timeout_at(deadline, asked).await.unwrap_or_else(late)
    };
    for asked in join_all(assigned.iter().map(ask)).await {
        match asked {
            Ok(mut response) => {
                all.found.add(std::mem::take(&mut response.found));
                all.add(response);
            }
            Err(note) => all.checked.note(note),
        }
    }
    let places = &mut all.found.places;
    places.retain(|place| place.declares.is_none() || cx.setup.includes(&place.path));
    places.sort();
    places.dedup();
    Ok(all)
}

/// Each server with the file asked about, if any, and then those that hold the name.
fn plan(cx: &Context, path: &Path, lookup: &Lookup, drafts: &Overlays) -> Vec<Assignment> {
    let knows = |spec: &Spec, file: &Path| spec.can_look_up() && spec.claims(file);
    let text = |path: &Path| text_under(drafts, path).unwrap_or_default();
    let files_under = |top: &Path| {
        let saved: Vec<_> = cx.tracker().files_under(top).cloned().collect();
        saved
            .into_iter()
            .chain(drafts.keys().filter(|it| !it.exists()).cloned())
            .collect::<Vec<_>>()
    };
    drop(cx.refresh(&[]));
    if let Lookup::Declarations(query) = lookup {
        let (query, files) = (query.to_lowercase(), files_under(cx.setup.root()));
        let mut assigned = assign(cx, &files, |spec, file| knows(spec, file) && !spec.per_file);
        assigned.retain_mut(|Assignment { files, .. }| {
            files.retain(|file| text(file).to_lowercase().contains(&query));
            !files.is_empty()
        });
        return assigned;
    }
    let mut assigned = assign(cx, [&path.to_owned()], knows);
    assigned.sort_by_key(|it| !it.slot.can_start());
    assigned.truncate(1);
    let (Lookup::Definition(at) | Lookup::References(at) | Lookup::Rename(at, _)) = lookup else {
        return assigned;
    };
    if !matches!(lookup, Lookup::Definition(_)) {
        add_users(cx, &cx.tracker(), &mut assigned);
        assigned.retain(|it| it.slot.spec.claims(path));
    }
    let (word, mut is_first) = (word_at(&text(path), *at), true);
    assigned.retain_mut(|Assignment { slot, files }| {
        *files = cx.setup.files_of(&slot.spec, &slot.root, &files_under(&slot.root));
        files.retain(|file| file != path && !word.is_empty() && mentions(&text(file), &word));
        files.insert(0, path.to_owned());
        // A sibling project matters only if a file of its own holds the name.
        std::mem::take(&mut is_first) || files.len() > 1
    });
    assigned
}

async fn ask(
    cx: Context,
    Assignment { slot, files }: Assignment,
    lookup: Lookup,
    drafts: Arc<Overlays>,
) -> Result<Response, Note> {
    let batch = Scope::of_files(&slot.spec, files[..1].to_vec()).into_one_batch();
    let mut lease = Lease::take(&cx, &slot).await;
    let mut is_fresh = slot.checker().is_none();
    loop {
        let snapshot = lease.snapshot(&files).await?.with(&drafts);
        // A server that is still loading finds nothing, and a check waits for it to load.
        let Some(results) = lease.check(&snapshot, &batch).await? else { continue };
        let Some(checker) = slot.checker() else { continue };
        if !std::mem::replace(&mut is_fresh, true) && checker.has_a_stale_index() {
            slot.stop().await;
            continue;
        }
        let overlays = lease.overlays(&snapshot);
        let needs_all = !batch.covers_root && !matches!(lookup, Lookup::Definition(_));
        let found =
            in_each_file(&mut lease, &*checker, (&files, needs_all), &lookup, &overlays).await;
        if lease.confirm(&snapshot).is_none() {
            continue;
        }
        let found = match found {
            Err(error) if error.is_unknown_method() => Err("it cannot answer that".to_owned()),
            found => found.map_err(|error| error.to_string()),
        };
        let found = found.map_err(|why| lease.incomplete(why))?;
        let mut response = Response { found, ..Response::default() };
        response.checked.verdict = results.verdict;
        return Ok(response);
    }
}

/// Asks about the first of `files` with some of the others open, since a server may not know of a file until
/// then. If it `needs_all`, it asks again for as long as any has been neither opened nor named in an answer.
async fn in_each_file(
    lease: &mut Lease<'_>,
    checker: &dyn Checker,
    (files, needs_all): (&[PathBuf], bool),
    lookup: &Lookup,
    overlays: &Overlays,
) -> Result<Found, ServerError> {
    let (mut all, mut left) = (Found::default(), files[1..].to_vec());
    loop {
        let others = left.drain(..left.len().min(MAX_FILES_OPENED - 1));
        let opened: Vec<_> = files[..1].iter().cloned().chain(others).collect();
        let found =
            lease.with_hang_limit(checker, checker.look_up(&opened, lookup, overlays)).await?;
        let named: HashSet<_> = found
            .places
            .iter()
            .map(|it| &it.path)
            .chain(found.edits.iter().map(|it| &it.path))
            .collect();
        left.retain(|path| needs_all && !named.contains(path));
        all.add(found);
        if left.is_empty() {
            return Ok(all);
        }
    }
}
