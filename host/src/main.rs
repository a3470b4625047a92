use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use clusterfit_host::story::{self, Story};
use clusterfit_host::{Module, bench, generated, in_repository};

/// Runs policy.wasm as Kubewarden does.
#[derive(Parser)]
enum Command {
    /// Show each story's verdict, message and patch
    Demo,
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
    let module = || Module::load(&in_repository("policy.wasm"));
    match Command::parse() {
        Command::Demo => {
            let module = module()?;
            story::NAMES.into_iter().try_for_each(|name| Story::load(name)?.show(&module))
        }
        Command::Bench { floor, peer } => bench::run(&floor, peer.as_deref()),
        Command::Generate => generated::files(&module()?)?.into_iter().try_for_each(|(path, text)| {
            let path = in_repository(path);
            path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
            Ok(std::fs::write(path, text)?)
        }),
    }
}
