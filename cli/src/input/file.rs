//! The objects of one file.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::collect;
use super::document::Document;
use super::manifest::Manifest;
use crate::batches::BATCH;
use crate::source::Source;
use crate::yaml::{self, Growth, Piece};

#[derive(Clone)]
pub struct File {
    pub source: Arc<Source>,
    pub manifests: Vec<Manifest>,
}

impl File {
    pub fn parse(source: Source) -> Result<Self> {
        let source = Arc::new(source);
        let is_from_helm = source.text.starts_with("# Source: ") || source.text.contains("\n# Source: ");
        let read = |piece: &Piece, growth: &Growth| {
            let root = piece.parse(&source, growth)?;
            collect::objects(Document::new(source.clone(), piece.clone(), &root, is_from_helm).into(), &root, growth)
        };
        let (pieces, growth) = (yaml::split(&source)?, Growth::allowed_for(&source));
        let mut manifests = Vec::with_capacity(pieces.len());
        for batch in pieces.chunks(BATCH) {
            match batch.par_iter().map(|piece| read(piece, &growth)).collect::<Result<Vec<_>>>() {
                Ok(found) => manifests.extend(found.into_iter().flatten()),
                // The threads stop at any error, and the one to report is the first.
                Err(error) => {
                    let growth = Growth::allowed_for(&source);
                    return Err(pieces.iter().find_map(|piece| read(piece, &growth).err()).unwrap_or(error));
                }
            }
        }
        Ok(Self { source, manifests })
    }
}
