//! An APIService that does not answer keeps every namespace, since nobody can tell whether it has objects there.

use anyhow::Result;
use clusterfit_policy::text::Shown;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration::v1::APIService;

use super::namespace::Home;
use crate::cluster::live::Cluster;
use crate::diagnose::answer::{Diagnosis, ObjectName, Offer, Problem, evidence};
use crate::diagnose::shell::Shell;
use crate::tools::api_server::{Reason, encoded, if_visible};

const GROUP: &str = "apiregistration.k8s.io";

/// One for each APIService that is down now.
pub fn diagnoses(cluster: &Cluster, namespace: &ObjectName, home: &Home, shell: &Shell) -> Result<Vec<Diagnosis>> {
    let stale = cluster.kinds.stale_versions();
    let mut diagnoses = Vec::new();
    for served @ (group, version) in home.undiscovered().union(stale) {
        let name = format!("{version}.{group}");
        let found = match cluster.api.get::<APIService>(&format!("/apis/{GROUP}/v1/apiservices/{}", encoded(&name))) {
            Err(failure) if failure.reason == Reason::Missing => continue,
            found => if_visible(found)?.unwrap_or_default(),
        };
        let mut conditions = found.status.and_then(|status| status.conditions).into_iter().flatten();
        let down = conditions.find(|it| it.type_ == "Available" && it.status != "True");
        if down.is_none() && !stale.contains(served) {
            continue;
        }
        let resource = format!("apiservices.{GROUP}");
        let culprit = ObjectName { namespace: None, kind: "APIService".into(), name, resource };
        let cause = format!("is stuck deleting, because the {culprit} does not answer");
        let mut diagnosis = Diagnosis::new(namespace, Problem::StuckDeleting, cause);
        diagnosis.evidence.extend(home.quoted(true));
        diagnosis.evidence.extend(down.and_then(|it| it.message).map(|message| evidence(&culprit, &message)));
        diagnosis.notes.push("No namespace can be deleted while that lasts.".into());

        let service = found.spec.and_then(|spec| spec.service).and_then(|it| it.namespace.zip(it.name));
        // Nothing can be started again in a namespace that is being deleted.
        if service.as_ref().is_none_or(|(its, _)| *its != namespace.name) {
            let behind = service.map(|(its, name)| format!(", behind the Service {}/{}", Shown(&its), Shown(&name)));
            diagnosis.cures.push(Offer::advice(format!("bring its server back{}", behind.unwrap_or_default())));
        }
        if !group.ends_with(".openshift.io") {
            let summary = "if its server is gone for good, delete the APIService, which leaves what that has stored";
            diagnosis.cures.push(Offer {
                needs_admin: !cluster.reviewer.may("delete", GROUP, "apiservices", "", &culprit.name)?,
                ..Offer::new(summary, vec![shell.on("delete --ignore-not-found", &culprit)])
            });
        }
        diagnoses.push(diagnosis);
    }
    Ok(diagnoses)
}
