//! Which program a command runs, when it begins with a launcher such as `npx`.
//!
//! A wrong name would call an unknown server's answers proven, while no name only makes a known
//! server's answers settled. So an option that is not listed here ends the search.

use crate::checkers::spec::executable_name;

/// The command line of a launcher, up to the program that it runs. Lists have spaces between words.
struct Launcher {
    names: &'static str,
    /// The words of which one says "run this". With `?` among them, it may be left out.
    subcommands: &'static str,
    /// The options that take no value.
    flags: &'static str,
    /// The options whose value is the next word.
    options: &'static str,
    /// How many arguments of its own come before the program.
    operands: usize,
}

const PLAIN: Launcher =
    Launcher { names: "", subcommands: "?", flags: "", options: "", operands: 0 };

const NPM: Launcher = Launcher {
    flags: "-y --yes --no --no-install -q --quiet -s --silent --offline --prefer-offline --bun",
    options: "-p --package --prefix -C --dir --cwd --filter --workspace",
    ..PLAIN
};

const UV: Launcher = Launcher {
    flags: "-q --quiet --offline --frozen --locked --no-sync --no-project --isolated --active --dev \
        --all-extras --all-groups -m --module",
    options: "--from --with -p --python --project --directory --package --group --extra --spec",
    ..PLAIN
};

const LAUNCHERS: &[Launcher] = &[
    Launcher { names: "npx pnpx bunx", ..NPM },
    Launcher { names: "npm", subcommands: "exec x", ..NPM },
    Launcher { names: "pnpm yarn bun", subcommands: "exec dlx run x ?", ..NPM },
    Launcher {
        names: "node nodejs",
        flags: "--no-warnings --enable-source-maps",
        options: "-r --require --import",
        ..PLAIN
    },
    Launcher { names: "uvx", ..UV },
    Launcher { names: "uv pipx poetry pdm pipenv hatch rye", subcommands: "run tool", ..UV },
    Launcher {
        names: "python py pypy",
        flags: "-m -u -B -E -I -O -P -s -S -3",
        options: "-W -X",
        ..PLAIN
    },
    Launcher {
        names: "conda mamba micromamba pixi",
        subcommands: "run",
        flags: "--no-capture-output --live-stream --frozen --locked",
        options: "-n --name -p --prefix -e --environment",
        ..PLAIN
    },
    Launcher { names: "rustup", subcommands: "run", flags: "--install", operands: 1, ..PLAIN },
    Launcher { names: "go", subcommands: "run tool", ..PLAIN },
    Launcher { names: "composer", subcommands: "exec", ..PLAIN },
    Launcher { names: "php", options: "-d", ..PLAIN },
    Launcher { names: "bundle", subcommands: "exec", ..PLAIN },
    Launcher { names: "direnv", subcommands: "exec", operands: 1, ..PLAIN },
    Launcher { names: "asdf mise", subcommands: "exec x", ..PLAIN },
    Launcher { names: "xcrun", options: "--sdk --toolchain", ..PLAIN },
    Launcher {
        names: "env",
        flags: "- -i --ignore-environment",
        options: "-u --unset -C --chdir",
        ..PLAIN
    },
    Launcher { names: "nice", options: "-n", ..PLAIN },
    Launcher { names: "sh bash", ..PLAIN },
    Launcher { names: "cmd", subcommands: "/c /C", ..PLAIN },
];

/// The name of the executable, or of the program that it launches. `None` if that cannot be told.
pub(crate) fn program_name(mut command: &[String]) -> Option<String> {
    while launcher_of(command).is_some() {
        command = launched(command)?;
    }
    Some(unversioned_name(command))
}

/// What `command` launches, if it begins with a launcher.
pub(crate) fn launched(command: &[String]) -> Option<&[String]> {
    launcher_of(command)?.launched(&command[1..])
}

fn launcher_of(command: &[String]) -> Option<&'static Launcher> {
    let name = unversioned_name(command);
    // Python may be named `python3`.
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    LAUNCHERS.iter().find(|launcher| lists(launcher.names, name))
}

/// A package may be named with its version, as in `ruff@0.5`.
fn unversioned_name(command: &[String]) -> String {
    executable_name(command).split('@').next().unwrap_or_default().to_owned()
}

impl Launcher {
    /// The end of `arguments` that is the launched command.
    fn launched<'a>(&self, mut arguments: &'a [String]) -> Option<&'a [String]> {
        let (mut operands, mut is_running) = (self.operands, lists(self.subcommands, "?"));
        loop {
            let word = arguments.first()?;
            // An option with its value in one word, or a variable for `env`.
            let is_assignment = word.contains('=') && !word.contains("==");
            let skipped = if lists(self.options, word) {
                2
            } else if word == "--" || is_assignment || lists(self.flags, word) {
                1
            } else if lists(self.subcommands, word) {
                is_running = true;
                1
            } else if word.starts_with('-') || !is_running {
                return None;
            } else if operands > 0 {
                operands -= 1;
                1
            } else {
                return Some(arguments);
            };
            arguments = arguments.get(skipped..)?;
        }
    }
}

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_executable_or_what_a_launcher_runs_names_the_program() {
        for (command, expected) in [
            ("/usr/bin/clangd-18 --log=error", Some("clangd-18")),
            ("ruff.exe server", Some("ruff")),
            ("mine --log ruff.log", Some("mine")),
            ("mine ruff", Some("mine")),
            ("npx --yes @biomejs/biome@2.1.0 lsp-proxy", Some("biome")),
            ("npx -p pyright mine --log ruff.log", Some("mine")),
            ("npx --unheard-of ruff.log mine", None),
            ("npm exec -- tsc --lsp", Some("tsc")),
            ("npm run tsc", None),
            ("pnpm --dir ty exec biome lsp-proxy", Some("biome")),
            ("yarn tsc --lsp", Some("tsc")),
            ("node --max-old-space-size=4096 node_modules/.bin/tsc --lsp", Some("tsc")),
            ("node -r ruff.js server.js ty", Some("server")),
            ("uv run --with ruff pylsp", Some("pylsp")),
            ("uv tool run ty server", Some("ty")),
            ("uvx --from basedpyright basedpyright-langserver", Some("basedpyright-langserver")),
            ("python3.12 -u -m ruff server", Some("ruff")),
            ("python -c ruff", None),
            ("env -u ty LOG=/tmp/ruff.log uv run python -m ty server", Some("ty")),
            ("rustup run nightly rust-analyzer", Some("rust-analyzer")),
            ("go run golang.org/x/tools/gopls@v0.20.0", Some("gopls")),
            ("sh -c mine ruff", None),
            ("npx -p", None),
        ] {
            let words: Vec<_> = command.split(' ').map(str::to_owned).collect();
            assert_eq!(program_name(&words).as_deref(), expected, "{command}");
        }
    }
}
