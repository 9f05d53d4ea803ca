//! The typed what-if, which says what the edit itself would be told.

use aftercheck::{Diagnostic, Verdict};
use serde_json::json;

use crate::support::{AMPLE, Project, holds, pulling, told};

fn messages(found: &[Diagnostic]) -> Vec<&str> {
    found.iter().map(|found| found.message.as_str()).collect()
}

#[tokio::test]
async fn it_agrees_with_the_edit_and_writes_nothing() {
    for is_whole in [false, true] {
        let project = Project::new(&[("a.toy", "def x\nerror old\n"), ("b.toy", "use x\nuse y\n")]);
        let config = if is_whole { project.whole_project_fake(&json!({})) } else { pulling() };
        let (workspace, text) = (project.open(&config).await, "\ndef y\nerror old\n");
        let found = workspace.what_if([("a.toy", Some(text))], AMPLE).await;
        assert!(found.verdict.is_complete() && found.introduced.iter().all(Diagnostic::is_error));
        assert_eq!(messages(&found.introduced), ["`x` is not declared"]);
        assert_eq!(messages(&found.fixed), ["`y` is not declared"]);
        assert_eq!(project.read("a.toy"), "def x\nerror old\n");
        let report = project.agent_in(&workspace).write("a.toy", text).await;
        told(&report, "Edit b.toy:1");
        assert_eq!(report.findings[0].diagnostic, found.introduced[0]);
    }
}

#[tokio::test]
async fn a_file_can_be_deleted_or_moved_and_the_same_text_is_no_change() {
    let project = Project::new(&[("a.toy", "def x\nerror old\n"), ("b.toy", "use x\n")]);
    let workspace = project.open(&pulling()).await;
    let deleted = workspace.what_if([("a.toy", None::<&str>)], AMPLE).await;
    assert_eq!(
        (messages(&deleted.introduced), messages(&deleted.fixed)),
        (vec!["`x` is not declared"], vec!["old"])
    );
    let moved =
        workspace.what_if([("a.toy", None), ("c.toy", Some("def x\nerror old\n"))], AMPLE).await;
    assert_eq!((moved.introduced, moved.fixed), (vec![], vec![]));
    let same = workspace.what_if([("b.toy", Some("use x\n"))], AMPLE).await;
    assert_eq!(same.verdict, Verdict::Unchecked);
}

#[tokio::test]
async fn what_a_fixed_error_may_have_hidden_is_said_to_be_possibly_old() {
    let project = Project::new(&[("a.toy", "syntax\nplain\nerror old\n")]);
    let workspace = project.open(&pulling()).await;
    let found = workspace.what_if([("a.toy", Some("\nplain\nerror old\n"))], AMPLE).await;
    assert_eq!(messages(&found.introduced), ["old"]);
    holds(&found.notes[0].message, "a.toy:1, which this fixes, may have been hiding");
    let found = workspace.what_if([("a.toy", Some("error new\nplain\n"))], AMPLE).await;
    assert_eq!((messages(&found.introduced), found.notes), (vec!["new"], vec![]));
}
