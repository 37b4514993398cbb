//! `opseq completions`: prints a shell's completion script.

use std::process::ExitCode;

use clap::CommandFactory;

use super::{Cli, Outcome, output};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq completions bash > ~/.local/share/bash-completion/completions/opseq
  opseq completions zsh > ~/.zfunc/_opseq
  opseq completions fish > ~/.config/fish/completions/opseq.fish")]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments) -> Outcome {
    // The generator would offer hidden commands, and panic on a closed pipe.
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command =
        clap::Command::new("opseq").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "opseq", &mut script);
    output::print(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
