//! Workloads that are admitted only because their service account has far more than most need.

use std::borrow::Cow;

use anyhow::Result;
use clusterfit_policy::model::scc::{UserNamespaceLevel, UserRule};
use clusterfit_policy::model::stock;
use clusterfit_policy::{Scc, User};

use super::engine::Hints;
use super::prover::Prover;
use crate::cluster::{ClusterObject, World, scc_names};
use crate::model::{BroadGrant, Judged, Pod, Question, Stage, Verdict};

pub(crate) fn mark(judged: &mut Judged<'_>, prover: &Prover<'_, '_>) -> Result<()> {
    let mut admitted = judged.pods.iter().filter(|_| judged.verdict == Verdict::Admitted);
    let Some(grant) = admitted.find_map(|pod| behind(prover.admitter.world, prover.object, pod)) else { return Ok(()) };
    // `anyuid` wins by its priority, also for a pod that has no need of it.
    let without = prover.judge(&Hints { without_grants: true, ..prover.hints.clone() })?;
    judged.broad_grant = without.is_some_and(|it| it.verdict != Verdict::Admitted).then(|| grant.into());
    Ok(())
}

/// The grant through which the pod's service account has the pod's SCC, if it is a broad one.
fn behind(world: &World<'_>, object: &ClusterObject<'_>, pod: &Pod) -> Option<BroadGrant> {
    let name = pod.choice().map(|choice| choice.profile.as_str()).filter(|name| !stock::FOR_ALL.contains(name))?;
    let scc = scc_named(world, name, object.stage)?;
    let (namespace, service_account) =
        (object.namespace.as_ref().unwrap_or(&world.inventory.home), pod.service_account());
    let account = User::service_account(namespace, &service_account).authenticated();
    let (cluster, rbac) = (&world.cluster, &world.cluster.rbac);
    let may_use = |name| cluster.allows(rbac, Question::use_scc(&account, namespace, name), object.stage) == Ok(true);
    let is_singled_out =
        scc_names(&scc, &account) || rbac.allows_by_name(Question::use_scc(&account, namespace, name), object.stage);
    let covers_every_scc = !is_singled_out && may_use("");
    // A bare Pod may have its SCC from whoever sends it.
    let is_accounts = || is_singled_out || !object.manifest.identity.is("", "Pod") || may_use(name);
    let is_broad = covers_every_scc || (allows_root_or_host(&scc) && is_accounts());
    is_broad.then(|| BroadGrant { service_account, scc: name.to_owned(), covers_every_scc })
}

/// On plain Kubernetes the built-in SCCs are in the policy, and not in the cluster.
fn scc_named<'w>(world: &'w World<'_>, name: &str, stage: Stage) -> Option<Cow<'w, Scc>> {
    let stored = world.cluster.sccs_at(stage).find(|scc| scc.name.as_ref() == name).map(Cow::Borrowed);
    let built_in = || stock::of_release(world.settings.openshift_version).find(|scc| scc.name.as_ref() == name);
    stored.or_else(|| built_in().map(Cow::Owned))
}

fn allows_root_or_host(scc: &Scc) -> bool {
    let user = &scc.run_as_user;
    let has_uid_0 = user.rule == Some(UserRule::RunAsAny) || [user.uid, user.min].contains(&Some(0));
    let allows_root = has_uid_0 && scc.user_namespace_level != UserNamespaceLevel::RequirePodLevel;
    let reaches_host = [scc.allow_host_dir, scc.allow_host_network, scc.allow_host_pid, scc.allow_host_ipc];
    allows_root || scc.allow_privileged || reaches_host.contains(&true)
}
