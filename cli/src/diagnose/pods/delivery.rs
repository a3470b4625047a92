//! The commands that bring a changed pod template to the pods, in the way that each kind allows.

use anyhow::Result;
use clusterfit_policy::text::Shown;
use serde_json::Value;

use super::cases::Case;
use crate::diagnose::answer::{Delivery, ObjectName};
use crate::diagnose::pod::PodState;
use crate::diagnose::shell::Shell;
use crate::diagnose::workload::Kind;
use crate::text::json_patch::{Operation, difference};

/// The server writes these into a Job, and refuses them in a new one.
const GENERATED: [&str; 3] = [
    "/spec/selector",
    "/spec/template/metadata/labels/controller-uid",
    "/spec/template/metadata/labels/batch.kubernetes.io~1controller-uid",
];

/// `changed` is the workload's JSON with the cure.
pub fn commands(shell: &Shell, case: &Case<'_>, changed: &str) -> Result<(Delivery, Vec<String>)> {
    let workload = case.workload;
    let (before, after): (Value, Value) = (serde_json::from_str(&workload.json)?, serde_json::from_str(changed)?);
    let mut operations = difference(&before, &after);
    if operations.is_empty() {
        return Ok((Delivery::Direct, vec![retry(shell, case)]));
    }
    if let Some(owner) = workload.operator() {
        return Ok((Delivery::Operator(format!("{} {}", Shown(&owner.kind), Shown(&owner.name))), Vec::new()));
    }
    let differs = |field| before["spec"][field] != after["spec"][field];
    let (delivery, storing) = match workload.kind {
        Kind::Pod => return Ok((Delivery::NewPod, Vec::new())),
        Kind::Job => {
            let is_generated =
                |path: &&&str| before.pointer(path).is_some() && before["spec"]["manualSelector"] != true;
            let generated = GENERATED.iter().filter(is_generated);
            operations.extend(generated.map(|path| Operation::Remove { path: path.to_string() }));
            (Delivery::NewJob, shell.replace(&workload.name, operations, "background"))
        }
        Kind::StatefulSet if differs("volumeClaimTemplates") => {
            (Delivery::NewStatefulSet, shell.replace(&workload.name, operations, "orphan"))
        }
        _ => (Delivery::Direct, shell.patch(&workload.name, operations)),
    };
    let mut commands = vec![storing];
    match (workload.kind, &case.family.current) {
        // Under `concurrencyPolicy: Forbid`, the Job that is stuck would hold up every later one.
        (Kind::CronJob, Some(job)) => commands.push(shell.on("delete", &job.name)),
        (Kind::StatefulSet | Kind::DaemonSet | Kind::ReplicaSet | Kind::ReplicationController, _) => {
            let is_shown = |pod: &PodState| case.symptom.pod().is_some_and(|shown| shown.uid == pod.uid);
            // A StatefulSet's rollout waits for ever for a pod that is not ready.
            let is_left = |pod: &&PodState| match workload.rolls_out {
                true => workload.kind == Kind::StatefulSet && pod.trouble.is_some(),
                false => pod.trouble.is_some() || is_shown(pod),
            };
            let pods = case.family.pods.iter().filter(|_| case.symptom.pod().is_some()).filter(is_left);
            commands.extend(pods.map(|pod| deletion(shell, case, pod)));
        }
        _ => {}
    }
    Ok((delivery, commands))
}

pub fn deletion(shell: &Shell, case: &Case<'_>, pod: &PodState) -> String {
    let pod = ObjectName { name: pod.name.clone(), resource: "pods".into(), ..case.workload.name.clone() };
    format!("{} --ignore-not-found", shell.on("delete --wait=false", &pod))
}

/// A controller that has failed waits for up to a quarter of an hour, unless its object changes.
pub fn retry(shell: &Shell, case: &Case<'_>) -> String {
    format!("{} clusterfit/retried=\"$(date +%s)\"", shell.on("annotate --overwrite", &case.family.maker().name))
}
