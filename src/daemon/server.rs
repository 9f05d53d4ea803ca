//! The daemon's life: win the lock, listen, and exit when idle or told to.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tracing::level_filters::LevelFilter;

use super::address::Address;
use super::protocol::{self, Reply, Request};
use super::service::{Service, log_file};
use super::system::{self, Accepted, Listener};
use crate::config::{StateDir, bounded, create_private_dir};

const MAX_LOG_BYTES: u64 = 1 << 20;
/// How long the first request may take to come.
const IDLE_BEFORE_FIRST_USE: Duration = Duration::from_mins(1);
/// A tool call that has been open for this long was abandoned.
const LONGEST_CALL: Duration = Duration::from_hours(1);

/// Serves the workspace at `root`. Returns at once if another daemon already does.
pub(crate) async fn run(root: &Path) -> Result<()> {
    system::leave_the_agent();
    let state = StateDir::from_environment();
    let address = Address::new(&state, root)?;
    let lock = File::create(address.lock_file())?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        locked => locked?,
    }
    start_log(&log_file(&state, root))?;
    // Only the lock's holder may take a socket to be stale.
    let _ = fs::remove_file(address.socket());
    let mut listener = Listener::bind(&address.socket()).context("cannot listen")?;
    tracing::info!("serving {}", root.display());

    let service = Arc::new(Service::new(&state, root));
    let stopper = serve(&mut listener, &service).await;
    let _ = fs::remove_file(address.socket());
    drop(listener);
    service.shut_down().await;
    tracing::info!("stopped");
    drop(lock);
    // Whoever asked us to stop learns that we have when this closes.
    stopper.map(drop)
}

/// Returns the connection that asked for the stop, if one did.
async fn serve(listener: &mut Listener, service: &Arc<Service>) -> Result<Option<Accepted>> {
    let mut termination = std::pin::pin!(system::termination()?);
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                connections.spawn(converse(accepted?, Arc::clone(service)));
            }
            Some(finished) = connections.join_next() => match finished {
                Ok(Ok(Some(stopper))) => return Ok(Some(stopper)),
                Ok(Ok(None)) => service.sessions.save(),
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
    sleep(bounded(Duration::from_secs(workspace.config().idle_exit_secs))).await;
    if workspace.look(Vec::new(), |_, tree| tree.authors.has_open_calls()).await {
        sleep(LONGEST_CALL).await;
    }
}

/// Answers one request. Returns the connection if that was to stop.
async fn converse(stream: Accepted, service: Arc<Service>) -> std::io::Result<Option<Accepted>> {
    let mut stream = BufReader::new(stream);
    let request = protocol::read(&mut stream).await?;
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
            // A report taken for a caller who has left would never be told.
            _ = reader.read_u8() => return Ok(None),
        }
    }
}

fn start_log(path: &Path) -> Result<()> {
    create_private_dir(path.parent().unwrap_or(path))?;
    if fs::metadata(path).is_ok_and(|metadata| metadata.len() > MAX_LOG_BYTES) {
        fs::rename(path, path.with_extension("log.old"))?;
    }
    let file = File::options().create(true).append(true).open(path)?;
    let level = std::env::var("AFTERCHECK_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(LevelFilter::INFO);
    tracing_subscriber::fmt()
        .with_writer(Arc::new(file))
        .with_max_level(level)
        .with_target(false)
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    Ok(())
}
