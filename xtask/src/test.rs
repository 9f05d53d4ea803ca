//! The tests, those against the real servers included.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{build, cargo, install, repository, server_home};

/// The agents and clients, and what the tests make projects with, each by the file that shows it to be there.
const TOOLS: &[(&str, &str)] = &[
    (
        "node/bin/node",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/node\" nodejs=26.10.0",
    ),
    (
        "agents/node_modules/.bin/qwen",
        "PATH=\"$PWD/node/bin:$PATH\" npm install --no-audit --no-fund --prefix agents \
         @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
         @qwen-code/qwen-code@0.24.4 @github/copilot@1.0.102 opencode-ai@1.19.5",
    ),
    (
        "more-agents/node_modules/.bin/droid",
        "PATH=\"$PWD/node/bin:$PATH\" npm install --no-audit --no-fund --prefix more-agents \
         @earendil-works/pi-coding-agent@1.11.0 cline@3.0.76 droid@0.215.0",
    ),
    (
        "shells/bin/pwsh",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/shells\" powershell=7.6.6 fish=4.6.0",
    ),
    (
        "git/bin/git",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/git\" git=2.56.0",
    ),
    (
        "clients/node_modules/.bin/acpx",
        "PATH=\"$PWD/node/bin:$PATH\" npm install --no-audit --no-fund --prefix clients acpx@0.19.1 \
         @modelcontextprotocol/inspector@2.12.0 @agentclientprotocol/sdk@2.12.1 \
         @microsoft/jest-sarif@1.0.0-beta.0 ajv@6.15.0",
    ),
    (
        "node_modules/.bin/pnpm",
        "npm install --no-audit --no-fund --prefix . pnpm@10.18.3 typescript@4.8.4",
    ),
    (
        "older/node_modules/.bin/pyright",
        "npm install --no-audit --no-fund --prefix older pyright@1.1.408",
    ),
    (
        "oldest/node_modules/.bin/oxlint",
        "npm install --no-audit --no-fund --prefix oldest pyright@1.1.391 typescript@5.7.2 \
         typescript-language-server@4.4.0 eslint@9.17.0 @biomejs/biome@1.9.4 oxlint@0.15.4",
    ),
    (
        "oldest-other/node_modules/.bin/svelteserver",
        "npm install --no-audit --no-fund --prefix oldest-other bash-language-server@5.4.2 \
         vscode-langservers-extracted@4.8.0 yaml-language-server@1.15.0 intelephense@1.18.4 \
         svelte-language-server@0.17.7 @vue/language-server@3.1.8 typescript@5.7.2",
    ),
    (
        "too-old/node_modules/.bin/pyright",
        "npm install --no-audit --no-fund --prefix too-old pyright@1.1.385 typescript-language-server@4.3.4",
    ),
    (
        "oldest-based/node_modules/.bin/basedpyright",
        "npm install --no-audit --no-fund --prefix oldest-based basedpyright@1.28.2",
    ),
    (
        "oldest/python/bin/dmypy",
        "python3 -m venv oldest/python && oldest/python/bin/pip install -q mypy==1.14.1 ruff==0.8.4 ty==0.0.2 pyrefly==0.17.1",
    ),
    (
        "oldest-compiled/lib/rustlib/wasm32-unknown-unknown",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/oldest-compiled\" rust=1.85.0 \
         rust-src=1.85.0 rust-std-wasm32-unknown-unknown=1.85.0 go-nocgo=1.23.4 golangci-lint=1.61.0 clang-tools=19.1.7 clang-19=19.1.7",
    ),
    (
        "python/bin/poetry",
        "python3 -m venv python && python/bin/pip install -q uv==0.13.15 poetry==2.5.3",
    ),
    (
        "pre-commit/bin/pre-commit",
        "python3 -m venv pre-commit && pre-commit/bin/pip install -q pre-commit==4.7.0",
    ),
    (
        "git-hooks/node_modules/.bin/husky",
        "npm install --no-audit --no-fund --ignore-scripts --prefix git-hooks husky@9.1.7 lefthook@2.3.3",
    ),
    (
        "frameworks/bin/django-admin",
        "python3 -m venv frameworks && frameworks/bin/pip install -q django==5.2.20 pydantic==2.14.4",
    ),
    (
        "typed/bin/dmypy",
        "python3 -m venv typed && typed/bin/pip install -q mypy==2.5.0 django==5.2.20 django-stubs==6.1.4 pydantic==2.14.4",
    ),
    (
        "linted/node_modules/.bin/eslint",
        "npm install --no-audit --no-fund --prefix linted eslint@9.39.4 typescript-eslint@8.78.0 typescript@5.9.3",
    ),
    (
        "react/node_modules/.bin/eslint",
        "npm install --no-audit --no-fund --prefix react eslint@9.39.4 eslint-plugin-react-hooks@7.1.1",
    ),
    (
        "shapes/node_modules/.bin/yarn",
        "npm install --no-audit --no-fund --prefix shapes @yarnpkg/cli-dist@4.19.0 svelte@5.63.0 svelte-check@4.8.2 typescript@5.9.3",
    ),
    (
        "dart/version",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/dart\" dart-sdk=3.12.1 \
         && echo 3.12.1 > dart/version",
    ),
    (
        "kotlin/bin/kotlinc",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/kotlin\" --no-deps kotlin=2.3.20",
    ),
    (
        "oldest-jvm/bin/jdtls",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/oldest-jvm\" jdtls=1.37.0 \
         kotlin-language-server=1.3.12 openjdk=17",
    ),
    (
        "lombok/usr/share/java/lombok.jar",
        "{ apt-get download -q liblombok-java || { apt-get update -q && apt-get download -q liblombok-java; }; } \
         && dpkg -x liblombok-java_*.deb lombok && rm liblombok-java_*.deb",
    ),
    (
        "eslint-7/node_modules/.bin/eslint",
        "npm install --no-audit --no-fund --prefix eslint-7 eslint@7.0.0",
    ),
    (
        "ipython/bin/ipython",
        "python3 -m venv ipython && ipython/bin/pip install -q ipython==8.37.0 cookiecutter==2.6.0",
    ),
    (
        "flow/node_modules/.bin/flow-remove-types",
        "npm install --no-audit --no-fund --prefix flow flow-remove-types@2.250.0",
    ),
    (
        "scripts/bin/zsh",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/scripts\" zsh=5.9 lua=5.5.0",
    ),
    (
        "conda/with-six/bin/python",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/conda/with-six\" python=3.12 six",
    ),
    (
        "vue/node_modules/.bin/vue-tsc",
        "npm install --no-audit --no-fund --prefix vue vue@3.5.48 vue-tsc@3.3.14 typescript@5.9.3",
    ),
    (
        "astro/node_modules/.bin/astro",
        "PATH=\"$PWD/node/bin:$PATH\" npm install --no-audit --no-fund --ignore-scripts --prefix astro astro@7.5.3 \
         @astrojs/check@0.9.12 typescript@5.9.3",
    ),
];

