//! `aftercheck doctor`.

mod hooks;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::time::timeout;

use super::context::{open_workspace, workspace_root};
use super::exit::Exit;
use super::terminal::{say, spinner};
use crate::checkers::discovery::describe;
use crate::checkers::discovery::program::{Program, Source};
use crate::config::Config;
use crate::config::load::{PROJECT_FILE, user_file};
use crate::model::count;
use crate::model::escape::{one_line, shorten, visible_path};
use crate::workspace::Workspace;
use crate::workspace::examine::Post;

const PROOF_LIMIT: Duration = Duration::from_mins(2);

/// Prints labelled lines, and counts the problems among them.
#[derive(Default)]
struct Sheet {
    problems: usize,
}

impl Sheet {
    fn line(label: &str, text: &str) -> Result<()> {
        say(format!("  {label:<12} {}", one_line(text)))
    }

    fn problem(&mut self, what: &str, remedy: Option<&str>) -> Result<()> {
        self.problems += 1;
        Self::line("PROBLEM", what)?;
        remedy.map_or(Ok(()), |remedy| Self::line("to mend it", remedy))
    }
}

pub(super) async fn run() -> Result<Exit> {
    let root = workspace_root()?;
    let workspace = open_workspace(&root, Config::load(&root)?)?;
    let mut sheet = Sheet::default();
    say(format!("workspace {}", visible_path(&root)))?;
    let files = user_file().into_iter().chain([root.join(PROJECT_FILE)]);
    for file in files.filter(|file| file.exists()) {
        Sheet::line("settings", &visible_path(&file))?;
    }
    if let Some(named) =
        std::env::var_os("AFTERCHECK_CONFIG").filter(|it| !it.is_empty() && !Path::new(it).exists())
    {
        let what = format!(
            "AFTERCHECK_CONFIG names {}, which does not exist",
            visible_path(named.as_ref())
        );
        sheet.problem(&what, Some("create it, or unset the variable"))?;
    }
    for notice in &workspace.config().provenance.notices {
        sheet.problem(&notice.replace("ask the user to ", ""), None)?;
    }
    hooks::examine(&workspace, &mut sheet)?;
    if workspace.config().enabled {
        let posts = workspace.posts().await;
        if posts.is_empty() {
            sheet.problem(
                "no server that is turned on claims any file here",
                Some("run this in a project's folder"),
            )?;
        }
        for post in posts {
            examine(&workspace, &post, &mut sheet).await?;
            post.slot.stop().await;
        }
    } else {
        let remedy = "remove `enabled = false`, and unset AFTERCHECK_DISABLE";
        sheet.problem("aftercheck is turned off", Some(remedy))?;
    }
    if sheet.problems == 0 {
        return say("\nAll is well.").map(|()| Exit::Success);
    }
    say(format!("\n{}.", count(sheet.problems, "problem"))).map(|()| Exit::Failure)
}

async fn examine(workspace: &Workspace, post: &Post, sheet: &mut Sheet) -> Result<()> {
    let (slot, site) = (&post.slot, workspace.site());
    let (spec, (wanted, candidates)) = (&slot.spec, &post.wanted);
    let languages = Vec::from_iter(post.languages()).join(", ");
    say(format!("\n{languages}: {}, as {}", spec.name, one_line(&post.reason)))?;
    let remedy = candidates.remedy(wanted, site);
    let absence =
        || candidates.refusal.clone().unwrap_or(format!("{} is not installed", wanted.name));
    let Some(program) = slot.candidates.first_working(spec, &slot.root).await else {
        if site.is_restricted && remedy.is_none() {
            return Sheet::line(
                "not used",
                &format!("in {}: {}", root(workspace, post), absence()),
            );
        }
        if spec.optional && !post.is_asked_for {
            let remedy = remedy.map(|remedy| format!("; to use it, {remedy}")).unwrap_or_default();
            return Sheet::line("optional", &format!("{}{remedy}", absence()));
        }
        return sheet.problem(&absence(), remedy.as_deref());
    };
    let (progress, began) = (spinner(format!("asking {}", spec.name))?, Instant::now());
    let proof = timeout(PROOF_LIMIT, workspace.prove(post)).await;
    let proof = proof.unwrap_or_else(|_| Err(format!("after two minutes: {}", slot.activity())));
    let seconds = began.elapsed().as_secs_f32();
    let version = describe::version(spec, program, slot.checker().as_deref(), &slot.root).await;
    drop(progress);

    Sheet::line("version", version.as_deref().unwrap_or("unknown"))?;
    Sheet::line("executable", &executable(program))?;
    Sheet::line("root", &root(workspace, post))?;
    if let Some(found) = describe::surroundings(spec, site, &slot.root, &post.files[0]) {
        Sheet::line("environment", &found.description)?;
        found
            .remedy
            .map_or(Ok(()), |remedy| sheet.problem("the server is guessing", Some(remedy)))?;
    }
    if (candidates.refusal.is_some() && remedy.is_some())
        || (post.is_asked_for && candidates.programs.is_empty())
    {
        sheet.problem(&absence(), remedy.as_deref())?;
    }
    match proof {
        Ok(error) => {
            let (file, message) = (workspace.name(&error.path), shorten(&error.message, 60));
            Sheet::line(
                "proof",
                &format!("{file}, broken in memory, gave \"{message}\" in {seconds:.1} s"),
            )
        }
        Err(why) => {
            let look =
                format!("AFTERCHECK_LOG=debug aftercheck check {}", workspace.name(&post.files[0]));
            let remedy = format!(
                "run `aftercheck stop`, then `{look}`, and read the log that `aftercheck status` names"
            );
            sheet.problem(&why, Some(remedy.as_str()).filter(|_| !why.contains("; ")))
        }
    }
}

fn executable(program: &Program) -> String {
    let source = match program.source {
        Source::Project => "the project's own",
        Source::Path => "from PATH or your configuration",
        Source::Installed => "from `aftercheck install`",
    };
    format!("{} ({source})", visible_path(program.file()))
}

fn root(workspace: &Workspace, post: &Post) -> String {
    let name =
        |path: &Path| Some(workspace.name(path)).filter(|it| !it.is_empty()).unwrap_or(".".into());
    let files = count(post.files.len(), "file");
    match &post.root.marked_by {
        Some(marker) => format!("{}, marked by {}; {files}", name(&post.root.folder), name(marker)),
        None => format!("., as nothing marks another; {files}"),
    }
}
