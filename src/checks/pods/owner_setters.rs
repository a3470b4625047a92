//! The init containers that have privileges only to set the owners of files, which an `fsGroup` does without any.

use super::case::Case;
use super::plan::Plan;
use super::selection::Selection;
use crate::json::Text;
use crate::lookup::Lookup;
use crate::model::command::only_sets_owners;
use crate::model::pod::Pod;
use crate::model::spec::Container;
use crate::settings::RepairKind;

/// Their names, if the pod needs neither root nor a grant without them.
pub(super) fn to_drop(selection: &Selection<'_>, case: Case<'_>) -> Lookup<Vec<String>> {
    let all = case.pod.spec.init_containers.iter();
    let (dropped, kept): (Vec<_>, Vec<_>) = all.partition(|container| is_owner_setter(case.pod, container));
    if dropped.is_empty() || !selection.affords_pass() {
        return Ok(Vec::new());
    }
    let mut spec = case.pod.spec.clone();
    spec.init_containers = kept.into_iter().cloned().collect();
    let rest = case.with_spec(&spec);
    let is_enough = selection.winner(rest.pod)?.is_some()
        || (rest.pod.uids().all(|uid| uid != Some(0)) && Plan::find(RepairKind::DropIds, selection, rest)?.is_some());
    Ok(dropped.iter().filter(|_| is_enough).map(|container| container.name.to_string()).collect())
}

fn is_owner_setter<'p>(pod: Pod<'p>, container: &'p Container<'p>) -> bool {
    let security = &container.security;
    let words = || [container.command, container.args].map(|words| words.parse::<Vec<Text<'_>>>().unwrap_or_default());
    (pod.uid_of(container) == Some(0) || security.privileged || !security.capabilities.add.is_empty())
        && only_sets_owners(words().iter().flatten().map(AsRef::as_ref))
}
