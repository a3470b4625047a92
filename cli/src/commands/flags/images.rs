//! The flags that say where images are read from.

use anyhow::{Context, Result};
use clap::Args;

use crate::model::Options;
use crate::tools::images::Location;

#[derive(Args)]
#[command(next_help_heading = "Images")]
pub struct ImageFlags {
    /// Read the images from their registries, with the logins, mirrors and certificates of podman and Docker
    #[arg(long)]
    pull: bool,
    /// Read the image REF from oci:DIR[:TAG], oci-archive:FILE or docker-archive:FILE; may be repeated
    #[arg(long = "image", value_name = "REF=SOURCE", value_parser = named_source)]
    sources: Vec<(String, Location)>,
}

fn named_source(text: &str) -> Result<(String, Location)> {
    let named = text.split_once('=').filter(|(reference, _)| !reference.is_empty());
    let (reference, source) = named.context("expected REF=SOURCE, such as shop/web:1.0=docker-archive:web.tar")?;
    Ok((reference.to_owned(), source.parse()?))
}

impl ImageFlags {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        options.images.pull = self.pull;
        self.sources.iter().try_for_each(|(reference, location)| options.images.add(reference, location.clone()))
    }
}
