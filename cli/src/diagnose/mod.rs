//! `clusterfit why`: what is stuck on a live cluster. The cluster's own evidence says what has happened, and the
//! engine says why, and proves each cure. `rollout` does the same for what enforcing would stop.

mod answer;
mod attempts;
mod cases;
mod deletion;
mod judge;
mod logs;
mod owner_error;
mod owners;
mod pod;
mod pods;
mod query;
pub mod rollout;
mod shell;
mod survey;
mod workload;

use std::collections::BTreeSet;

use anyhow::Result;

pub use self::answer::{Answer, Diagnosis, Offer, Problem};
pub use self::query::Query;
use self::query::Scope;
pub use self::shell::Shell;
use self::survey::Survey;
use crate::cluster::live::{Cluster, Facts};
use crate::model::{Options, OwnerName};

pub fn explain(cluster: &Cluster, query: Query, shell: &Shell) -> Result<Answer> {
    let scope = Scope::resolve(cluster, &query)?;
    let mut answer = Answer::new(cluster.describe(), scope.to_string());
    let mut survey = Survey::take(cluster, &scope, &mut answer.unchecked)?;
    survey.families.retain(|family| !family.maker().is_over);
    let logs = logs::read(cluster, &scope, &survey, query.max_logs, &mut answer)?;
    let cases = cases::find(&survey, &logs, &mut answer);
    let complaints = owners::complaints(cluster, &survey, &logs, &mut answer);

    let of_cases = cases.iter().filter_map(|case| case.workload.name.namespace.clone());
    let namespaces = BTreeSet::from_iter(of_cases.chain(complaints.iter().filter_map(|it| it.namespace().cloned())));
    if !cases.is_empty() || !complaints.is_empty() {
        let mut options = Options { owners: vec![OwnerName::none()], ..query.options };
        cluster.apply(&mut options);
        // Controllers send these pods, so the rights of the person who asks must not count.
        (options.user, options.groups) = (None, Vec::new());
        let facts = Facts::read(cluster, &namespaces)?;
        if facts.has_all_rbac {
            options.authority = None;
        }
        facts.apply(&mut options)?;
        options.settings.pods.images.users.extend(cases::image_users(&cases));
        answer.stuck.extend(pods::diagnose(cluster, &cases, &options, shell)?);
        owners::diagnose(cluster, &survey, &complaints, &options, shell, &mut answer)?;
        answer.unchecked.extend(options.authority.as_ref().and_then(|cluster| cluster.failure()));
        answer.assumptions = options.assumptions;
    }
    deletion::diagnose(cluster, &scope, shell, &mut answer)?;
    cluster.api.progress.finish();
    answer.stuck.sort_by(|one, other| one.rank().cmp(&other.rank()));
    Ok(answer)
}
