//! The tools that one folder of a project declares and runs. Nothing is run to find them.

mod invocation;
mod packages;
mod script;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

pub(crate) use self::invocation::Invocation;
use self::script::Shell;
pub(crate) use self::script::UNKNOWN;
use super::project_file;
use crate::checkers::glob::matching;
use crate::disk::{self, Memo};
use crate::lsp::decode::items;

/// The files that are read. Those that say best what a project is judged by come first.
#[rustfmt::skip]
const SOURCES: &[&str] = &[
    ".github/workflows/*.y*ml", ".gitlab-ci.yml", "{Makefile,makefile,GNUmakefile,justfile,Justfile}",
    "package.json", "composer.json", "tox.ini", "pyproject.toml", "noxfile.py", "scripts/{lint,check,typecheck,test,ci}*",
    ".pre-commit-config.yaml", "*requirements*.{txt,in}", "requirements/*.{txt,in}",
];
const TASKS_IN_PYPROJECT: [&str; 6] = [
    "/tool/tox",
    "/tool/hatch/envs",
    "/tool/poe",
    "/tool/pdm/scripts",
    "/tool/taskipy",
    "/tool/pixi",
];
const KEYS_OF_COMMANDS: [&str; 5] = ["commands", "script", "scripts", "tasks", "cmd"];

#[derive(Default)]
pub(crate) struct Tooling {
    /// The development dependencies, each with the file that declares it.
    pub(crate) packages: BTreeMap<String, PathBuf>,
    /// The names of all dependencies, those of pre-commit's hooks too.
    pub(crate) declared: Vec<String>,
    pub(crate) invocations: Vec<Invocation>,
    /// Whether it has workflows of GitHub or GitLab.
    pub(super) has_ci: bool,
}

impl Tooling {
    pub(crate) fn of(folder: &Path) -> Arc<Self> {
        static SOURCES_IN: Memo<Arc<Vec<PathBuf>>> = Memo::new();
        static KNOWN: Memo<Arc<Tooling>> = Memo::new();
        let folders =
            ["", ".github/workflows", "scripts", "requirements"].map(|it| folder.join(it));
        let list = || Arc::new(SOURCES.iter().flat_map(|it| matching(folder, it)).collect());
        let files = SOURCES_IN.get(folder, &folders, list);
        KNOWN.get(folder, &files, || {
            let is_of_ci = |file: &PathBuf| {
                file.starts_with(folder.join(".github")) || file.ends_with(".gitlab-ci.yml")
            };
            let mut tooling = Self { has_ci: files.iter().any(is_of_ci), ..Self::default() };
            for file in files.iter() {
                let tools = packages::for_development(file);
                tooling.declared.extend(tools.iter().cloned().chain(packages::others(file)));
                tooling.packages.extend(tools.into_iter().map(|name| (name, file.clone())));
                tooling.invocations.extend(invocations_in(&Shell::new(folder, file)));
            }
            Arc::new(tooling)
        })
    }
}

fn invocations_in(shell: &Shell) -> Vec<Invocation> {
    let file = &shell.file;
    let (text, parsed) =
        (|| disk::read_text(file).unwrap_or_default(), || project_file::read(file));
    let is_in = |folder| file.parent().is_some_and(|it| it.ends_with(folder) && it != shell.folder);
    match file.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        _ if is_in("workflows") => of_workflow(shell, &parsed()),
        _ if is_in("scripts") => shell.run(&text()),
        ".pre-commit-config.yaml" => of_pre_commit(shell, &parsed()),
        "package.json" | "composer.json" => of_tasks(shell, &parsed()["scripts"], true),
        "tox.ini" | ".gitlab-ci.yml" => of_tasks(shell, &parsed(), false),
        "pyproject.toml" => {
            let manifest = parsed();
            let tasks = TASKS_IN_PYPROJECT.iter().filter_map(|key| manifest.pointer(key));
            tasks.flat_map(|it| of_tasks(shell, it, false)).collect()
        }
        "noxfile.py" => of_noxfile(shell, &text()),
        name if name.ends_with("file") => shell.run_recipes(&text()),
        _ => Vec::new(),
    }
}

