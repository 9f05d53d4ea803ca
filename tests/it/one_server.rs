//! One server, attached to the fake. The clock is paused, so waits cost nothing and are exact.

use std::time::Duration;

use aftercheck::testing::Script;
use aftercheck::{Checked, LanguageServer, Position, ServerError, ServerOptions, Store, Verdict};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::support::{Project, eventually, is_alive, write_executable};

const FILE: &str = "a.toy";

async fn attach_with(script: Value, options: ServerOptions) -> LanguageServer {
    let (reader, writer) = serde_json::from_value::<Script>(script).unwrap().connect();
    LanguageServer::attach(reader, writer, options).await.unwrap()
}

async fn attach(script: Value) -> LanguageServer {
    attach_with(script, ServerOptions::new("/no such root")).await
}

fn messages(checked: &Checked) -> (Verdict, Vec<&str>) {
    (checked.verdict, checked.diagnostics.iter().map(|found| found.message.as_str()).collect())
}

#[tokio::test(start_paused = true)]
async fn twenty_alternating_edits_are_right_with_every_kind_of_server() {
    for script in [
        json!({}),
        json!({"channel": "pull", "delay_ms": 700}),
        json!({"channel": "registered-pull"}),
        json!({"unversioned": true, "delay_ms": 900}),
        json!({"asks_first": true, "clears_on_close": true}),
        json!({"loading_ms": 4000}),
        json!({"loading_ms": 4000, "channel": "pull"}),
    ] {
        let server = attach(script.clone()).await;
        server.open(FILE, "toy", "").unwrap();
        for round in 0..10 {
            server.update(FILE, &format!("error {round}")).unwrap();
            let expected = round.to_string();
            assert_eq!(
                messages(&server.diagnostics(FILE).await.unwrap()),
                (Verdict::Settled, vec![&*expected]),
                "{script}"
            );
            server.update(FILE, "").unwrap();
            assert_eq!(
                messages(&server.diagnostics(FILE).await.unwrap()),
                (Verdict::Settled, vec![]),
                "{script}"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_result_for_an_earlier_text_or_open_is_not_current() {
    for unversioned in [false, true] {
        let server =
            attach(json!({"unversioned": unversioned, "delay_ms": 1000, "clears_on_close": true}))
                .await;
        server.open(FILE, "toy", "error first").unwrap();
        tokio::time::advance(Duration::from_millis(900)).await;
        server.update(FILE, "error second").unwrap();
        assert_eq!(messages(&server.diagnostics(FILE).await.unwrap()).1, ["second"]);
        server.close(FILE).unwrap();
        server.open(FILE, "toy", "error third").unwrap();
        assert_eq!(messages(&server.diagnostics(FILE).await.unwrap()).1, ["third"]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_update_during_the_wait_is_waited_for() {
    let server = attach(json!({"channel": "pull", "delay_ms": 1000})).await;
    server.open(FILE, "toy", "error old").unwrap();
    let update = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        server.update(FILE, "error new").unwrap();
    };
    let (checked, ()) = tokio::join!(server.diagnostics(FILE), update);
    assert_eq!(messages(&checked.unwrap()).1, ["new"]);
}

#[tokio::test(start_paused = true)]
async fn a_change_to_another_document_outdates_a_publish() {
    let server = attach(json!({})).await;
    server.open("b.toy", "toy", "def x").unwrap();
    server.open(FILE, "toy", "use x").unwrap();
    assert_eq!(messages(&server.diagnostics(FILE).await.unwrap()).1, [""; 0]);
    server.close("b.toy").unwrap();
    assert_eq!(messages(&server.diagnostics(FILE).await.unwrap()).1, ["`x` is not declared"]);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_silent_about_clean_files_is_provoked() {
    let server = attach(json!({"skips_clean": true})).await;
    server.open(FILE, "toy", "one").unwrap();
    server.diagnostics(FILE).await.unwrap();
    server.update(FILE, "two").unwrap();
    assert_eq!(messages(&server.diagnostics(FILE).await.unwrap()), (Verdict::Settled, vec![]));
}

#[tokio::test(start_paused = true)]
async fn both_waits_are_configurable() {
    let options = ServerOptions::new("/r")
        .first_wait(Duration::from_secs(7))
        .settle_wait(Duration::from_secs(2));
    for (script, verdict, seconds) in
        [(json!({}), Verdict::Settled, 2), (json!({"channel": "silent"}), Verdict::Incomplete, 14)]
    {
        let (server, began) = (attach_with(script, options.clone()).await, Instant::now());
        server.open(FILE, "toy", "").unwrap();
        assert_eq!(server.diagnostics(FILE).await.unwrap().verdict, verdict);
        assert_eq!(began.elapsed().as_secs(), seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn a_deaf_or_refusing_server_gives_an_incomplete_answer() {
    for script in [
        json!({"channel": "deaf"}),
        json!({"channel": "refusing"}),
        json!({"channel": "pull", "delay_ms": 999_000}),
    ] {
        let server = attach(script).await;
        server.open(FILE, "toy", &"x".repeat(2 << 20)).unwrap();
        let checked = server.diagnostics(FILE).await.unwrap();
        assert_eq!((checked.verdict, checked.notes.len()), (Verdict::Incomplete, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn columns_count_code_points_in_every_encoding() {
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let server = attach(json!({"encoding": encoding})).await;
        server.open(FILE, "toy", "\u{feff}first\r\né😀 error x").unwrap();
        let found = &server.diagnostics(FILE).await.unwrap().diagnostics[0];
        assert_eq!((found.line, found.column, found.end_column), (2, 4, 11), "{encoding}");
    }
}

#[tokio::test(start_paused = true)]
async fn versions_rise_and_misuse_is_named() {
    let server = attach(json!({})).await;
    assert_eq!(server.uri_for("src/a b.toy").unwrap(), "file:///no%20such%20root/src/a%20b.toy");
    assert!(matches!(server.uri_for("../a.toy"), Err(ServerError::OutsideRoot(_))));
    assert!(matches!(server.update(FILE, ""), Err(ServerError::NotOpen(_))));
    assert!(matches!(server.diagnostics(FILE).await, Err(ServerError::NotOpen(_))));
    assert_eq!((server.open(FILE, "toy", "ab"), server.update(FILE, "abc")), (Ok(1), Ok(2)));
    assert!(matches!(
        server.hover(FILE, Position::new(1, 5)).await,
        Err(ServerError::NoSuchPosition(_))
    ));
    server.close(FILE).unwrap();
    assert_eq!(server.open(FILE, "toy", ""), Ok(3));
}

#[tokio::test(start_paused = true)]
async fn pushes_and_pulls_reach_the_store_by_one_stream() {
    for channel in ["push", "pull", "registered-pull"] {
        let (server, store) = (attach(json!({"channel": channel})).await, Store::new());
        tokio::spawn(store.clone().follow(server.events()));
        server.open(FILE, "toy", "error x").unwrap();
        store.watch().wait_for(|&version| version == 1).await.unwrap();
        assert_eq!(store.by_server(server.root().join(FILE))["toy"][0].message, "x");
        server.update(FILE, "").unwrap();
        store.watch().wait_for(|&version| version == 2).await.unwrap();
        assert!(store.paths().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn an_explicit_pull_returns_the_list_or_the_refusal() {
    let (pulling, pushing) = (attach(json!({"channel": "pull"})).await, attach(json!({})).await);
    pulling.open(FILE, "toy", "error x").unwrap();
    assert_eq!(pulling.pull(FILE).await.unwrap().unwrap()[0].message, "x");
    assert!(matches!(pushing.pull(FILE).await, Err(ServerError::Refused { code: -32601, .. })));
}

#[tokio::test]
async fn a_dead_server_fails_every_call_with_its_last_words() {
    let project = Project::new(&[]);
    let server = LanguageServer::start(
        [env!("CARGO_BIN_EXE_aftercheck-fake-server")],
        ServerOptions::new(&project.root),
    )
    .await
    .unwrap();
    server.open(FILE, "toy", "crash").unwrap();
    let error = server.diagnostics(FILE).await.unwrap_err();
    assert!(
        matches!(&error, ServerError::Down(reason) if reason.ends_with("crashing, as told")),
        "{error}"
    );
    assert_eq!(server.update(FILE, ""), Err(error.clone()));
    assert_eq!(server.close(FILE), Err(error.clone()));
    assert_eq!(server.symbols(FILE).await, Err(error));
}

#[tokio::test]
async fn a_missing_executable_is_named() {
    let error =
        LanguageServer::start(["no-such-server"], ServerOptions::new(".")).await.unwrap_err();
    assert!(
        matches!(&error, ServerError::CannotStart(reason) if reason.contains("no-such-server"))
    );
}

#[tokio::test]
async fn a_stubborn_server_and_its_child_end_on_shutdown_and_on_drop() {
    for politely in [true, false] {
        let project = Project::new(&[]);
        let wrapper = "sleep 600 & echo $! > child; echo $$ > server; exec \"$0\" '{\"refuses_to_exit\": true}'";
        let command = ["sh", "-c", wrapper, env!("CARGO_BIN_EXE_aftercheck-fake-server")];
        let server =
            LanguageServer::start(command, ServerOptions::new(&project.root)).await.unwrap();
        let are_alive = || ["server", "child"].map(|name| is_alive(&project.read(name)));
        assert_eq!(are_alive(), [true, true]);
        if politely {
            server.shut_down().await;
            assert!(matches!(server.open(FILE, "toy", ""), Err(ServerError::Down(_))));
        } else {
            drop(server);
        }
        eventually(async || (are_alive() == [false, false]).then_some(())).await;
    }
}

#[tokio::test]
async fn a_launched_program_selects_a_recipe_and_an_argument_does_not() {
    let (project, fake) = (Project::new(&[]), env!("CARGO_BIN_EXE_aftercheck-fake-server"));
    let (script, ruff) = (r#"{"channel": "pull"}"#, project.outside.join("ruff"));
    write_executable(&ruff, &format!("exec '{fake}' '{script}'"));
    for (command, verdict) in [
        (&[fake, script, "--log", "ruff.log"][..], Verdict::Settled),
        (&["env", "LOG=logs/ruff.log", fake, script, "ruff"], Verdict::Settled),
        (&["env", "LOG=1", ruff.to_str().unwrap(), "server"], Verdict::Proven),
    ] {
        let options = ServerOptions::new(&project.root).state_dir(project.state_dir());
        let server = LanguageServer::start(command.iter().copied(), options).await.unwrap();
        server.open(FILE, "toy", "error here").unwrap();
        let checked = server.diagnostics(FILE).await.unwrap();
        assert_eq!(messages(&checked), (verdict, vec!["here"]), "{command:?}");
    }
}
