use super::*;

const ADOPTED: (&str, &str) = ("pyproject.toml", "[tool.pyright]\n");

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    breaks_the_user(
        &samples::pyright(),
        "shapes.py",
        &[("def area", "def size", &[1]), ("side: int", "side: int, by: int", &[3])],
    )
    .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn generated_code_that_git_ignores_is_seen_and_a_broken_configuration_admitted() {
    let project = with_servers(&[ADOPTED, (".gitignore", "gen"), ("a.py", "")]);
    let agent = project.agent("servers.json.enabled = false").await;
    broke(&agent.write("a.py", "x = 1\n").await, &[]);
    told(&agent.run("mkdir gen; echo 'f = 1' > gen/g.py").await, "Unchecked");
    broke(&agent.write("a.py", "from gen.g import f\n").await, &[]);
    told(&agent.write("pyrightconfig.json", "{bad").await, "Incomplete");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_moved_file_keeps_its_old_errors_and_breaks_its_importers() {
    let project = with_servers(&samples::pyright().files());
    let agent = project.agent("").await;
    broke(&agent.run("mkdir geometry; mv shapes.py geometry/flat.py").await, &[("report.py", 1)]);
    mended(&agent.replace("report.py", "from shapes", "from geometry.flat").await);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_inferred_return_type_is_found_in_the_background_and_hints_are_not_told() {
    let project = with_servers(&[
        ADOPTED,
        ("a.py", "def get(unused):\n    return 1\n"),
        ("b.py", "from a import get\nx: int = get(0)\n"),
    ]);
    let agent = project.agent("").await;
    broke(&agent.replace("a.py", "return 1", "return ''").await, &[]);
    told(&agent.next_report().await, "EarlierEdit b.py:2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn settings_and_new_packages_take_effect_before_the_answer() {
    let project = with_servers(&[ADOPTED, ("a.py", ""), ("b.py", "def f(x):\n    pass\n")]);
    let workspace = project.open("servers.tombi.enabled = false").await;
    let agent = project.agent_in(&workspace);
    project.write("old.py", "x: int = 'old'\n");
    told(
        &agent.write("pyproject.toml", "[tool.pyright]\n[project]\nversion = '2'\n").await,
        "Unchecked",
    );
    project.shell("rm old.py");
    broke(&agent.write("a.py", "import fresh\nimport later\n").await, &[("a.py", 1), ("a.py", 2)]);
    mended(
        &agent
            .run(
                "python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; touch later.py",
            )
            .await,
    );
    mended(&agent.run("cd .venv/lib/*/site-packages; mkdir fresh; touch fresh/__init__.py").await);
    assert_eq!(workspace.check(["b.py"], AMPLE).await.verdict, aftercheck::Verdict::Proven);
    broke(
        &agent
            .write("pyproject.toml", "[tool.pyright]\nreportMissingParameterType = 'error'\n")
            .await,
        &[("b.py", 1)],
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_old_error_that_a_misspelt_name_hid_is_not_blamed_on_its_repair() {
    let text = "def make() -> str: ...\nvalue = make()\nold: int = value\n";
    let project = with_servers(&[ADOPTED, ("a.py", text)]);
    let agent = project.agent("").await;
    broke(&agent.replace("a.py", "= make", "= mkae").await, &[("a.py", 2)]);
    broke(&agent.replace("a.py", "def ", "\ndef ").await, &[]);
    mended(&agent.replace("a.py", "= mkae", "= make").await);
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_misspelt_name_excuses_no_later_breakage_and_its_undoing_brings_nothing_new() {
    let text =
        "from lib import f\ndef one():\n    return f(1)\ndef two():\n    return int().nope\n";
    let project = with_servers(&[ADOPTED, ("lib.py", "def f(a): ...\n"), ("a.py", text)]);
    let agent = project.agent("").await;
    broke(&agent.replace("a.py", "int()", "itn()").await, &[("a.py", 5)]);
    broke(&agent.replace("lib.py", "(a)", "(a, b)").await, &[("a.py", 3)]);
    mended(&agent.replace("a.py", "itn()", "int()").await);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_an_edit_inside_a_function_mends_elsewhere_is_told_at_once_or_later() {
    let project = with_servers(&[
        ADOPTED,
        ("lib.py", "def f():\n    return 1\n"),
        ("near.py", "from lib import f\nvalue = f()\nsum: int = f()\n"),
        ("far.py", "from near import value\nsum: int = value\n"),
    ]);
    let agent = project.agent("").await;
    broke(&agent.replace("lib.py", "1", "''").await, &[]);
    told(&agent.session.end_turn().await, "EarlierEdit far.py:2, EarlierEdit near.py:3");
    broke(&agent.write("own.py", "from lib import f\nsum: int = f()\n").await, &[("own.py", 2)]);
    told(&agent.replace("lib.py", "''", "2").await, "fixed 2");
    told(&agent.next_report().await, "fixed 1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_release_that_waits_to_hear_of_settings_answers() {
    let server =
        format!("{}/tools/older/node_modules/.bin/pyright-langserver", crate::real::home());
    let project = with_servers(&[ADOPTED]);
    let agent = project.agent(&format!("servers.pyright.command = ['{server}', '--stdio']")).await;
    broke(&agent.write("a.py", "x: int = ''\n").await, &[("a.py", 1)]);
}

/// pyright gives up on a long chain of inferred types, unless it has met the chain's other end first.
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_old_error_that_depends_on_the_order_of_checking_is_not_blamed() {
    let link = |n: u32| format!("def f{n}():\n    return f{}()\n", n - 1);
    let chain: String = (1..=20).map(link).collect();
    let start = "def size() -> int:\n    return 1\ndef f0():\n    return 1\n";
    let project = with_servers(&[
        ADOPTED,
        ("a.py", &format!("{start}{chain}")),
        ("b.py", "from a import f20, size\nsize().bit_length()\ndef g():\n    f20().upper()\n"),
    ]);
    let agent = project.agent("").await;
    broke(&agent.replace("a.py", "size()", "size(by=1)").await, &[]);
    broke(&agent.replace("a.py", "-> int", "-> int | None").await, &[("b.py", 2)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_error_from_a_deleted_stub_is_not_taken_for_one_of_order() {
    let project = with_servers(&[
        ADOPTED,
        ("b.py", "def size():\n    return ''\n"),
        ("b.pyi", "def size() -> int: ...\n"),
        ("a.py", "import b\ntotal: int = b.size()\n"),
    ])
    .committed();
    let agent = project.agent("").await;
    broke(&agent.replace("a.py", "total", "count").await, &[]);
    agent.run("rm b.pyi").await;
    let end = agent.session.end_turn().await.to_string();
    assert!(end.contains("a.py\">\n  ERROR [2:"), "{end}");
}
