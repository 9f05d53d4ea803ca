use std::time::Duration;

use aftercheck::{Diagnostic, DiagnosticEvent, Position, Severity, Store, Update};
use tokio::time::{Instant, sleep};

const FILE: &str = "/p/a b.rs";

fn errors(messages: &[&str]) -> Vec<Diagnostic> {
    messages
        .iter()
        .map(|message| Diagnostic::new(FILE, Position::new(1, 1), Severity::Error, *message))
        .collect()
}

fn publish(store: &Store, server: &str, messages: &[&str]) -> bool {
    store.ingest(DiagnosticEvent::new(server, FILE, Update::Full(errors(messages))))
}

#[test]
fn a_publish_replaces_only_its_own_servers_entry() {
    let store = Store::new();
    publish(&store, "one", &["a", "b"]);
    publish(&store, "two", &["b", "c"]);
    assert_eq!(store.snapshot_for(FILE), errors(&["a", "b", "c"]));
    publish(&store, "one", &["d"]);
    assert_eq!(store.by_server(FILE)["one"], errors(&["d"]));
    publish(&store, "one", &[]);
    assert_eq!(store.snapshot_for(FILE), errors(&["b", "c"]));
    publish(&store, "two", &[]);
    assert!(store.paths().is_empty());
}

#[test]
fn the_version_rises_only_on_a_real_change() {
    let store = Store::new();
    let mut watch = store.watch();
    assert!(!publish(&store, "one", &[]));
    assert!(publish(&store, "one", &["a", "b"]));
    assert_eq!((store.version(), *watch.borrow_and_update()), (1, 1));
    assert!(!publish(&store, "one", &["b", "a"]));
    assert_eq!((store.version(), watch.has_changed().unwrap()), (1, false));
}

#[test]
fn an_unchanged_or_partial_pull_clears_nothing() {
    let store = Store::new();
    publish(&store, "one", &["pushed"]);
    assert!(!store.ingest(DiagnosticEvent::new("one", FILE, Update::Unchanged)));
    assert!(!store.ingest(DiagnosticEvent::new("one", FILE, Update::Partial(Vec::new()))));
    assert!(store.ingest(DiagnosticEvent::new("one", FILE, Update::Partial(errors(&["pulled"])))));
    assert_eq!(store.snapshot_for(FILE), errors(&["pulled", "pushed"]));
}

#[test]
fn a_file_has_one_key_however_its_uri_is_spelled() {
    let store = Store::new();
    let event =
        |uri, messages| DiagnosticEvent::for_uri("one", uri, Update::Full(errors(messages)));
    store.ingest(event("file:///p/a%20b.rs", &["a"]).unwrap());
    store.ingest(event("file://localhost/p/a b%2Ers", &["b"]).unwrap());
    assert_eq!(store.snapshot_for(FILE), errors(&["b"]));
    assert_eq!(event("file://elsewhere/p/a.rs", &[]), None);
}

#[tokio::test(start_paused = true)]
async fn settling_takes_one_whole_quiet_window() {
    let (store, began) = (Store::new(), Instant::now());
    assert!(store.wait_for_settle(Duration::from_millis(1)).await);
    assert_eq!(began.elapsed(), Duration::from_millis(300));
}

#[tokio::test(start_paused = true)]
async fn settling_fails_when_results_change_past_the_cap() {
    let (store, began) = (Store::new(), Instant::now());
    let churn = async {
        for round in 0..10 {
            sleep(Duration::from_millis(110)).await;
            publish(&store, "one", &[&round.to_string()]);
        }
    };
    let wait = async |cap| {
        (store.wait_for_settle(Duration::from_millis(cap)).await, began.elapsed().as_millis())
    };
    let ((), short, long) = tokio::join!(churn, wait(400), wait(5000));
    assert_eq!((short, long), ((false, 600), (true, 1500)));
}
