//! Whether a resource that shows no pod may make some all the same.

use clusterfit_policy::json::Path;
use clusterfit_policy::model::builtin_kinds::built_in_kinds;

use super::field::Field;
use super::operators::{KINDS, WHOLE_PODS};
use super::shape::children;
use crate::model::Identity;

/// Groups, with their subgroups, that only match on pods, or whose containers and machines run outside the cluster.
/// OpenShift's builds do make pods, but as a controller that may use any SCC.
const GROUPS_WITHOUT_PODS: &[&str] = &[
    "aws.upbound.io",
    "azure.com",
    "azure.upbound.io",
    "build.openshift.io",
    "capsule.clastix.io",
    "cert-manager.io",
    "cluster.x-k8s.io",
    "cnrm.cloud.google.com",
    "external-secrets.io",
    "gatekeeper.sh",
    "gcp.upbound.io",
    "image.openshift.io",
    "image.toolkit.fluxcd.io",
    "jspolicy.com",
    "karpenter.sh",
    "kyverno.io",
    "machine.openshift.io",
    "networking.istio.io",
    "networking.k8s.io",
    "policies.kubewarden.io",
    "policy.linkerd.io",
    "policy.open-cluster-management.io",
    "policy.sigstore.dev",
    "security.openshift.io",
    "services.k8s.aws",
    "source.toolkit.fluxcd.io",
];

/// Kinds that have a field which would be taken for a sign of pods.
const KINDS_WITHOUT_PODS: &[(&str, &str)] = &[
    ("apiextensions.crossplane.io", "CompositeResourceDefinition"),
    ("argoproj.io", "AppProject"),
    ("autoscaling.k8s.io", "VerticalPodAutoscaler"),
    ("cilium.io", "TracingPolicy"),
    ("kafka.strimzi.io", "KafkaTopic"),
    ("keda.sh", "ScaledObject"),
    ("opentelemetry.io", "Instrumentation"),
    ("operators.coreos.com", "ClusterServiceVersion"),
    ("postgresql.cnpg.io", "ClusterImageCatalog"),
    ("postgresql.cnpg.io", "ImageCatalog"),
    ("template.openshift.io", "Template"),
];

const CHART: &str = "check the chart itself, with these values";
const FOLDER: &str = "check the folder or the chart that it points at";
const BUNDLE: &str = "check the operator's ClusterServiceVersion";

/// Kinds that install what is stored somewhere else, each with the way to have that judged.
const INSTALLERS: &[(&str, &str, &str)] = &[
    ("helm.toolkit.fluxcd.io", "HelmRelease", CHART),
    ("helm.fluxcd.io", "HelmRelease", CHART),
    ("apps.open-cluster-management.io", "HelmRelease", CHART),
    ("helm.cattle.io", "HelmChart", CHART),
    ("helm.crossplane.io", "Release", CHART),
    ("kustomize.toolkit.fluxcd.io", "Kustomization", FOLDER),
    ("argoproj.io", "Application", FOLDER),
    ("argoproj.io", "ApplicationSet", FOLDER),
    ("apps.open-cluster-management.io", "Subscription", FOLDER),
    ("fleet.cattle.io", "GitRepo", FOLDER),
    ("kappctrl.k14s.io", "App", FOLDER),
    ("packaging.carvel.dev", "PackageInstall", FOLDER),
    ("operators.coreos.com", "Subscription", BUNDLE),
    ("olm.operatorframework.io", "ClusterExtension", BUNDLE),
];

/// Fields that only something with pods has a use for.
const POD_FIELDS: [&str; 12] = [
    "image",
    "imageName",
    "imagePullPolicy",
    "imagePullSecrets",
    "replicas",
    "replicaCount",
    "instances",
    "tolerations",
    "podTemplate",
    "podSecurityContext",
    "volumeClaimTemplate",
    "volumeClaimTemplates",
];
const WORKLOAD_ENDINGS: [&str; 5] = ["Cluster", "StatefulSet", "DaemonSet", "Job", "Installation"];

/// A group without a dot is Kubernetes' own. The engine knows which of the built-in kinds have pods.
pub(super) fn is_built_in(identity: &Identity) -> bool {
    !identity.group().contains('.') || built_in_kinds().any(|served| identity.is(served.group, served.kind))
}

pub(super) fn makes_no_pods(identity: &Identity) -> bool {
    let is_within = |group: &&str| {
        identity.group().strip_suffix(group).is_some_and(|subgroup| subgroup.is_empty() || subgroup.ends_with('.'))
    };
    GROUPS_WITHOUT_PODS.iter().any(is_within) || KINDS_WITHOUT_PODS.iter().any(|(group, kind)| identity.is(group, kind))
}

/// How to have judged what this resource installs, if it is an installer.
pub(super) fn installer_advice(identity: &Identity) -> Option<&'static str> {
    INSTALLERS.iter().find(|(group, kind, _)| identity.is(group, kind)).map(|(.., advice)| *advice)
}

/// The group and the kind that are known to bring pods, and that this one is a slip of the keyboard away from.
pub(super) fn likely_meant(identity: &Identity) -> Option<(&'static str, &'static str)> {
    let spelled = |group: &str, kind: &str| format!("{kind}.{group}").to_ascii_lowercase();
    let written = spelled(identity.group(), &identity.kind);
    let installers = INSTALLERS.iter().map(|(group, kind, _)| (*group, *kind));
    let whole = WHOLE_PODS.iter().map(|(group, kind, ..)| (*group, *kind));
    let mut known = installers.chain(whole).chain(KINDS.iter().map(|kind| (kind.group, kind.name)));
    // KafkaMirrorMaker is a kind beside KafkaMirrorMaker2.
    let is_earlier_version = |kind: &str| kind.strip_suffix(char::is_numeric) == Some(&identity.kind);
    let is_near = |group: &str, kind: &str| {
        (group == identity.group() || kind == identity.kind)
            && strsim::osa_distance(&spelled(group, kind), &written) <= 1
    };
    known.find(|(group, kind)| is_near(group, kind) && !is_earlier_version(kind))
}

pub(super) fn is_named_like_workload(identity: &Identity) -> bool {
    WORKLOAD_ENDINGS.iter().any(|ending| identity.kind.ends_with(ending))
}

/// The first field that suggests pods.
pub(super) fn pod_field(field: &Field<'_>) -> Option<Path> {
    children(field).into_iter().find_map(|(key, child)| {
        let is_sized = |bound| !child.value[bound]["cpu"].is_null() || !child.value[bound]["memory"].is_null();
        let is_sign = POD_FIELDS.contains(&key) || (key == "resources" && (is_sized("requests") || is_sized("limits")));
        if is_sign { Some(child.path) } else { pod_field(&child) }
    })
}
