//! The `toolbind` command.

fn main() -> std::process::ExitCode {
    generator::cli_main()
}
