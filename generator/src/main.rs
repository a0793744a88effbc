//! The `toolbind` command.

fn main() -> std::process::ExitCode {
    toolbind_sandbox::run_worker_if_asked();
    generator::cli_main()
}
