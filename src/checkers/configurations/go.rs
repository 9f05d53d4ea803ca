//! The system and the tags with which Go compiles a file.

use std::collections::BTreeSet;
use std::path::Path;

use super::passage::{BuildConfiguration, Elsewhere, Passage};
use crate::checkers::discovery::site::Toolchain;
use crate::checkers::discovery::usage::runs_of;
use crate::checkers::glob::matching;
use crate::disk;
use crate::model::condition::Condition;
use crate::model::text::{identifiers, lines};

/// Each system, the likeliest first, with an architecture that it runs on.
#[rustfmt::skip]
const SYSTEMS: [(&str, &str); 15] = [
    ("linux", "amd64"), ("windows", "amd64"), ("darwin", "arm64"), ("freebsd", "amd64"), ("js", "wasm"),
    ("wasip1", "wasm"), ("openbsd", "amd64"), ("netbsd", "amd64"), ("dragonfly", "amd64"), ("solaris", "amd64"),
    ("illumos", "amd64"), ("aix", "ppc64"), ("plan9", "amd64"), ("android", "arm64"), ("ios", "arm64"),
];
#[rustfmt::skip]
const ARCHITECTURES: [&str; 14] = [
    "amd64", "arm64", "386", "arm", "riscv64", "ppc64le", "ppc64", "s390x", "loong64", "mips", "mipsle", "mips64",
    "mips64le", "wasm",
];
/// Tags with which no package is built as a whole.
const OF_LONE_FILES: [&str; 3] = ["ignore", "tools", "generate"];

#[derive(Clone, Default, PartialEq)]
struct Build {
    system: String,
    architecture: String,
    tags: BTreeSet<String>,
    has_cgo: bool,
}

pub(crate) fn place(
    passages: &[Passage],
    root: &Path,
    top: &Path,
    toolchain: &Toolchain,
) -> Vec<Elsewhere> {
    let active = Build::active(toolchain);
    let named = std::cell::LazyCell::new(|| {
        let commands = runs_of(&["go build", "go test", "go vet"], root, top);
        commands
            .iter()
            .map(|run| active.with(&run.words, |name| run.variables.get(name).map(String::as_str)))
            .collect::<Vec<_>>()
    });
    let counterparts: Vec<_> =
        passages.iter().filter(|it| it.is_direct).flat_map(counterparts).collect();
    let elsewhere = |passage: &Passage| {
        let condition = constraint(&passage.path, &passage.text);
        let is_lone = OF_LONE_FILES.iter().any(|it| condition.flags().contains(it));
        (!active.meets(&condition) && !is_lone && !passage.lines.is_empty()).then_some(())?;
        let build = named
            .iter()
            .find(|it| it.meets(&condition))
            .cloned()
            .or_else(|| active.nearest_for(&condition));
        let configuration = build.map(|it| it.beside(&active)).ok_or_else(|| condition.to_string());
        Some(Elsewhere { is_whole_file: true, ..passage.only_in(configuration) })
    };
    passages.iter().chain(&counterparts).filter_map(elsewhere).collect()
}

/// If the lines call a function that a constrained file of their package declares, all such files, since any
/// system may lack it.
fn counterparts(passage: &Passage) -> Vec<Passage> {
    let read = |path: std::path::PathBuf| {
        let text =
            disk::read_text(&path).ok().filter(|it| !constraint(&path, it).flags().is_empty())?;
        Some(Passage {
            path,
            text,
            lines: vec![0],
            is_direct: false,
            uses: Vec::new(),
            inactive: Vec::new(),
        })
    };
    let folder = passage.path.parent().unwrap_or(&passage.path);
    let constrained: Vec<_> = matching(folder, "*.go").filter_map(read).collect();
    let all = lines(&passage.text);
    let used: BTreeSet<_> =
        passage.lines.iter().filter_map(|it| all.get(*it)).flat_map(|it| identifiers(it)).collect();
    let mut declared = constrained
        .iter()
        .flat_map(|it| it.text.lines())
        .filter_map(|it| identifiers(it.strip_prefix("func ")?.split('(').next()?).next());
    if declared.any(|it| used.contains(it)) { constrained } else { Vec::new() }
}

