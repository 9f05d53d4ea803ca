//! What a checker gives besides a place and a message, and what that must not change.

use std::path::Path;

use aftercheck::{Diagnostic, Position, Verdict};

use crate::support::{AMPLE, Project};

async fn rustc_errors(files: &[(&str, &str)]) -> Vec<Diagnostic> {
    let project = Project::new(files);
    project.write("Cargo.toml", "[package]\nname = 'sample'\nedition = '2021'\n");
    let workspace = project.open("servers.rust-analyzer.enabled = false").await;
    let checked = workspace.check(["."], AMPLE).await;
    assert_eq!(checked.verdict, Verdict::Proven);
    let errors = checked.diagnostics.into_iter().filter(Diagnostic::is_error);
    errors.map(|error| error.relative_to(&project.root)).collect()
}

/// Each suggestion's new texts, joined by `|`.
fn new_texts(error: &Diagnostic) -> Vec<String> {
    let texts = |edits: &[aftercheck::TextEdit]| {
        edits.iter().map(|edit| edit.new_text.trim()).collect::<Vec<_>>().join("|")
    };
    error.suggestions().iter().map(|suggestion| texts(&suggestion.edits)).collect()
}

#[tokio::test]
async fn rustcs_labels_notes_and_suggestions_are_kept() {
    let library = "mod shapes;\npub fn a() -> u32 { shapes::area() }\n\
        pub fn b(x: u32) -> u64 { /* é😀 */ x }\npub fn c() -> Option<u8> { 1u8 }\n\
        pub fn d() -> Vec<u8> { Vec::<i8>::new() }\n";
    let shapes = "/* é😀 */ pub fn area(side: u32) -> u32 { side }\n";
    let errors = rustc_errors(&[("src/lib.rs", library), ("src/shapes.rs", shapes)]).await;
    let [call, widening, wrapping, generic] = &errors[..] else { panic!("{errors:#?}") };

    let declared = call.related().iter().find(|it| it.path == Path::new("src/shapes.rs")).unwrap();
    assert_eq!((declared.line, declared.column), (1, 17));
    assert_eq!(declared.message, "note: function defined here");
    assert!(!call.suggestions()[0].is_safe, "it holds a placeholder");

    let label = &widening.related()[0];
    assert_eq!((label.line, label.column), (3, 21));
    assert!(label.message.contains("because of return type"), "{label:?}");
    let (suggestion, after_x) = (&widening.suggestions()[0], Position::new(3, 37));
    assert_eq!(
        suggestion.edits,
        [aftercheck::TextEdit::new("src/lib.rs", after_x, after_x, ".into()")]
    );
    assert!(suggestion.is_safe && suggestion.title.contains("convert"), "{suggestion:?}");

    assert_eq!(new_texts(wrapping), ["Some(|)"]);
    assert!(generic.notes()[0].starts_with("note: expected struct"), "{generic:?}");

    let json = serde_json::to_value(call).unwrap();
    let keys: Vec<_> = json.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(
        keys.join(" "),
        "path line column endLine endColumn severity message source code related fixes sourceLine"
    );
}

#[tokio::test]
async fn alternatives_are_separate_suggestions() {
    let library =
        "pub mod a { pub struct Tile; }\npub mod b { pub struct Tile; }\npub fn f(_: Tile) {}\n";
    let errors = rustc_errors(&[("src/lib.rs", library)]).await;
    assert_eq!(new_texts(&errors[0]), ["use crate::a::Tile;", "use crate::b::Tile;"]);
}
