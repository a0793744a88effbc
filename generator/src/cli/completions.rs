//! `toolbind completions`: the script with which a shell completes the command line.

use clap::CommandFactory;
use clap_complete::Shell;

use super::failure::{Failure, Status};
use super::{Cli, terminal};

pub(super) const EXAMPLES: &str = "\
Examples:
  source <(toolbind completions bash)
  toolbind completions zsh > ~/.zfunc/_toolbind
  toolbind completions fish > ~/.config/fish/completions/toolbind.fish";

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub(super) fn run(args: &Args) -> Result<Status, Failure> {
    // clap_complete panics if it can't write, so it does not get standard output.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "toolbind", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end()).map(|()| Status::Done)
}
