//! A client together with the recipe for its server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde_json::{Value, json};

use super::launcher;
use super::options::ServerOptions;
use super::recipes::{self, PublishTrust, Query, Recipe, Requirements};
use crate::checkers::Answer;
use crate::checkers::discovery::program::Program;
use crate::checkers::spec::executable_name;
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::report::Verdict;
use crate::model::text::Text;

/// The `TextDocumentSyncKind` of a server that asks for changes to ranges.
const INCREMENTAL: u8 = 2;

pub(crate) struct Driver {
    pub(crate) client: Arc<Client>,
    pub(crate) options: ServerOptions,
    /// Shared, so that a caller who gives up does not undo the start.
    handshake: Shared<BoxFuture<'static, Result<Strategy, ServerError>>>,
}

/// How a server is asked, and what its answers are then worth.
#[derive(Clone)]
pub(crate) struct Strategy {
    pub(crate) name: String,
    pub(crate) recipe: Arc<dyn Recipe>,
    pub(crate) is_slowed_by_events: bool,
    verdict: Verdict,
    /// The digest of the recipe's requirements when the server started.
    requirements: u64,
}

impl Driver {
    /// Starts `program` with the arguments of `command` and those that its recipe needs.
    pub(crate) fn spawn(
        program: &Program,
        command: &[String],
        mut options: ServerOptions,
    ) -> Result<Self, ServerError> {
        let name = options.name.get_or_insert_with(|| executable_name(command)).clone();
        options.site.toolchain.0.clone_from(&program.env);
        program.file().clone_into(&mut options.program);
        let recipe = launcher::program_name(command).as_deref().and_then(recipes::named);
        let requirements =
            recipe.as_ref().map(|recipe| recipe.requirements(&options)).unwrap_or_default();
        if let Some(refusal) = requirements.refusal {
            return Err(ServerError::CannotStart(refusal.to_owned()));
        }
        // A script is named, and trusted, by its path from the workspace's root.
        let (root, top) = (&options.root, &options.site.workspace);
        let is_a_file =
            |word: &String| [root, top].iter().any(|folder| folder.join(word).is_file());
        let has_script =
            command.iter().skip(1).any(|word| Path::new(word).is_relative() && is_a_file(word));
        let mut process = program.command(if has_script { top } else { root });
        process.args(command.iter().skip(1)).args(requirements.arguments_besides(command));
        for (name, value) in &requirements.env {
            if value.is_empty() {
                process.env_remove(name)
            } else {
                process.env(name, value)
            };
        }
        process.envs(&options.env);
        let client = Client::spawn(&name, process, &options.root).map_err(|error| {
            ServerError::CannotStart(format!("{}: {error}", program.executable.display()))
        })?;
        Ok(Self::new(client, recipe, options))
    }

    /// Takes over a server that someone else started.
    pub(crate) fn attach(client: Client, options: ServerOptions) -> Self {
        let recipe = options.name.as_deref().and_then(recipes::named);
        Self::new(client, recipe, options)
    }

    fn new(client: Client, recipe: Option<Arc<dyn Recipe>>, options: ServerOptions) -> Self {
        let client = Arc::new(client);
        let handshake = handshake(Arc::clone(&client), recipe, options.clone()).boxed().shared();
        Self { client, options, handshake }
    }

    pub(crate) async fn ready(&self) -> Result<Strategy, ServerError> {
        self.client.ensure_up()?;
        self.handshake.clone().await
    }

    /// `None` until the handshake is over.
    pub(crate) fn strategy(&self) -> Option<&Strategy> {
        self.handshake.peek()?.as_ref().ok()
    }

    /// Whether the recipe would start the server differently now, as with another import path. It reads the project.
    pub(crate) fn has_outdated_requirements(&self) -> bool {
        self.strategy()
            .is_some_and(|it| it.recipe.requirements(&self.options).digest() != it.requirements)
    }

    /// Asks by the recipe, which may open files whose extension is in `language_ids`.
    pub(crate) async fn ask(
        &self,
        files: &[PathBuf],
        language_ids: &BTreeMap<String, String>,
    ) -> Result<Answer, ServerError> {
        let strategy = self.ready().await?;
        let query = Query { client: &self.client, options: &self.options, files, language_ids };
        let mut answer = strategy.recipe.ask(query).await?;
        answer.verdict = answer
            .verdict
            .max(strategy.verdict)
            .max(strategy.recipe.best_verdict().min(Verdict::Settled));
        for diagnostic in answer.files.values_mut().flatten() {
            diagnostic.masks |= diagnostic.is_error() && strategy.recipe.masks(diagnostic);
        }
        Ok(answer)
    }

