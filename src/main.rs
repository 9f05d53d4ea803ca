//! The `aftercheck` binary.

fn main() -> std::process::ExitCode {
    aftercheck::cli::main()
}
