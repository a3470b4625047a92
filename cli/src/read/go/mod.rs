//! An operator's Go source, read for the owners and the IDs of what it makes. No Go toolchain is needed.
//!
//! `lower` reduces each file to `code`. `types`, `reach` and `program` tie the files together, and `flow` follows a value
//! through them. `owners`, `ids` and `routes` ask where the values in the places that matter come from.

mod code;
mod files;
mod flow;
mod guards;
mod hints;
mod ids;
mod kinds;
mod lower;
mod markers;
mod owners;
mod packages;
mod program;
mod reach;
mod routes;
mod types;

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use self::kinds::Kinds;
use self::packages::Packages;
use self::program::Program;
use crate::model::{OperatorSource, Place};
use crate::text::Patterns;

pub fn operator_source(folders: &[PathBuf], excluded: &Patterns) -> Result<OperatorSource> {
    let files = files::go_files(folders, excluded)?;
    let packages = Packages::of(&files);
    let lowered = files.par_iter().enumerate().map(|(number, file)| lower::lower(number as u32, file, &packages));
    let code = lowered.collect::<Result<Vec<_>>>()?;
    let program = Program::new(&code).with_function_values();
    let kinds = Kinds::new(&program);
    let unreadable = code.iter().filter_map(|file| Some(Place::line_around(file.source, file.unreadable_at?)));
    Ok(OperatorSource {
        kinds: kinds.all(),
        owners: owners::owner_sites(&program, &kinds),
        ids: ids::fixed_ids(&program),
        routes: routes::route_use(&program),
        markers: code.iter().flat_map(markers::rbac_markers).collect(),
        unreadable: unreadable.collect(),
    })
}
