//! `clusterfit why`: what is stuck on a live cluster. The cluster's own evidence says what has happened, and the
//! engine says why, and proves each cure. `rollout` does the same for what enforcing would stop.

mod answer;
mod deletion;
mod grants;
mod judge;
mod logs;
mod pod;
mod pods;
mod query;
mod refusal;
mod requests;
pub mod rollout;
mod shell;
mod survey;
mod sweep;
mod workload;

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::text::Shown;

pub use self::answer::{Answer, Delivery, Diagnosis, Offer, Problem};
use self::pods::cases::{self, Symptom};
pub use self::query::Query;
use self::query::Scope;
pub use self::shell::Shell;
use self::survey::Survey;
use self::sweep::Sweep;
use crate::cluster::live::{Cluster, Facts};
use crate::model::{Options, OwnerName};

pub fn explain(cluster: &Cluster, query: Query, shell: &Shell) -> Result<Answer> {
    let scope = Scope::resolve(cluster, &query)?;
    let mut answer = Answer::new(cluster.describe(), scope.to_string());
    let mut survey = Survey::take(cluster, &scope, &mut answer.unchecked)?;
    survey.families.retain(|family| !family.maker().is_over);
    let Sweep { objects, warnings } = Sweep::take(cluster, &scope, &mut answer)?;
    survey.warnings.extend(warnings);
    let logs = logs::read(cluster, &scope, &survey, query.max_logs, &mut answer)?;
    let mut cases = cases::find(&survey, &logs, &mut answer);
    let mut complaints = requests::gather(cluster, &survey, &logs, &mut answer);

    let of_cases = cases.iter().filter_map(|case| case.workload.name.namespace.clone());
    let namespaces = BTreeSet::from_iter(of_cases.chain(complaints.iter().flat_map(|it| it.namespaces())));
    if !cases.is_empty() || !complaints.is_empty() {
        let mut options = Options { owners: vec![OwnerName::none()], ..query.options };
        cluster.apply(&mut options);
        // Controllers send these pods, so the rights of the person who asks must not count.
        (options.user, options.groups) = (None, Vec::new());
        let facts = Facts::read(cluster, &namespaces)?;
        if facts.has_all_rbac {
            options.authority = None;
        }
        // The server creates nothing in these, so no cure could be made there.
        let closed = &facts.missing | &facts.terminating;
        answer.notes.extend(facts.terminating.iter().map(|name| {
            format!("The namespace {} is being deleted, so what fails in it is passed over.", Shown(name))
        }));
        cases.retain(|case| case.account().0.is_none_or(|namespace| !closed.contains(namespace)));
        facts.apply(&mut options)?;
        options.settings.pods.images.users.extend(cases::image_users(&cases));
        let held_up = requests::diagnose(cluster, &survey, &complaints, (&options, &closed), shell, &mut answer)?;
        complaints.retain(|complaint| complaint.is_among(&held_up));
        // The refusal is what it has died of.
        cases.retain(|case| !matches!(case.symptom, Symptom::Crashed(_)) || !held_up.contains(&case.workload.name));
        answer.stuck.splice(0..0, pods::diagnose(cluster, &cases, &options, shell)?);
        answer.unchecked.extend(options.authority.as_ref().and_then(|cluster| cluster.failure()));
        answer.assumptions = options.assumptions;
    }
    deletion::diagnose(cluster, &scope, &objects, &complaints, shell, &mut answer)?;
    cluster.api.progress.finish();
    answer.stuck.sort_by(|one, other| one.rank().cmp(&other.rank()));
    Ok(answer)
}