/// From its `//go:build` line, the end of its name, and its use of C.
fn constraint(path: &Path, text: &str) -> Condition {
    let mut head = text.lines().take_while(|line| !line.starts_with("package "));
    let stated = head.find_map(|line| line.strip_prefix("//go:build ")).map(Condition::parse);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut parts: Vec<_> = stem.trim_end_matches("_test").split('_').skip(1).collect();
    let architecture = parts.pop_if(|it| ARCHITECTURES.contains(it));
    let system = parts.pop_if(|it| is_a_system(it));
    let cgo = text.lines().any(|it| it.trim_end() == "import \"C\"").then_some("cgo");
    let of_name =
        system.into_iter().chain(architecture).chain(cgo).map(|it| Condition::Flag(it.to_owned()));
    Condition::All(stated.into_iter().chain(of_name).collect())
}

fn is_a_system(flag: &str) -> bool {
    SYSTEMS.iter().any(|it| it.0 == flag)
}

impl Build {
    fn active(toolchain: &Toolchain) -> Self {
        let system = std::env::consts::OS.replace("macos", "darwin");
        let architecture =
            std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
        let variable = |name: &str| toolchain.0.get(name).map(String::as_str);
        let flags: Vec<_> =
            variable("GOFLAGS").unwrap_or_default().split(' ').map(str::to_owned).collect();
        Self { system, architecture, tags: BTreeSet::new(), has_cgo: true }.with(&flags, variable)
    }

    /// As a command with these arguments and variables changes it.
    fn with<'a>(&self, words: &[String], variable: impl Fn(&str) -> Option<&'a str>) -> Self {
        let words: Vec<_> = words.iter().flat_map(|it| it.splitn(2, '=')).collect();
        let tags = words
            .windows(2)
            .filter(|it| it[0].trim_start_matches('-') == "tags")
            .flat_map(|it| identifiers(it[1]));
        let system = variable("GOOS").filter(|it| is_a_system(it));
        let architecture = variable("GOARCH").filter(|it| ARCHITECTURES.contains(it));
        Self {
            system: system.unwrap_or(&self.system).to_owned(),
            architecture: architecture.unwrap_or(&self.architecture).to_owned(),
            tags: tags.map(str::to_owned).chain(self.tags.clone()).collect(),
            has_cgo: self.keeps_cgo(system, architecture) && variable("CGO_ENABLED") != Some("0"),
        }
    }

    /// Go turns cgo off for another system or architecture.
    fn keeps_cgo(&self, system: Option<&str>, architecture: Option<&str>) -> bool {
        self.has_cgo
            && system.is_none_or(|it| it == self.system)
            && architecture.is_none_or(|it| it == self.architecture)
    }

    fn meets(&self, condition: &Condition) -> bool {
        condition.holds(&|flag| match (flag, self.system.as_str()) {
            ("unix", system) => !["windows", "js", "wasip1", "plan9"].contains(&system),
            ("linux", "android") | ("darwin", "ios") | ("solaris", "illumos") | ("gc", _) => true,
            ("cgo", _) => self.has_cgo,
            _ => {
                flag == self.system
                    || flag == self.architecture
                    || flag.starts_with("go1.")
                    || self.tags.contains(flag)
            }
        })
    }

    /// The build with the fewest differences that meets a condition.
    fn nearest_for(&self, condition: &Condition) -> Option<Self> {
        let is_a_tag = |it: &str| {
            !is_a_system(it)
                && !ARCHITECTURES.contains(&it)
                && !["unix", "gc", "gccgo", "cgo"].contains(&it)
                && !it.contains(['.', ' '])
        };

        let of_linux = ARCHITECTURES.map(|it| ("linux", it));
        let platforms =
            [(&*self.system, &*self.architecture)].into_iter().chain(SYSTEMS).chain(of_linux);
        let choices = condition.choices(is_a_tag);
        let builds = platforms.flat_map(|(system, architecture)| {
            choices.iter().map(move |tags| Self {
                has_cgo: self.keeps_cgo(Some(system), Some(architecture)),
                system: system.to_owned(),
                architecture: architecture.to_owned(),
                tags: tags.iter().map(|it| (*it).to_owned()).chain(self.tags.clone()).collect(),
            })
        });
        builds.into_iter().find(|it| it.meets(condition))
    }

    /// The variables that make it of the `active` one.
    fn beside(&self, active: &Self) -> BuildConfiguration {
        let tags = Vec::from_iter(self.tags.clone()).join(",");
        let variables = [
            (self.system != active.system).then(|| format!("GOOS={}", self.system)),
            (self.architecture != active.architecture)
                .then(|| format!("GOARCH={}", self.architecture)),
            (self.tags != active.tags).then(|| format!("-tags={tags}")),
        ];
        BuildConfiguration(variables.into_iter().flatten().collect())
    }
}
