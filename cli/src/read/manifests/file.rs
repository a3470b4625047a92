//! Reads the objects of one file.

use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::json::Path;
use rayon::prelude::*;

use super::collect;
use super::encrypted::has_signature;
use crate::model::{Document, File, Identity, Manifest, Role};
use crate::text::yaml::{self, Growth, Piece};
use crate::text::{BATCH, Source};

impl File {
    pub fn parse(source: Source) -> Result<Self> {
        Self::parse_in_shares(source, 1)
    }

    /// For use under a lock. A thread that waits for others takes on other work meanwhile, which may need that lock.
    pub fn parse_alone(source: Source) -> Result<Self> {
        Self::parse_in_shares(source, usize::MAX)
    }

    /// No thread is given fewer documents than `least`.
    fn parse_in_shares(source: Source, least: usize) -> Result<Self> {
        let source = Arc::new(source);
        let is_from_helm = source.text.starts_with("# Source: ") || source.text.contains("\n# Source: ");
        let read = |piece: &Piece, growth: &Growth| {
            let root = piece.parse(&source, growth)?;
            collect::objects(Document::new(source.clone(), piece.clone(), &root, is_from_helm).into(), &root, growth)
        };
        let (pieces, growth) = (yaml::split(&source)?, Growth::allowed_for(&source));
        let mut manifests = Vec::with_capacity(pieces.len());
        for batch in pieces.chunks(BATCH) {
            match batch.par_iter().with_min_len(least).map(|piece| read(piece, &growth)).collect::<Result<Vec<_>>>() {
                Ok(found) => manifests.extend(found.into_iter().flatten()),
                // The threads stop at any error, and the one to report is the first.
                Err(error) => {
                    let growth = Growth::allowed_for(&source);
                    return Err(pieces.iter().find_map(|piece| read(piece, &growth).err()).unwrap_or(error));
                }
            }
        }
        Ok(Self { source, manifests, role: Role::Plain, home: None })
    }

    /// Whether any edit would keep `sops -d` from opening it.
    pub fn is_signed(&self) -> bool {
        self.source.text.contains("sops") && self.manifests.iter().any(|it| it.document.with_root(has_signature))
    }

    /// `problem` says why the kustomization in this source was not built.
    pub fn unbuilt(source: Arc<Source>, name: &str, problem: String) -> Result<Self> {
        let identity = Identity {
            api_version: "kustomize.config.k8s.io/v1beta1".into(),
            kind: "Kustomization".into(),
            name: name.into(),
            namespace: None,
        };
        let piece = yaml::split(&source)?.into_iter().next().ok_or_else(|| source.error(0, "this file is empty"))?;
        let root = piece.parse(&source, &Growth::allowed_for(&source))?;
        let document = Document::new(source.clone(), piece, &root, false).into();
        let manifest = Manifest::new(document, Path::default(), identity, &root).sealed(problem);
        Ok(Self { source, manifests: vec![manifest], role: Role::Unbuilt, home: None })
    }
}
