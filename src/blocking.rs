//! Keeps work that waits for the disk off the caller's runtime, so that time limits fire on time.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::Notify;
use tokio::task::JoinError;

/// Runs `work` on tokio's blocking pool. Once begun, it ends even if the future is dropped.
pub(crate) async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Runs a future that blocks between its awaits. Each poll goes through [`unblock`], so it holds no
/// thread while it waits. When dropped, it stops at its next await.
pub(crate) async fn unblock_future<F>(future: F) -> F::Output
where
    F: Future<Output: Send> + Send + 'static,
{
    let (mut future, signal) = (Box::pin(future), Arc::new(Signal::default()));
    loop {
        let waker = Waker::from(Arc::clone(&signal));
        let poll = move || (future.as_mut().poll(&mut Context::from_waker(&waker)), future);
        match unblock(poll).await {
            (Poll::Ready(output), _) => return output,
            (Poll::Pending, unfinished) => future = unfinished,
        }
        signal.0.notified().await;
    }
}

#[derive(Default)]
struct Signal(Notify);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn the_runtime_goes_on_while_the_future_blocks() {
        let ((release, released), (start, started)) = (mpsc::channel(), oneshot::channel());
        let blocked = unblock_future(async move {
            tokio::task::yield_now().await;
            start.send(()).unwrap();
            released.recv().unwrap()
        });
        let other = async { release.send(started.await.is_ok()).unwrap() };
        assert!(tokio::join!(blocked, other).0);
    }

    #[tokio::test]
    async fn dropping_it_drops_the_future() {
        let (held, dropped) = oneshot::channel::<()>();
        let (start, started) = oneshot::channel();
        let waiting = unblock_future(async move {
            let _held = (held, start.send(()));
            std::future::pending::<()>().await;
        });
        tokio::select! {
            () = waiting => unreachable!(),
            _ = started => {}
        }
        assert!(dropped.await.is_err());
    }
}