    /// Opens a document or replaces its text, and returns its version.
    pub(crate) fn set_text(
        &self,
        path: &Path,
        language_id: &str,
        text: &Text,
    ) -> Result<i32, ServerError> {
        let is_opening = self.client.document(path).is_none();
        if is_opening
            && self.strategy().is_some_and(|strategy| strategy.recipe.takes_opened_text_as_saved())
            && let Ok(saved) = disk::read_text(path)
            && saved != *text
        {
            self.client.open_as_saved(path, language_id, &saved)?;
        }
        self.client.set_text(path, language_id, text)
    }

    /// Closes a document, so that the server sees the disk again.
    pub(crate) fn close(&self, path: &Path) -> Result<(), ServerError> {
        // A server that ignores file events would go on believing the last text that it was sent.
        if self.strategy().is_some_and(|strategy| strategy.recipe.needs_changed_text(&self.client))
            && let (Some(document), Ok(saved)) = (self.client.document(path), disk::read_text(path))
            && document.text != saved
        {
            self.client.set_text(path, &document.language_id, &saved)?;
        }
        self.client.close(path)
    }

    pub(crate) fn activity(&self) -> String {
        match self.client.state().working_on.first() {
            _ if self.strategy().is_none() => "still starting".to_owned(),
            Some(work) if !work.title.is_empty() => format!("still loading ({})", work.title),
            _ => "still checking".to_owned(),
        }
    }
}

async fn handshake(
    client: Arc<Client>,
    known: Option<Arc<dyn Recipe>>,
    options: ServerOptions,
) -> Result<Strategy, ServerError> {
    let requirements_of = |recipe: &Arc<dyn Recipe>| recipe.requirements(&options);
    let sent = known.as_ref().map(requirements_of).unwrap_or_default();
    let initialization_options = sent.merged(&options).initialization_options;
    // A server may ask for its settings before it answers.
    client.modify(|state| state.settings = sent.merged(&options).settings);
    let own_name = client
        .initialize(&initialization_options, sent.publishes != PublishTrust::Untrusted)
        .await?;

    // A server that turns out to be a known one was started without what its recipe needs.
    let late = own_name.as_deref().filter(|_| known.is_none()).and_then(recipes::introduced_as);
    let late = late.filter(|recipe| !requirements_of(recipe).is_useless_without_arguments);
    let started_wrong = late
        .as_ref()
        .is_some_and(|recipe| !requirements_of(recipe).initialization_options.is_null());
    // Some servers that ask for incremental changes take no others. Those with a recipe are known to take both.
    let has_a_recipe = known.is_some() || late.is_some();
    client.modify(|state| {
        let sync = &state.capabilities["textDocumentSync"];
        state.sends_ranges =
            !has_a_recipe && [sync, &sync["change"]].contains(&&json!(INCREMENTAL));
    });
    let recipe = known.or(late).unwrap_or_else(recipes::fallback);
    let requirements = requirements_of(&recipe);
    let Requirements { settings, .. } = requirements.merged(&options);
    let name = options.name.clone().or(own_name).unwrap_or_else(|| "server".to_owned());
    client.modify(|state| {
        state.settings = settings.clone();
        state.publishes_as = match requirements.publishes {
            PublishTrust::Trusted => Some(name.clone()),
            PublishTrust::Channel(channel) => Some(format!("{name}/{channel}")),
            PublishTrust::Untrusted => None,
        };
    });
    client.modify(|state| {
        (state.collected_method, state.pads_texts) =
            (requirements.collected_notification, requirements.is_slowed_by_saves);
        state.publishes_only_on_opening = requirements.publishes_only_on_opening;
    });
    client.notify("initialized", json!({}))?;
    requirements
        .startup_notification
        .into_iter()
        .try_for_each(|method| client.notify(method, Value::Null))?;
    // Servers with a recipe ask for their settings, and would reload on hearing of them.
    if requirements.settings.is_null() && !settings.is_null() {
        client.notify("workspace/didChangeConfiguration", json!({"settings": settings}))?;
    }
    let is_weakened = started_wrong || requirements.are_overridden(&options);
    Ok(Strategy {
        name,
        recipe,
        is_slowed_by_events: requirements.is_slowed_by_events,
        requirements: requirements.digest(),
        verdict: if is_weakened { Verdict::Settled } else { Verdict::Proven },
    })
}
