//! A blocking owner in a claim template. The StatefulSet controller sends that reference, and not the operator.

use clusterfit_policy::json::Path;
use clusterfit_policy::{Finding, Outcome, Rule, User};

use crate::cluster::World;
use crate::judge::rbac::names::Names;
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::model::{Blocks, OperatorSource, OwnerSite, Place, Question, Report, Stage};

pub(super) fn reports(world: &World<'_>, source: &OperatorSource, names: &Names) -> Vec<(Report, Place)> {
    let report = |site: &OwnerSite| {
        let owners = site.kinds.iter().filter_map(|kind| names.in_source(kind));
        let refused = Vec::from_iter(owners.filter(|owner| !controller_may_finalize(world, owner)));
        (!refused.is_empty()).then(|| (likely_refused(&refused), site.place.clone()))
    };
    let in_templates = source.owners.iter().filter(|site| site.is_in_claim_template && site.blocks >= Blocks::Perhaps);
    in_templates.filter_map(report).collect()
}

fn controller_may_finalize(world: &World<'_>, owner: &Resource) -> bool {
    let user = &User::service_account("kube-system", "statefulset-controller").authenticated();
    let Resource { group, plural } = &owner.sub("finalizers");
    let question = Question { user, verb: "update", group, resource: plural, namespace: "", name: "" };
    world.cluster.allows(&world.cluster.rbac, question, Stage::Install) == Ok(true)
}

fn likely_refused(owners: &[Resource]) -> Report {
    let problem =
        format!("a claim template gets this blocking owner, and the StatefulSet controller lacks {}", in_words(owners));
    let headline = "the operator's StatefulSets are likely to get no claims, and so no pods".into();
    Report::new(Outcome::Warned, headline, vec![Finding::new(Rule::OwnerFinalizers, Path::default(), problem)])
        .advice("set BlockOwnerDeletion to false in the template's reference; the claims still go with their owner")
}
