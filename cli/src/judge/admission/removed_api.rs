//! `removed-api`: the cluster does not serve this version of a kind that we judge, so it never stores the object.

use clusterfit_policy::json::Path;
use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::model::kinds::split_api_version;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Finding, Outcome, Rule};

use crate::cluster::World;
use crate::model::{Identity, Manifest, Options, Report, Reports};

const RBAC_KINDS: &[&str] = &["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"];
const SECURITY_GROUP: &str = "security.openshift.io";

/// Each group is served at `v1` alone. Every cluster has those of Kubernetes.
const KUBERNETES_KINDS: [(&str, &[&str]); 6] = [
    ("", &["Namespace", "Pod", "ReplicationController", "ServiceAccount"]),
    ("apps", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("batch", &["CronJob", "Job"]),
    (RBAC_GROUP, RBAC_KINDS),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"]),
    ("storage.k8s.io", &["CSIDriver"]),
];
const OPENSHIFT_KINDS: [(&str, &[&str]); 3] = [
    ("apps.openshift.io", &["DeploymentConfig"]),
    ("authorization.openshift.io", RBAC_KINDS),
    (SECURITY_GROUP, &["SecurityContextConstraints"]),
];

enum Fault {
    /// With the `apiVersion`s that serve the kind.
    OtherVersion(Vec<String>),
    PodSecurityPolicy,
    /// A kind of OpenShift's, on a cluster that lacks it.
    NoSuchKind,
    /// A kind of OpenShift's at `v1`, with the group that `oc` puts in. No other client does.
    Ungrouped(&'static str),
}

/// Judges the built-in kinds.
pub(super) fn check(world: &World<'_>, options: &Options) -> Reports {
    let reports = world.inventory.incoming().filter_map(|(position, object)| {
        Some((position, report(object.manifest, of_built_in(object.manifest, options)?)))
    });
    reports.collect()
}

/// Judges a custom resource that makes pods. If no CRD declares its kind, its operator may be still to come.
pub(super) fn check_custom(world: &World<'_>, manifest: &Manifest) -> Option<Report> {
    let (group, version) = written_version(&manifest.identity)?;
    let served = world.cluster.versions_of(group, &manifest.identity.kind);
    let fault = || Fault::OtherVersion(served.iter().map(|version| format!("{group}/{version}")).collect());
    (!served.is_empty() && !served.contains(&version)).then(|| report(manifest, fault()))
}

/// None if a Template's parameter leaves it open.
fn written_version(identity: &Identity) -> Option<(&str, &str)> {
    (!identity.api_version.contains("${")).then(|| split_api_version(&identity.api_version))
}

fn of_built_in(manifest: &Manifest, options: &Options) -> Option<Fault> {
    let ((group, version), kind) = (written_version(&manifest.identity)?, manifest.identity.kind.as_str());
    let home_among = |kinds: &[(&'static str, &[&str])]| {
        kinds.iter().find(|(_, kinds)| kinds.contains(&kind)).map(|(home, _)| *home)
    };
    let moved = |home: &str| Fault::OtherVersion(vec![format!("{home}/v1").trim_start_matches('/').to_owned()]);
    if kind == "PodSecurityPolicy" && ["policy", "extensions"].contains(&group) {
        return Some(Fault::PodSecurityPolicy);
    }
    if let Some(home) = home_among(&KUBERNETES_KINDS).filter(|home| [*home, "extensions"].contains(&group)) {
        return ((group, version) != (home, "v1")).then(|| moved(home));
    }
    let home = home_among(&OPENSHIFT_KINDS).filter(|home| [*home, ""].contains(&group))?;
    let is_served = match &options.served_kinds {
        Some(served) => served.iter().any(|(version, known)| known == kind && split_api_version(version).0 == home),
        // On plain Kubernetes, the policy reads SCCs through a CRD.
        None => options.platform == Platform::OpenShift || (home == SECURITY_GROUP && options.has_profiles),
    };
    match (is_served, version, group) {
        (false, ..) => Some(Fault::NoSuchKind),
        // Only `oc` and OpenShift itself process a Template.
        (true, "v1", "") => (manifest.resource().kind != "Template").then_some(Fault::Ungrouped(home)),
        (true, "v1", _) => None,
        (true, ..) => Some(moved(home)),
    }
}

fn report(manifest: &Manifest, fault: Fault) -> Report {
    let (identity, kind) = (&manifest.identity, Shown(&manifest.identity.kind));
    let (outcome, verdict) = match fault {
        Fault::Ungrouped(_) if !manifest.is_from_helm() => (Outcome::Warned, "can be applied only with oc"),
        _ => (Outcome::Refused, "cannot be applied"),
    };
    let (problem, advice) = match fault {
        Fault::OtherVersion(served) => {
            let served = list(served.iter().map(|version| Shown(version)));
            (format!("but the cluster serves {kind} only at {served}"), format!("write the {kind} for {served}"))
        }
        Fault::PodSecurityPolicy => (
            "but Kubernetes has had no PodSecurityPolicy since 1.25".to_owned(),
            "leave it out, and use `clusterfit grant` for the pods that need more than everyone has".to_owned(),
        ),
        Fault::NoSuchKind => (
            format!("but this cluster does not serve OpenShift's {kind}"),
            "leave it out, or write it as one of Kubernetes' own kinds".to_owned(),
        ),
        Fault::Ungrouped(home) => (
            format!("where the cluster serves no {kind}; oc puts the group in, but kubectl and Helm do not"),
            format!("write {home}/v1 as its apiVersion"),
        ),
    };
    let problem = format!("is {}, {problem}", Shown(&identity.api_version));
    let finding = Finding {
        found: Some(identity.api_version.as_str().into()),
        ..Finding::new(Rule::RemovedApi, Path::of(&["apiVersion"]), problem)
    };
    Report::new(outcome, format!("{} {verdict}", identity.describe()), vec![finding]).advice(advice)
}
