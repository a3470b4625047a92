mod commands;

use std::process::ExitCode;

use clusterfit::terminal::say;

use self::commands::Exit;

#[cfg(feature = "allocator")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let exit = commands::run().unwrap_or_else(|error| {
        say(format_args!("error: {error:#}"));
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}
