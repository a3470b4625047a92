//! The SCCs that a cluster has besides those in the files.

use clusterfit_policy::json::{Keys, Reader};
use clusterfit_policy::model::stock;
use clusterfit_policy::{Release, Scc, User};
use serde_json::json;

use super::facts::Fact;
use super::inventory::Inventory;
use crate::model::Stage;

/// The SCCs of this release. There are none if the stored SCCs are the cluster's whole set.
pub(super) fn preinstalled(inventory: &Inventory<'_>, release: Release) -> Vec<Scc> {
    let stored = Vec::from_iter(stored_names(inventory));
    // SCC admission does not start until the ten SCCs of the oldest release exist, so every cluster lists them.
    if stock::of_release(Release::V4_16).all(|scc| stored.contains(&scc.name.as_ref())) {
        return Vec::new();
    }
    stock::of_release(release).chain(of_operators().filter(|scc| is_asked_for(inventory, scc.name.as_ref()))).collect()
}

pub(super) fn stored_names<'i>(inventory: &'i Inventory<'_>) -> impl Iterator<Item = &'i str> {
    inventory.each_fact().filter_map(|(_, object, fact)| match fact {
        Fact::Scc(Ok(scc)) if object.stage == Stage::Existing => Some(scc.name.as_ref()),
        _ => None,
    })
}

/// The SCCs that the monitoring and machine operators install for their own pods.
fn of_operators() -> impl Iterator<Item = Scc> {
    let (any, must) = (json!({ "type": "RunAsAny" }), json!({ "type": "MustRunAs" }));
    let node_exporter = json!({
        "metadata": { "name": "node-exporter" },
        "runAsUser": any, "seLinuxContext": any, "seccompProfiles": ["runtime/default"],
        "allowHostDirVolumePlugin": true, "allowHostNetwork": true, "allowHostPorts": true, "allowHostPID": true,
        "allowPrivilegedContainer": true,
    });
    let termination_handler = json!({
        "metadata": { "name": "machine-api-termination-handler" },
        "runAsUser": any, "seLinuxContext": must, "fsGroup": must, "supplementalGroups": must,
        "allowHostDirVolumePlugin": true, "allowHostNetwork": true, "volumes": ["downwardAPI", "hostPath"],
        "requiredDropCapabilities": ["KILL", "MKNOD", "SETUID", "SETGID"],
        "users": ["system:serviceaccount:openshift-machine-api:machine-api-termination-handler"],
    });
    let read =
        |scc: serde_json::Value| Reader::document(&scc.to_string(), Keys::SkipUnknown).expect("it is a whole SCC");
    [node_exporter, termination_handler].into_iter().map(read)
}

/// Not every cluster runs those operators, so nothing may come to rely on their SCCs unless it names them.
fn is_asked_for(inventory: &Inventory<'_>, scc: &str) -> bool {
    let is_granted = inventory.facts.values().any(|fact| match fact {
        Fact::Role(role) => {
            role.rules.iter().any(|rule| rule.has_verb("use") && rule.names.iter().any(|name| name == scc))
        }
        _ => false,
    });
    // A pod template may be anywhere in an object.
    let pin = format!(r#""openshift.io/required-scc":"{scc}""#);
    is_granted || inventory.objects.iter().any(|object| object.manifest.json.contains(&pin))
}

/// Whether the SCC's own `users` or `groups` let this user use it, whatever RBAC says.
pub fn scc_names(scc: &Scc, user: &User) -> bool {
    scc.users.has(&user.name) || user.groups.iter().any(|group| scc.groups.has(group))
}
