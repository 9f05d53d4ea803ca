//! Related places and `data`, as each real server gives them.

use aftercheck::{Diagnostic, Verdict};

use super::samples::Sample;
use super::{start, with_servers};

/// The errors of `user`, with `library` unopened on disk. Paths are relative.
async fn errors(sample: &Sample, library: (&str, &str), user: (&str, &str)) -> Vec<Diagnostic> {
    let project = with_servers(&[sample.others, &[library, user]].concat());
    let server = start(&project, sample).await;
    server.open(user.0, sample.language_id, user.1).unwrap();
    let checked = server.diagnostics(user.0).await.unwrap();
    server.shut_down().await;
    assert_eq!(checked.verdict, Verdict::Proven);
    let errors = checked.diagnostics.into_iter().filter(Diagnostic::is_error);
    errors.map(|error| error.relative_to(&project.root)).collect()
}

/// Asserts that an error points at `word` in the library's first line, past its wide characters.
#[track_caller]
fn points_at(error: &Diagnostic, (file, text): (&str, &str), word: &str) {
    let column = text.split(word).next().unwrap().chars().count() + 1;
    let is_it = |place: &aftercheck::RelatedPlace| {
        place.path.to_str() == Some(file) && (place.line, place.column as usize) == (1, column)
    };
    assert!(error.related().iter().any(is_it), "no place at {file}:1:{column} in {error:#?}");
}

async fn a_missing_argument_points_at_its_parameter(sample: &Sample) {
    let library =
        ("src/shapes.ts", "/* é😀 */ export function area(side: number) { return side; }\n");
    let user = ("src/report.ts", "import { area } from './shapes';\narea();\n");
    let errors = errors(sample, library, user).await;
    assert_eq!(errors[0].message, "Expected 1 arguments, but got 0.");
    points_at(&errors[0], library, "side");
}

mod typescript_language_server {
    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_missing_argument_points_at_its_parameter() {
        let sample = crate::real::samples::typescript_language_server();
        super::a_missing_argument_points_at_its_parameter(&sample).await;
    }
}

mod typescript_native {
    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_missing_argument_points_at_its_parameter() {
        let sample = crate::real::samples::typescript_native();
        super::a_missing_argument_points_at_its_parameter(&sample).await;
    }
}

mod clangd {
    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_note_is_a_related_place_and_no_part_of_the_message() {
        let header = ("shapes.h", "/* é😀 */ int area(int side);\n");
        let user = ("main.c", "#include \"shapes.h\"\nint main(void) { return area(); }\n");
        let errors = super::errors(&crate::real::samples::clangd(), header, user).await;
        assert!(errors[0].message.ends_with("'side' was not specified"), "{errors:#?}");
        super::points_at(&errors[0], header, "area");
    }
}

mod ty {
    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_wrong_argument_points_at_its_parameter() {
        let library = ("shapes.py", "def area(mark: str = 'é😀', *, side: int) -> None: ...\n");
        let user = ("report.py", "from shapes import area\narea(side='')\n");
        let errors = super::errors(&crate::real::samples::ty(), library, user).await;
        super::points_at(&errors[0], library, "side");
    }
}

mod ruff {
    use crate::real::samples::{Sample, pyright};

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn its_data_is_kept() {
        let project = super::with_servers(&[("ruff.toml", ""), ("a.py", "import os\n")]);
        let server =
            super::start(&project, &Sample { command: &["ruff", "server"], ..pyright() }).await;
        server.open("a.py", "python", "import os\n").unwrap();
        let found = server.diagnostics("a.py").await.unwrap().diagnostics;
        assert_eq!(found[0].data().unwrap()["code"], "F401", "{found:#?}");
    }
}
