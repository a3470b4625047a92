use std::process::ExitCode;

use clusterfit::commands::{self, Exit};
use clusterfit::text::say;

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
