//! The installation as it would be with a cure in the user's own files, to be judged like any other.

use super::installation::Installation;
use crate::model::{File, Input, Role};
use crate::read::Sources;
use crate::read::charts::Chart;

/// A cure as the user's files and tools carry it out.
pub enum Applied<'a> {
    /// A new text for each file of the input, in their order.
    Texts(Input),
    /// What kustomize builds in place of this file.
    Overlay { old: &'a File, built: File },
    /// The only chart, with further values.
    Chart(Box<Chart>),
    /// RBAC and SCCs that a cluster admin creates first.
    Grants(File),
}

impl Installation {
    pub fn with(&self, cure: Applied<'_>) -> Self {
        let old = &self.sources.input.files;
        let replacing = |is_old: &dyn Fn(&File) -> bool, new: &File| {
            Vec::from_iter(old.iter().map(|file| if is_old(file) { new } else { file }.clone()))
        };
        let (files, charts) = match cure {
            Applied::Texts(input) => (input.files, Vec::new()),
            Applied::Overlay { old, built } => (replacing(&|file| file.source.id == old.source.id, &built), Vec::new()),
            Applied::Chart(chart) => (replacing(&|file| file.role == chart.file().role, chart.file()), vec![*chart]),
            Applied::Grants(file) => ([&old[..], &[File { role: Role::Granted, ..file }]].concat(), Vec::new()),
        };
        let overlays = self.sources.overlays.iter().filter_map(|overlay| {
            let position = old.iter().position(|file| file.source.id == overlay.file.source.id)?;
            Some(overlay.with_file(files[position].clone()))
        });
        Self::of(Sources { overlays: overlays.collect(), charts, input: Input::new(files), ..Sources::default() })
    }
}
