//! Shows the verdict, the message and the patch that a build of the module gives in each story.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clusterfit_host::Module;
use clusterfit_host::story::{self, Story};

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).context("usage: clusterfit-demo MODULE.wasm")?);
    let module = Module::interpret(&path)?;
    story::NAMES.into_iter().try_for_each(|name| Story::load(name)?.show(&module))
}
