//! Starts the programs that parse untrusted files.

use std::path::Path;
use std::process::{Command, Stdio};

/// Returns a command for `program` with an empty environment, so that it has no API key, and piped input and output.
pub fn create_isolated_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    // Windows cannot load its libraries without `SystemRoot`.
    command.env_clear().envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}
