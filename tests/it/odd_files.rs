//! Files as people really save and name them give the same result as clean ones.

use crate::support::{Project, holds, pulling, told};

#[tokio::test]
async fn any_line_ending_mark_or_encoding() {
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ways: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replacen('\n', "\r\n", 1).into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().replace('é', "😀").into(),
        |text| text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        utf16,
    ];
    for (number, save) in ways.into_iter().enumerate() {
        let project = Project::new(&[]);
        project.write("a.toy", save("é error old\ndef x\n"));
        project.write("b.toy", save("\nuse x\n"));
        let project = project.committed();
        let agent = project.agent(&pulling()).await;
        let call = aftercheck::ToolCall::command();
        let write = async |text| {
            agent
                .call(&call, aftercheck::Outcome::Succeeded, || project.write("a.toy", save(text)))
                .await
        };
        let report = write("\né error old\néé error new\n").await;
        told(&report, "Command a.toy:3, Command b.toy:2");
        assert!(report.to_string().contains("ERROR [3:4] new (toy)"), "{number}: {report}");
        told(&write("é error old\ndef x\néé\n").await, "fixed 2");
        told(&agent.write("a.toy", "é error old\ndef x\n").await, "");
    }
}

#[tokio::test]
async fn any_name_at_any_depth() {
    let deep = format!("{}a", "a-rather-long-name/".repeat(100));
    for name in [
        "with space",
        "[id]/(group)/+page",
        "100%25 #?&=;",
        "Жé😀",
        "-rf",
        "quote'\"",
        "back\\slash",
        "new\nline",
        "a:b",
        &deep,
    ] {
        let name = format!("{name}.toy");
        let project = Project::new(&[(&name, "error old\n")]).committed();
        let agent = project.agent(&pulling()).await;
        let report = agent.write(&name, "error old\nerror new\n").await;
        told(&report, &format!("Edit {name}:2"));
        assert_eq!(report.to_string().lines().count(), 4, "{report}");
        told(&agent.write(&name, "error old\n").await, "fixed 1");
    }
}

#[tokio::test]
async fn links_to_files_and_folders_and_in_circles() {
    let project = Project::new(&[("real/a.toy", ""), ("../out.toy", "")]);
    project.shell("ln -s real folder; ln -s real/a.toy link.toy; ln -s .. real/up; ln -s loop.toy loop.toy; ln -s ../out.toy out.toy");
    let agent = project.agent(&pulling()).await;
    for name in ["link.toy", "folder/a.toy", "real/up/real/a.toy"] {
        told(&agent.write(name, "error x").await, "Edit real/a.toy:1");
        told(&agent.run(&format!(": > {name}")).await, "fixed 1");
    }
    holds(
        &agent.write("out.toy", "error x").await.to_string(),
        "is not checked: it is outside the workspace",
    );
}

#[tokio::test]
async fn a_file_that_vanishes_during_its_check_is_not_reported() {
    let project = Project::new(&[]);
    let script = serde_json::json!({"channel": "pull", "log": project.log()});
    let (agent, (wait, release)) =
        (project.agent(&crate::support::fake(&script)).await, project.gate());
    let vanish = async {
        crate::support::eventually(async || {
            (project.received("textDocument/diagnostic") > 0).then_some(())
        })
        .await;
        project.shell("rm gone.toy");
        release();
    };
    let script = format!("printf 'error x\\n{wait}' > gone.toy; echo error y > stays.toy");
    told(&tokio::join!(agent.run(&script), vanish).0, "Command stays.toy:1");
    told(&agent.session.end_turn().await, "EarlierEdit stays.toy:1");
}

#[tokio::test]
async fn a_project_file_of_the_wrong_shape_costs_no_answer() {
    let project = Project::new(&[
        ("tsconfig.json", "[]"),
        ("a.ts", "export {};\n"),
        ("b.ts", "import './a';\n"),
    ]);
    let fake = crate::support::fake_named(
        "typescript-language-server",
        &serde_json::json!({"channel": "pull"}),
    );
    let agent = project.agent(&fake.replace(", extensions = ['toy']", "")).await;
    told(&agent.write("a.ts", "export const a = 1;\n").await, "");
}
