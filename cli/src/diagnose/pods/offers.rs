//! A proven cure, with the commands that make it on this cluster.

use anyhow::Result;

use super::cases::Case;
use super::delivery;
use super::proof::Attempt;
use crate::cluster::live::Cluster;
use crate::diagnose::answer::Offer;
use crate::diagnose::grants::may_grant;
use crate::diagnose::judge::Granting;
use crate::diagnose::shell::Shell;
use crate::model::{Cure, Input, Proof, Report, Step};

pub struct Offers<'o> {
    pub cluster: &'o Cluster,
    pub shell: &'o Shell,
    pub case: &'o Case<'o>,
    /// It holds the cluster's bindings.
    pub existing: &'o Input,
}

impl Offers<'_> {
    /// None if the engine still refuses the pods.
    pub fn of(&self, Attempt { cure, variant, ruling }: &Attempt) -> Result<Option<Offer>> {
        let mut offer = Offer::of(cure.clone(), Vec::new());
        if let Some(Granting { cures, warnings, yaml }) = &variant.granting {
            let grants = &Vec::from_iter(cures.iter().flat_map(Cure::grants).cloned());
            offer.cure = cures.iter().cloned().fold(offer.cure, Cure::and);
            (offer.commands, offer.needs_admin) =
                (self.shell.grant(grants, yaml, self.existing), !may_grant(self.cluster, grants)?);
            offer.warnings.clone_from(warnings);
        }
        offer.cure.proof = Proof::Admitted;
        for refusal in &ruling.refusals {
            // A level that someone has set by hand does not follow the grant.
            let Some(relabel) = self.relabelling(refusal).filter(|_| variant.granting.is_some()) else {
                return Ok(None);
            };
            offer = offer.then(relabel);
        }
        let (delivery, commands) = delivery::commands(self.shell, self.case, &variant.json)?;
        offer.commands.extend(commands);
        Ok(Some(Offer { delivery, ..offer }))
    }

    pub fn relabelling(&self, refusal: &Report) -> Option<Offer> {
        let (cure, command) = refusal.cures.iter().find_map(|cure| match &cure.steps[..] {
            [Step::LowerLevel { label, level, .. }] => {
                Some((cure, self.shell.label_namespace(self.case.workload.name.namespace.as_deref()?, label, level)))
            }
            _ => None,
        })?;
        let needs_admin = !self.cluster.reviewer.may("patch", "", "namespaces", "", "").ok()?;
        Some(Offer { needs_admin, ..Offer::of(cure.clone(), vec![command]) })
    }
}
