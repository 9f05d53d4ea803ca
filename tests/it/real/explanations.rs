//! What the model reads under an error, `fix` and `rename`, with each real checker. The judge is the project's build.

mod checkers;
mod languages;

use serde_json::Value;

use self::languages::*;
use super::{home, with_servers};
use crate::support::binary::Binary;
use crate::support::{PATIENT, holds};

/// More than a server is given for one request.
const USERS: usize = 60;

fn a_call_is_shown_with_its_whole_declaration(language: &Language) {
    let (binary, (file, text)) = (language.project(1), language.library);
    let (from, to, signature) = language.parameter;
    let told = binary.write(file, &text.replace(from, to));
    language.builds(&binary, false);
    let (user, usage) = language.user(0);
    let both =
        format!("\n    | {}\n    see {file}:3: {signature}\n", usage.lines().last().unwrap());
    holds(&told, &both);

    // Now the call is what was just written, and the declaration has to be looked for.
    binary.run("stop");
    let told = binary.write_as(
        &serde_json::json!({"session_id": "other"}),
        &user,
        &usage.replace("(2)", "(2, 3, 4)"),
    );
    holds(&told, &format!(": {signature}\n"));
    assert!(!told.contains("\n    | ") && told.contains(&format!("\n    see {file}:")), "{told}");
}

fn names_and_imports_get_a_fix(language: &Language) {
    let (binary, (user, text), name) = (language.project(2), language.user(0), language.name());
    let import = text.lines().nth(1).unwrap();
    let misspelt = text.replace(&format!("{name}(2)"), &format!("{name}a(2)"));
    for (broken, fix) in [
        (misspelt, format!("at line 4 replace `{name}a` with `{name}`")),
        (text.replace(&format!("{import}\n"), ""), format!("at line 2 add `{import}`")),
    ] {
        holds(&binary.write(&user, &broken), &format!("\n    fix: {fix}\n"));
        language.builds(&binary, false);
        binary.write(&user, &text);
    }
}

/// No recent change shows what is meant.
fn the_fix_command_mends_a_project(language: &Language) {
    let (binary, name) = (language.project(3), language.name());
    let [(misspelt, first), (unimported, second)] = [0, 1].map(|it| language.user(it));
    binary.project.write(&misspelt, first.replace(&format!("{name}(2)"), &format!("{name}a(2)")));
    binary.project.write(&unimported, second.replace(second.lines().nth(1).unwrap(), ""));
    let checked: Value = serde_json::from_str(&binary.run("check --format json").stdout).unwrap();
    assert_eq!(checked["diagnostics"][0]["fixes"][0]["verified"], true, "{checked:#}");
    let printed = binary.run("fix");
    language.builds(&binary, false);
    let written = binary.run("fix --write");
    assert_eq!(
        (printed.code, written.code, &printed.stdout),
        (0, 0, &written.stdout),
        "{written:?}"
    );
    language.builds(&binary, true);
}

/// The diff for a rename that is asked for at one use takes the old name out of all files, and builds.
fn renames(binary: &Binary, language: &Language) {
    let name = language.name();
    let renamed = binary.run(&format!("rename {}:4:{name} Size", language.user(1).0));
    assert_eq!(renamed.code, 0, "{renamed:?}");
    binary.project.write("../diff", renamed.stdout);
    binary.project.shell(&format!("git apply ../diff; ! git grep -w {name}"));
    language.builds(binary, true);
    binary.project.shell("git apply -R ../diff");
}

fn a_rename_builds_and_one_to_a_keyword_is_not_written(language: &Language) {
    let (binary, (file, text)) = (language.project(USERS), language.library);
    renames(&binary, language);
    let ran = binary.run(&format!("rename {file}:3:area if --write"));
    assert!(ran.code != 0 && binary.project.read(file) == text, "{ran:?}");
}

fn a_rename_is_one_cause_and_the_command_reaches_every_use(language: &Language) {
    let (binary, (file, text), name) = (language.project(USERS), language.library, language.name());
    let references = binary.run(&format!("references {file}:3:{name} --format json")).stdout;
    assert!((0..USERS).all(|it| references.contains(&language.user(it).0)), "{references}");
    renames(&binary, language);

    let told = binary.write(file, &text.replace(name, "Size"));
    assert_eq!(told.matches("  ERROR ").count(), 1, "{told}");
    holds(&told, &format!("\n    see {file}:3: "));
    holds(&told, &format!("(in place of `{name}`)\n    fix: at line"));
    let places = told.lines().find(|it| it.starts_with("  same as ")).unwrap();
    assert!((0..USERS).all(|it| places.contains(&format!("{}:", language.user(it).0))), "{told}");
}
