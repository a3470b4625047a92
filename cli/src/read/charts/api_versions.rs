//! What a chart finds in `.Capabilities.APIVersions` on the cluster that is predicted.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::settings::Platform;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use regex::bytes::Regex;

use super::contents::{Contents, in_own_chart};
use crate::model::Options;
use crate::tools::helm::Helm;

/// The custom resources of a default OpenShift cluster that charts ask for.
const OPENSHIFT_RESOURCES: &[(&str, &[&str])] = &[
    ("config.openshift.io/v1", &["ClusterOperator", "ClusterVersion", "Infrastructure", "Ingress", "Proxy"]),
    ("console.openshift.io/v1", &["ConsoleLink", "ConsolePlugin"]),
    ("k8s.cni.cncf.io/v1", &["NetworkAttachmentDefinition"]),
    ("machineconfiguration.openshift.io/v1", &["MachineConfig", "MachineConfigPool"]),
    ("monitoring.coreos.com/v1", &["Alertmanager", "PodMonitor", "Probe", "Prometheus", "PrometheusRule"]),
    ("monitoring.coreos.com/v1", &["ServiceMonitor", "ThanosRuler"]),
    ("operator.openshift.io/v1", &["IngressController"]),
    ("operators.coreos.com/v1", &["OperatorGroup"]),
    ("operators.coreos.com/v1alpha1", &["CatalogSource", "ClusterServiceVersion", "Subscription"]),
    ("quota.openshift.io/v1", &["ClusterResourceQuota"]),
    ("security.openshift.io/v1", &["SecurityContextConstraints"]),
    ("snapshot.storage.k8s.io/v1", &["VolumeSnapshot", "VolumeSnapshotClass"]),
];

/// Parts what we pass from Helm's own list, which comes before it.
const MARK: &str = "clusterfit/served";

/// The user's `helm`, told about that cluster.
pub fn helm_for(options: &Options) -> Result<Helm> {
    let api_versions = [MARK.to_owned()].into_iter().chain(served(options));
    Helm::find(options.release().kubernetes_version().to_string(), api_versions.collect())
}

/// No flag takes away Helm's own list, whose alpha and beta versions no cluster serves. So a chart that asks for APIs
/// gets one more template, which does that.
pub fn confine_to_served(Contents(files): &mut Contents) {
    static PRINTED_VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(\{\{-?\s*[$\w.]*\.Capabilities\.KubeVersion)(\s*-?\}\})").expect("the pattern is valid")
    });
    let is_rendered =
        |path: &str| in_own_chart(path).is_some_and(|(own, _)| own.starts_with("templates/") || own == "values.yaml");
    if !files.iter().any(|(path, text)| is_rendered(path) && memchr::memmem::find(text, b"APIVersions").is_some()) {
        return;
    }
    // KubeVersion becomes a map there, which does not print as its version.
    for (_, text) in files.iter_mut().filter(|(path, _)| is_rendered(path)) {
        *text = PRINTED_VERSION.replace_all(text, &b"${1}.Version${2}"[..]).into_owned();
    }
    // Helm runs the deepest template first.
    let depth = files.keys().map(|path| path.matches('/').count()).max().unwrap_or_default();
    let template = include_str!("served_apis.tpl").replace("MARK", MARK);
    files.insert(format!("templates/{}clusterfit.yaml", "z/".repeat(depth)), template.into());
}

/// Each version alone and with each of its kinds, as a cluster tells Helm. `helm template` knows only the former.
fn served(options: &Options) -> BTreeSet<String> {
    let is_openshift = options.platform == Platform::OpenShift;
    let mut served = BTreeSet::new();
    let mut add = |api_version: &str, kind: &str| served.extend([api_version.into(), format!("{api_version}/{kind}")]);
    if let Some(kinds) = &options.served_kinds {
        kinds.iter().for_each(|(api_version, kind)| add(api_version, kind));
        return served;
    }
    let version = options.release().kubernetes_version();
    let is_served = |group: &str| match group {
        "resource.k8s.io" => version >= "1.34",
        _ => is_openshift || !group.ends_with(".openshift.io"),
    };
    if version < "1.32" {
        add("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema");
        add("flowcontrol.apiserver.k8s.io/v1beta3", "PriorityLevelConfiguration");
    }
    for kind in built_in_kinds().filter(|kind| is_served(kind.group)) {
        add(format!("{}/{}", kind.group, kind.version.unwrap_or("v1")).trim_start_matches('/'), kind.kind);
    }
    for (api_version, kinds) in OPENSHIFT_RESOURCES.iter().filter(|_| is_openshift) {
        kinds.iter().for_each(|kind| add(api_version, kind));
    }
    let definitions = options.existing.manifests().filter(|found| found.identity.kind == "CustomResourceDefinition");
    for CustomResourceDefinition { spec, .. } in definitions.filter_map(|found| serde_json::from_str(&found.json).ok())
    {
        for version in spec.versions.iter().filter(|version| version.served) {
            add(&format!("{}/{}", spec.group, version.name), &spec.names.kind);
        }
    }
    served
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_cluster_says_itself_what_it_serves() {
        let served_kinds = Some(vec![("example.com/v1".to_owned(), "Widget".to_owned())]);
        let served = served(&Options { served_kinds, ..Options::default() });
        assert_eq!(Vec::from_iter(served), ["example.com/v1", "example.com/v1/Widget"]);
    }

    #[test]
    fn only_openshift_serves_its_own_apis() {
        let openshift = served(&Options::default());
        let kubernetes = served(&Options { platform: Platform::Kubernetes, ..Options::default() });
        for api in ["security.openshift.io/v1", "route.openshift.io/v1/Route", "monitoring.coreos.com/v1"] {
            assert!(openshift.contains(api) && !kubernetes.contains(api), "{api}");
        }
        for api in ["v1/Pod", "policy/v1/PodDisruptionBudget"] {
            assert!(openshift.contains(api) && kubernetes.contains(api), "{api}");
        }
    }
}
