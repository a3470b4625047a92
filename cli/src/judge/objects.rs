//! The steps that each object goes through by itself: admission, and whether its pods will run.

use anyhow::Result;
use rayon::prelude::*;

use super::compactor::Compactor;
use super::engine::{Admitter, Hints};
use super::pod_security::PodSecurity;
use super::prover::{self, Prover};
use super::{admission, broad_grant, repair, running};
use crate::cluster::ClusterObject;
use crate::model::{Judged, JudgedObjects, Repairs};
use crate::text::{BATCH, map_in_batches};

/// Judges the objects at these positions.
pub(super) fn judge<'m>(
    admitter: &Admitter<'_>,
    objects: &[ClusterObject<'m>],
    positions: &[usize],
    repairs: &Repairs,
) -> Result<JudgedObjects<'m>> {
    let (world, options) = (admitter.world, admitter.options);
    let mut judged = JudgedObjects::with_capacity(positions.len());
    let compactor = Compactor::default();
    let one = |&position: &usize| {
        prover::judge(admitter, &objects[position], &Hints::default())
            .map(|found| found.map(|object| (position, compactor.compact(object))))
    };
    // Most objects have no result, and need no room for one once their batch is done.
    for result in map_in_batches(positions, BATCH, one) {
        judged.append(result?);
    }
    running::read_images(&judged, options)?;
    let with_pods = judged.iter().map(|(position, judged)| (&objects[*position], &judged.pods[..]));
    let (pod_security, hooks) = (PodSecurity::new(world, options, with_pods), admission::Hooks::of(world));
    let review = |(&position, judged): (&usize, &mut Judged<'m>)| {
        let mut prover = Prover {
            admitter,
            pod_security: &pod_security,
            object: &objects[position],
            repairs,
            hints: Hints::default(),
        };
        repair::review(judged, &mut prover)?;
        hooks.iter().for_each(|hooks| {
            judged.pods.iter().for_each(|pod| hooks.explain(prover.object, pod, &mut judged.reports))
        });
        judged.choice.take_if(|_| !world.is_served(position));
        broad_grant::mark(judged, &prover)
    };
    // Of several errors, the first in the input is told.
    judged.par_iter_mut().map(review).collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
    Ok(judged)
}
