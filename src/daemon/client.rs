//! Gets a request answered: by the daemon, started if need be, or else in this process.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use super::address::{self, Address};
use super::protocol::{self, Reply, Request};
use super::service::Service;
use super::system::{self, Connected};
use crate::config::StateDir;
use crate::questions::Progress;

const ATTEMPTS: usize = 2;
const START_LIMIT: Duration = Duration::from_secs(5);
const STOP_LIMIT: Duration = Duration::from_secs(10);
const CONNECT_PAUSE: Duration = Duration::from_millis(2);
const RESPAWN_PAUSE: Duration = Duration::from_millis(50);

/// A daemon replied, but not with an answer to the request. That must never pass for a clean
/// answer.
#[derive(Debug, thiserror::Error)]
#[error("the daemon's reply cannot be understood ({0}); try `aftercheck stop`")]
pub(crate) struct BadReply(pub(crate) String);

/// Asks the workspace's daemon. Where none can run, as in a sandbox, works in this process.
pub(crate) async fn ask(
    root: &Path,
    mut request: Request,
    progress: Progress<'_>,
) -> Result<Reply> {
    let (state, began) = (StateDir::from_environment(), Instant::now());
    // A daemon may be killed, or be on its way out as we connect.
    for _ in 0..ATTEMPTS {
        let Ok(Ok(stream)) = timeout(START_LIMIT, connect_or_start(&state, root)).await else {
            break;
        };
        if let Ok(reply) = exchange(stream, &request.clone().after(began.elapsed()), progress).await
        {
            return succeeded(reply);
        }
        if let Request::Hook { is_repeat, .. } = &mut request {
            *is_repeat = true;
        }
    }
    ask_in_process(root, request.after(began.elapsed()), progress).await
}

/// Asks the workspace's daemon if there is one, and starts none.
pub(crate) async fn ask_if_running(root: &Path, request: &Request) -> Result<Option<Reply>> {
    let Ok(address) = Address::new(&StateDir::from_environment(), root) else { return Ok(None) };
    let Ok(stream) = system::connect(&address.socket()).await else { return Ok(None) };
    match exchange(stream, request, &|_, _| ()).await {
        Ok(reply) => succeeded(reply).map(Some),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            bail!(BadReply(error.to_string()))
        }
        // A daemon that exits during the exchange counts as not running.
        Err(_) => Ok(None),
    }
}

pub(crate) async fn ask_in_process(
    root: &Path,
    request: Request,
    progress: Progress<'_>,
) -> Result<Reply> {
    let service = std::sync::Arc::new(Service::new(&StateDir::from_environment(), root));
    let reply = service.answer(request, progress).await;
    service.shut_down().await;
    succeeded(reply)
}

/// Stops the workspace's daemons, of any build, and returns how many there were.
pub(crate) async fn stop(root: &Path) -> Result<usize> {
    let mut stopped = 0;
    for socket in Address::new(&StateDir::from_environment(), root)?.all_sockets() {
        let was_running = timeout(STOP_LIMIT, stop_at(&socket)).await;
        stopped +=
            usize::from(was_running.context("the daemon does not stop; end it by its process id")?);
    }
    Ok(stopped)
}

/// Stops the daemon at `socket` and waits for it. Returns whether there was one.
pub(super) async fn stop_at(socket: &Path) -> bool {
    let Ok(mut stream) = system::connect(socket).await else { return false };
    let _ = protocol::write(&mut stream, &Request::Stop).await;
    let _ = stream.read_to_end(&mut Vec::new()).await;
    true
}

pub(crate) fn log_file(root: &Path) -> std::path::PathBuf {
    super::service::log_file(&StateDir::from_environment(), root)
}

async fn connect_or_start(state: &StateDir, root: &Path) -> Result<Connected> {
    let socket = Address::new(state, root)?.socket();
    let mut started: Option<tokio::process::Child> = None;
    loop {
        if let Ok(stream) = system::connect(&socket).await {
            return Ok(stream);
        }
        match started.as_mut().map(tokio::process::Child::try_wait).transpose()? {
            None => started = Some(spawn(state, root)?),
            Some(None) => sleep(CONNECT_PAUSE).await,
            // Our daemon found the lock taken. Its holder will soon listen, or exit and free it.
            Some(Some(status)) if status.success() => {
                started = None;
                sleep(RESPAWN_PAUSE).await;
            }
            Some(Some(status)) => bail!("the daemon cannot start ({status})"),
        }
    }
}

fn spawn(state: &StateDir, root: &Path) -> io::Result<tokio::process::Child> {
    let mut command = Command::new(address::executable()?);
    command.arg("daemon").arg(root).env("AFTERCHECK_HOME", state.path()).current_dir("/");
    system::detach(&mut command);
    // An agent waits until every holder of its hook's pipes has closed them.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

async fn exchange(
    stream: Connected,
    request: &Request,
    progress: Progress<'_>,
) -> io::Result<Reply> {
    let mut stream = BufReader::new(stream);
    protocol::write(&mut stream, request).await?;
    loop {
        match protocol::read_reply(&mut stream).await? {
            Reply::Progress { done, total } => progress(done, total),
            reply => return Ok(reply),
        }
    }
}

fn succeeded(reply: Reply) -> Result<Reply> {
    match reply {
        Reply::Failed(reason) => bail!(reason),
        reply => Ok(reply),
    }
}
