//! Where the user has written an object.

use clusterfit_policy::json::Path;

use super::manifest::Manifest;
use crate::text::yaml::Spot;

/// Where one object is written, and where it could be changed.
#[derive(Clone, Default)]
pub struct Written {
    /// Each holds all or part of the object. The prevailing one is first.
    pub spots: Vec<Spot>,
    /// The lists of kustomize patches that one for its overlay alone may be added to, the likelier first.
    pub own_lists: Vec<Spot>,
    /// Those of the overlay's bases and components.
    pub lower_lists: Vec<Spot>,
}

impl Written {
    /// For an object that is applied as it is written.
    pub fn plainly(manifest: &Manifest) -> Self {
        Self { spots: Vec::from_iter(spot_of(manifest)), ..Self::default() }
    }

    /// The same part of each spot. Items of a list count by their position.
    pub fn below(&self, path: &Path) -> Vec<Spot> {
        self.spots.iter().map(|spot| spot.at(path)).collect()
    }
}

fn spot_of(manifest: &Manifest) -> Option<Spot> {
    let document = &manifest.document;
    Some(Spot::document(&document.source, document.piece.clone()).ok()?.at(&manifest.path()))
}