/// Those that only the slowest tests need.
const SLOW_TOOLS: &[(&str, &str)] = &[
    (
        "nuxt/node_modules/.bin/nuxt",
        "PATH=\"$PWD/node/bin:$PATH\" npm install --no-audit --no-fund --ignore-scripts --prefix nuxt nuxt@4.7.1 \
         vue-tsc@3.3.14 typescript@5.9.3",
    ),
    (
        "sveltekit/node_modules/.bin/svelte-kit",
        "PATH=\"$PWD/node/bin:$PATH\" npm install --no-audit --no-fund --ignore-scripts --prefix sveltekit @sveltejs/kit@3.7.0 \
         @sveltejs/vite-plugin-svelte@7.4.0 svelte@5.63.0 svelte-check@4.8.2 typescript@6.0.3 vite@8.4.6",
    ),
    (
        "sveltekit2/node_modules/.bin/svelte-kit",
        "PATH=\"$PWD/node/bin:$PATH\" npm install --no-audit --no-fund --ignore-scripts --prefix sveltekit2 @sveltejs/kit@2.57.1 \
         @sveltejs/vite-plugin-svelte@6.2.1 svelte@5.63.0 svelte-check@4.8.2 typescript@5.9.3 vite@7.1.12",
    ),
    (
        "gradle/bin/gradle",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/gradle\" gradle=9.3.1 openjdk=25.0.2",
    ),
    (
        "maven/usr/share/maven-repo/junit",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/maven\" --no-deps maven=3.9.16 && cd maven \
         && apt-get download -q $(apt-cache depends --recurse --important libmaven-compiler-plugin-java \
         libmaven-resources-plugin-java libhttpclient-java junit4 junit5 | grep -E '^(lib.*-java|junit.)$') \
         && for it in *.deb; do dpkg -x $it . && rm $it; done",
    ),
    (
        "nuget/usr/share/nupkg",
        "apt-get download -q nupkg-newtonsoft.json.6.0.8 && dpkg -x nupkg-*.deb nuget && rm nupkg-*.deb",
    ),
    (
        "oldest-dotnet/lib/dotnet/dotnet",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/oldest-dotnet\" dotnet-sdk=8.0.408",
    ),
    (
        "zig/bin/zig",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/zig\" zig=0.15.2",
    ),
    (
        "elixir/bin/mix",
        "micromamba create -qy --override-channels -c conda-forge -p \"$PWD/elixir\" elixir=1.19.5",
    ),
    ("mago/bin/mago", "cargo install --quiet --locked --debug --root mago mago@1.29.0"),
];

