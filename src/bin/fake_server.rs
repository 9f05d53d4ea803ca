//! The fake server as a process. Its one argument is a `Script`, as JSON.

use aftercheck::testing::Script;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), serde_json::Error> {
    let script: Script =
        serde_json::from_str(&std::env::args().nth(1).unwrap_or_else(|| "{}".to_owned()))?;
    let ending = script.serve(tokio::io::stdin(), tokio::io::stdout()).await;
    if let Err(fault) = &ending {
        eprintln!("{fault}");
    }
    // Returning would wait for the thread that reads standard input.
    std::process::exit(ending.is_err().into())
}