fn of_workflow(shell: &Shell, workflow: &Value) -> Vec<Invocation> {
    let within = |outer: &Shell, level: &Value| {
        let mut inner = outer.with_variables(&level["env"]);
        let folders = [&level["defaults"]["run"], level, &level["with"]];
        if let Some(folder) = folders.iter().find_map(|it| it["working-directory"].as_str()) {
            inner.folder.clone_from(&shell.folder);
            inner.change_folder(folder);
        }
        inner.is_advisory |= level["continue-on-error"] == true;
        inner
    };
    let (top, mut found) = (within(shell, workflow), Vec::new());
    for job in workflow["jobs"].as_object().into_iter().flat_map(|jobs| jobs.values()) {
        let shell = within(&top, job);
        for step in items(&job["steps"]) {
            // An action counts as a command of its name.
            let action =
                step["uses"].as_str().and_then(|it| it.split('@').next()?.rsplit('/').next());
            let inputs =
                ["command", "args", "src"].map(|key| step["with"][key].as_str().unwrap_or(""));
            let action = action.map(|name| format!("{name} {}", inputs.join(" ")));
            let script = step["run"].as_str().or(action.as_deref());
            found.extend(within(&shell, step).run(script.unwrap_or_default()));
        }
    }
    found
}

fn of_pre_commit(shell: &Shell, config: &Value) -> Vec<Invocation> {
    let hooks = items(&config["repos"]).iter().flat_map(|repo| items(&repo["hooks"]));
    let mut found = Vec::new();
    for hook in hooks.filter(|hook| items(&hook["stages"]) != ["manual"]) {
        let patterns = |key| [config, hook].into_iter().filter_map(move |it| it[key].as_str());
        let entry = hook["entry"].as_str().or(hook["id"].as_str()).unwrap_or_default();
        for mut invocation in shell.run(entry) {
            invocation.words.extend(strings(&hook["args"]));
            invocation.has_default_arguments = hook["entry"].is_null() && hook["args"].is_null();
            invocation.is_isolated = ["entry", "language", "additional_dependencies"]
                .iter()
                .all(|key| hook[key].is_null());
            // After a `cd`, the names that the hook is given would be of no use.
            if hook["pass_filenames"] != false && invocation.folder == shell.folder {
                invocation.words.push(".".to_owned());
                invocation.only = patterns("files").map(str::to_owned).collect();
                invocation.except = patterns("exclude").map(str::to_owned).collect();
            }
            found.push(invocation);
        }
    }
    found
}

/// The commands in a task runner's settings. `is_command` says whether a key above has shown that
/// the strings here are commands.
fn of_tasks(shell: &Shell, value: &Value, is_command: bool) -> Vec<Invocation> {
    match value {
        Value::String(script) if is_command => shell.run(script),
        Value::Array(list) => {
            let of_item = |item: &Value| match item {
                Value::Array(_) if is_command => vec![shell.invocation(strings(item).collect())],
                _ => of_tasks(shell, item, is_command),
            };
            list.iter().flat_map(of_item).collect()
        }
        Value::Object(table) => {
            let mut shell = shell.with_variables(&value["variables"]);
            shell.is_advisory |= value["allow_failure"] == true;
            let of_key = |(key, value): (&String, _)| {
                of_tasks(&shell, value, is_command || KEYS_OF_COMMANDS.contains(&key.as_str()))
            };
            table.iter().filter(|(key, _)| *key != "help").flat_map(of_key).collect()
        }
        _ => Vec::new(),
    }
}

fn of_noxfile(shell: &Shell, text: &str) -> Vec<Invocation> {
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.run\(([^)]*)\)").expect("the pattern is valid"));
    let word = |argument: &str| {
        let literal = argument.trim().strip_prefix(['"', '\'']);
        literal.and_then(|it| it.strip_suffix(['"', '\''])).unwrap_or(UNKNOWN).to_owned()
    };
    let words = |call: &str| call.trim().trim_end_matches(',').split(',').map(word).collect();
    RUN.captures_iter(text).map(|call| shell.invocation(words(&call[1]))).collect()
}

fn strings(list: &Value) -> impl Iterator<Item = String> {
    items(list).iter().filter_map(Value::as_str).map(str::to_owned)
}
