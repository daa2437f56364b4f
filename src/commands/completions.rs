//! `fencepost completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{exit::Exit, terminal};

#[derive(Args)]
pub struct Arguments {
    /// The shell that is to complete
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Exit {
    // Written straight to a pipe that has closed, the generator would panic.
    let mut script = Vec::new();
    let mut command = crate::Arguments::command();
    clap_complete::generate(arguments.shell, &mut command, "fencepost", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end());
    Exit::Passed
}