/// Parts of the names of the slowest tests. Each server keeps at least one other.
const SLOW: [&str; 9] = [
    "::slow_",
    "real::oldest::",
    "real::standing::a_stand_in_",
    "kotlin_language_server::a_rename_",
    "jdtls::a_rename_",
    "roslyn::a_rename_",
    "real::untidy::others::jdtls::",
    "real::untidy::others::kotlin_language_server::",
    "large::a_line_of_megabytes",
];

#[derive(clap::Args)]
pub struct Args {
    /// Also run the slowest tests: the oldest servers, the stand-ins' tables, and most of the rarer languages
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let folder = server_home().join("tools");
    std::fs::create_dir_all(&folder)?;
    // The installs wait for the network, and the builds for the processor.
    let skipped = std::thread::scope(|scope| {
        scope.spawn(|| install_tools(&folder, if args.all { SLOW_TOOLS } else { &[] }));
        // Compiling the tests replaces the binary, so the installs get a link of their own.
        let (binaries, name) = (tempfile::tempdir_in(&folder)?, format!("aftercheck{EXE_SUFFIX}"));
        std::fs::hard_link(build(false)?.join(&name), binaries.path().join(&name))?;
        let mut compiling = cargo(&["test", "--workspace", "--no-run", "--quiet"]).spawn()?;
        let skipped = install_servers(binaries.path());
        ensure!(compiling.wait()?.success(), "the tests do not compile");
        skipped
    })?;
    let mut test = cargo(&["test", "--workspace", "--no-fail-fast", "--", "--include-ignored"]);
    for server in &skipped {
        // Each server's tests are in modules named after it.
        test.args(["--skip", &format!("::{}::", server.replace('-', "_"))]);
    }
    let left_out = if args.all { &[][..] } else { &SLOW };
    test.args(left_out.iter().flat_map(|name| ["--skip", name]));
    // Many tests wait for a server for much of their time.
    let threads = std::thread::available_parallelism()?.get() + 1;
    let passed = test.arg(format!("--test-threads={threads}")).status()?.success();
    for name in left_out {
        eprintln!("skipped: the tests named *{name}*, which `cargo xtask test --all` runs");
    }
    for server in &skipped {
        eprintln!("skipped: the tests against {server}, which could not be installed");
    }
    ensure!(passed, "some tests failed");
    let is_ci = std::env::var("CI").is_ok_and(|value| value == "true");
    ensure!(skipped.is_empty() || !is_ci, "with CI=true, no server may be skipped");
    Ok(())
}

/// Returns those that could not be installed.
fn install_servers(binaries: &Path) -> Result<Vec<String>> {
    let mut failed = Vec::new();
    for server in installable_servers()? {
        if !install(binaries, &server)? {
            failed.push(server);
        }
    }
    Ok(failed)
}

fn installable_servers() -> Result<Vec<String>> {
    let text = std::fs::read_to_string(repository().join("src/checkers/servers.toml"))?;
    let catalog: toml::Table = text.parse()?;
    let servers = catalog["servers"].as_array().into_iter().flatten();
    let installable = servers.filter(|server| server.get("install").is_some());
    Ok(installable.filter_map(|server| server["name"].as_str().map(str::to_owned)).collect())
}

fn install_tools(folder: &Path, more: &[(&str, &str)]) {
    for (_, script) in TOOLS.iter().chain(more).filter(|(file, _)| !folder.join(file).exists()) {
        let mut shell = Command::new("sh");
        // A cache of its own, since micromamba may be installing a server meanwhile.
        shell.env("CONDA_PKGS_DIRS", folder.join("conda/packages"));
        let status = shell.args(["-c", script]).current_dir(folder).status();
        if !status.is_ok_and(|status| status.success()) {
            eprintln!("the tests that need this will fail: {script}");
        }
    }
}
