//! The daemon's life: win the lock, listen, and exit when idle or told to.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tracing::level_filters::LevelFilter;

use super::address::Address;
use super::protocol::{self, Reply, Request};
use super::service::{Service, log_file};
use super::system::{self, Accepted, Listener};
use super::{client, resources};
use crate::blocking::{unblock, unblock_future};
use crate::config::log_file::LogFile;
use crate::config::{StateDir, private_file};
use crate::disk;

/// How long another daemon gets to begin listening, or to leave.
const HANDOVER: Duration = Duration::from_millis(500);
/// How long the first request may take to come.
const IDLE_BEFORE_FIRST_USE: Duration = Duration::from_mins(1);
/// A tool call that has been open for this long was abandoned.
const LONGEST_CALL: Duration = Duration::from_hours(1);

/// Serves the workspace at `root`. Returns at once if another daemon already does.
pub(crate) async fn run(root: &Path) -> Result<()> {
    resources::share_one_heap();
    resources::allow_more_open_files();
    system::leave_process_group();
    let state = StateDir::from_environment();
    let address = Address::new(&state, root)?;
    let Some(lock) = take_lock(&address).await? else { return Ok(()) };
    start_log(LogFile(log_file(&state, root)));
    // Only the lock's holder may take a socket to be stale.
    let socket = address.socket();
    let _ = fs::remove_file(&socket);
    let mut listener = Listener::bind(&socket).context("cannot listen")?;
    let own_socket = disk::identity(&socket);
    tracing::info!("serving {}", root.display());
    // Daemons of earlier builds save their sessions before they end their servers, so a short wait
    // is enough.
    for outdated in address.outdated_sockets() {
        let _ = timeout(HANDOVER, client::stop_at(&outdated)).await;
        let _ = fs::remove_file(outdated.with_extension("lock")).and(fs::remove_file(outdated));
    }

    let service = Arc::new(Service::new(&state, root));
    let stopper = serve(&mut listener, &service).await;
    if disk::identity(&socket) == own_socket {
        let _ = fs::remove_file(socket);
    }
    drop(listener);
    let saving = Arc::clone(&service);
    unblock(move || saving.sessions.close_all()).await;
    drop(lock);
    unblock_future(async move { service.shut_down().await }).await;
    tracing::info!("stopped");
    // The client that asked for the stop waits for its connection to close, so that comes last.
    stopper.map(drop)
}

/// `None` if another daemon serves the workspace. A daemon whose socket was deleted loses its lock
/// file, and exits when idle.
async fn take_lock(address: &Address) -> Result<Option<File>> {
    let (path, began) = (address.lock_file(), Instant::now());
    loop {
        let lock = private_file(&path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if address.socket().exists() => return Ok(None),
            Err(TryLockError::WouldBlock) if began.elapsed() < HANDOVER => {
                sleep(HANDOVER / 50).await;
            }
            Err(TryLockError::WouldBlock) => fs::remove_file(&path)?,
            locked => return Ok(locked.map(|()| Some(lock))?),
        }
    }
}

/// Returns the connection that asked for the stop, if one did.
async fn serve(listener: &mut Listener, service: &Arc<Service>) -> Result<Option<Accepted>> {
    let mut termination = std::pin::pin!(system::termination()?);
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                match accepted {
                    Ok(stream) => drop(connections.spawn(answer_connection(stream, Arc::clone(service)))),
                    // Accepting fails when file handles run out. Open connections will free some.
                    Err(_) if !connections.is_empty() => sleep(HANDOVER / 50).await,
                    Err(error) => return Err(error.into()),
                }
            }
            Some(finished) = connections.join_next() => match finished {
                Ok(Ok(Some(stopper))) => return Ok(Some(stopper)),
                Ok(Ok(None)) => {}
                Ok(Err(error)) => tracing::info!("a connection broke: {error}"),
                Err(panic) => tracing::error!("a request failed: {panic}"),
            },
            () = idle(service), if connections.is_empty() => return Ok(None),
            () = &mut termination => return Ok(None),
        }
    }
}

async fn idle(service: &Service) {
    let Some(workspace) = service.workspace() else { return sleep(IDLE_BEFORE_FIRST_USE).await };
    sleep(workspace.cx.setup.config.idle_limit()).await;
    if unblock(move || workspace.attribution.lock().has_open_calls() && workspace.root().exists())
        .await
    {
        sleep(LONGEST_CALL).await;
    }
}

/// Answers one request. Returns the connection if that was to stop.
async fn answer_connection(
    stream: Accepted,
    service: Arc<Service>,
) -> std::io::Result<Option<Accepted>> {
    let mut stream = BufReader::new(stream);
    let request = timeout(IDLE_BEFORE_FIRST_USE, protocol::read(&mut stream)).await??;
    if matches!(request, Request::Stop) {
        return Ok(Some(stream.into_inner()));
    }
    let (mut reader, mut writer) = tokio::io::split(stream);
    let (progress, mut progressed) = watch::channel((0, 0));
    let report_progress = |done, total| progress.send_modify(|latest| *latest = (done, total));
    let mut answer = std::pin::pin!(service.answer(request, &report_progress));
    loop {
        tokio::select! {
            reply = &mut answer => return protocol::write(&mut writer, &reply).await.map(|()| None),
            Ok(()) = progressed.changed() => {
                let (done, total) = *progressed.borrow_and_update();
                protocol::write(&mut writer, &Reply::Progress { done, total }).await?;
            }
            // The work ends when the client leaves, or a report would be marked as told and be
            // lost.
            _ = reader.read_u8() => return Ok(None),
        }
    }
}

fn start_log(file: LogFile) {
    let level = std::env::var("AFTERCHECK_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(LevelFilter::INFO);
    tracing_subscriber::fmt()
        .with_writer(move || file.clone())
        .with_max_level(level)
        .with_target(false)
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
