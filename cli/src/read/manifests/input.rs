//! Reads files that are installed together.

use anyhow::Result;

use super::olm;
use crate::model::{File, Input};
use crate::text::Source;

impl Input {
    pub fn parse(sources: impl IntoIterator<Item = Source>) -> Result<Self> {
        Ok(Self::new(sources.into_iter().map(File::parse).collect::<Result<_>>()?))
    }

    /// The files as they are installed together.
    pub fn new(files: Vec<File>) -> Self {
        let mut input = Self { files };
        let replaced = olm::replaced_namespaces(input.manifests());
        if !replaced.is_empty() {
            let manifests = input.files.iter_mut().flat_map(|file| &mut file.manifests);
            manifests.for_each(|manifest| olm::leave_namespace(manifest, &replaced));
        }
        input
    }
}
