use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use clusterfit_host::{Module, bench, generated, in_repository};

/// Runs policy.wasm as Kubewarden does.
#[derive(Parser)]
enum Command {
    /// Compare time and instructions with the floor and with a peer
    Bench {
        floor: PathBuf,
        #[arg(long)]
        peer: Option<PathBuf>,
    },
    /// Rewrite the files that are generated from the code
    Generate,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Bench { floor, peer } => bench::run(&floor, peer.as_deref()),
        Command::Generate => generate(),
    }
}

fn generate() -> Result<()> {
    for (path, text) in generated::files(&Module::load(&in_repository("policy.wasm"))?)? {
        let path = in_repository(path);
        path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
        std::fs::write(path, text)?;
    }
    Ok(())
}
