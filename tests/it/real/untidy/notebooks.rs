//! The judge is IPython, which runs the notebook's cells.

use serde_json::json;

use super::*;

pub(super) fn notebook(cells: &[&str]) -> String {
    let cell = |source: &&str| {
        let lines: Vec<_> = source.split_inclusive('\n').collect();
        json!({"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": [], "source": lines})
    };
    format!(
        "{:#}\n",
        json!({"cells": cells.iter().map(cell).collect::<Vec<_>>(), "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    )
}

async fn errors_are_placed_by_cell(settings: &str) {
    let cells = [
        "%precision 3\nimport asyncio\nfrom shapes import area",
        "await asyncio.sleep(0)\nfiles = !ls\ndisplay(files, \"é\", area(2))",
    ];
    let project = with_servers(&[
        ("pyproject.toml", settings),
        ("shapes.py", "def area(side):\n    return side * side\n"),
        ("a.ipynb", &notebook(&cells[..1])),
    ]);
    let run = "import json; shell = get_ipython(); [shell.run_cell(\"\".join(it[\"source\"])).raise_error() for it in json.load(open(\"a.ipynb\"))[\"cells\"]]";
    let judge = format!(
        "PYTHONDONTWRITEBYTECODE=1 IPYTHONDIR=../ipython {}/tools/ipython/bin/ipython -c '{run}'",
        home()
    );
    let trial = Trial::of(&project, &judge).await;
    told(&trial.accepts("a.ipynb", &notebook(&cells)).await, "");
    let line = project.read("a.ipynb").lines().position(|it| it.contains("display")).unwrap() + 1;
    let report = trial.breaks("a.ipynb", ("area(2)", "arae(2)"), &format!("a.ipynb:{line}")).await;
    holds(&report.to_string(), "cell 2, line 3: ");
    assert_eq!(report.verdict, Verdict::Proven);
    trial.breaks("shapes.py", ("(side)", "(side, other)"), &format!("a.ipynb:{line}")).await;
    // What fails only by an inference is not told.
    told(&trial.accepts("a.ipynb", &notebook(&[cells[0], "size: str = 1"])).await, "");
}

mod ty {
    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn errors_are_placed_by_cell() {
        super::errors_are_placed_by_cell("").await;
    }
}

mod pyright {
    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn errors_are_placed_by_cell() {
        super::errors_are_placed_by_cell("[tool.pyright]\n").await;
    }
}
