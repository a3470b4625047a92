//! One thing that an installer puts into a cluster, before it is rendered or built.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::read::charts::{LastWord, Location, ValuesLayer};
use crate::read::variables::Variables;
use crate::text::yaml::Spot;
use crate::tools::helm::Assignment;

pub struct Installs {
    pub name: String,
    pub namespace: Option<String>,
    pub content: Content,
    /// A null in an object gets to the cluster only then.
    pub is_applied_server_side: bool,
}

pub enum Content {
    Chart(Box<ChartRequest>),
    Overlay(Box<OverlayRequest>),
    Files { folder: PathBuf, files: Vec<PathBuf> },
}

impl Content {
    /// The user's folder that it is made from.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Chart(request) => match &request.location {
                Location::Named(folder) => Some(folder),
                _ => None,
            },
            Self::Overlay(request) => Some(&request.folder),
            Self::Files { folder, .. } => Some(folder),
        }
    }
}

pub struct ChartRequest {
    pub location: Location,
    pub release_name: String,
    /// Whether the layers take the place of the chart's `values.yaml`.
    pub replaces_defaults: bool,
    /// A later one prevails.
    pub layers: Vec<Layer>,
    pub assignments: Vec<Assignment>,
    /// The fields of a kustomization that changes what Helm has rendered.
    pub post_renderer: Option<Map<String, Value>>,
    pub last_word: Option<LastWord>,
}

pub enum Layer {
    Read(Box<ValuesLayer>),
    /// A file of a chart that may have to be downloaded first.
    InChart {
        path: String,
        is_optional: bool,
    },
}

impl From<ValuesLayer> for Layer {
    fn from(layer: ValuesLayer) -> Self {
        Self::Read(layer.into())
    }
}

pub struct OverlayRequest {
    pub folder: PathBuf,
    /// Fields for its kustomization. Lists and maps join those that it has.
    pub additions: Map<String, Value>,
    pub patches: Option<Spot>,
    pub variables: Option<Variables>,
}
