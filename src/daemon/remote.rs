//! A workspace that its daemon answers for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::time::timeout;

use super::client;
use super::protocol::{Caller, Reply, Request};
use crate::blocking::unblock;
use crate::checkers::Overlays;
use crate::config::{Config, bounded};
use crate::model::report::{Note, NoteKind};
use crate::questions::{Progress, Question, Response};
use crate::tools::ToolError;
use crate::tools::backend::{Answering, Backend};

/// How long past its limit a daemon may take before it counts as stuck.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) root: PathBuf,
    /// Whether to bypass the daemon, and start servers in this process for each question.
    pub(crate) is_alone: bool,
    /// The time limit of each question. The default is `stop_wait_ms`.
    pub(crate) limit: Option<Duration>,
}

impl Remote {
    pub(crate) fn at(root: PathBuf) -> Self {
        Self { root, is_alone: false, limit: None }
    }

    /// Reads the configuration afresh.
    pub(crate) async fn ask(
        &self,
        question: Question,
        drafts: &Overlays,
        progress: Progress<'_>,
    ) -> Result<Response> {
        let root = self.root.clone();
        let config = unblock(move || Config::load(&root)).await?;
        let (limit, is_alone) =
            (self.limit.map_or(config.stop_limit(), bounded), self.is_alone || !config.enabled);
        let request =
            Request::Ask { caller: Caller::new(config), question, drafts: drafts.clone(), limit };
        let reply = async {
            if is_alone {
                client::ask_in_process(&self.root, request, progress).await
            } else {
                client::ask(&self.root, request, progress).await
            }
        };
        let Ok(reply) = timeout(limit + GRACE, reply).await else {
            let mut response = Response::default();
            response.checked.note(Note::new(
                NoteKind::Incomplete,
                "the daemon did not answer; try `aftercheck stop`",
            ));
            return Ok(response);
        };
        let Reply::Response(response) = reply? else {
            bail!("the daemon answered another question")
        };
        Ok(response)
    }
}

impl Backend for Remote {
    fn root(&self) -> &Path {
        &self.root
    }

    fn answer<'a>(&'a self, question: Question, drafts: &'a Overlays) -> Answering<'a> {
        Box::pin(async move {
            self.ask(question, drafts, &|_, _| ())
                .await
                .map_err(|error| ToolError(format!("{error:#}")))
        })
    }
}
