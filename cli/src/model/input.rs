//! The Kubernetes objects in a set of files.

use super::file::File;
use super::manifest::Manifest;

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
}

impl Input {
    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> + Clone {
        self.files.iter().flat_map(|file| &file.manifests)
    }
}
