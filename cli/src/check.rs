//! The steps of `check`, in their order.

use anyhow::Result;
use rayon::prelude::*;

use crate::engine::{Engine, Hints};
use crate::input::Input;
pub use crate::judged::{Judged, Verdict};
use crate::judged::{JudgedObjects, Reports};
use crate::offline::World;
pub use crate::options::{INSTALLER, Options};
use crate::{admission, custom, lints, runtime};

/// The objects that have pods, owners or findings, in the order of the input.
pub fn check<'m>(input: &'m Input, options: &'m Options) -> Result<Vec<Judged<'m>>> {
    let world = World::new(&options.existing, input, options)?;
    let engine = Engine::new(&world, options);
    let objects = &world.placement.objects;
    let judge = |position: usize, hints: &Hints| custom::judge(&engine, &objects[position], hints);

    let incoming = Vec::from_iter(world.placement.incoming().map(|(position, _)| position));
    let results: Vec<_> = incoming.par_iter().map(|position| judge(*position, &Hints::default())).collect();
    let mut judged = JudgedObjects::new();
    for (position, result) in incoming.into_iter().zip(results) {
        judged.extend(result?.map(|object| (position, object)));
    }
    runtime::review(&mut judged, options, &judge)?;

    let add = |judged: &mut JudgedObjects<'m>, reports: Reports| {
        for (position, report) in reports {
            let placed = &objects[position];
            judged
                .entry(position)
                .or_insert_with(|| Judged::admitted(placed.manifest, placed.namespace.clone()))
                .add(report);
        }
    };
    let refusals = admission::run(&world, options, &mut judged)?;
    add(&mut judged, refusals);
    let lints = lints::run(&world, options, &judged)?;
    add(&mut judged, lints);
    judged.values_mut().for_each(custom::finish);
    Ok(judged.into_values().collect())
}
