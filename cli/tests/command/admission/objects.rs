//! Small objects for these tests, each as one YAML document. The workloads run as the account `web`.

use crate::support::*;

pub const RBAC: &str = "rbac.authorization.k8s.io/v1";
pub const ROOT: &str = "securityContext: {runAsUser: 0}";
pub const ROOT_REFUSED: &str = "refused - error:run-as-user";

/// A cluster whose FeatureGate has Pod Security refuse by default.
pub const ENFORCING: &str = concat!("--cluster=", env!("CARGO_MANIFEST_DIR"), "/../cluster-test/enforcing.json");

pub fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n")
}

/// The namespace `shop`. `PS/` stands for the prefix of Pod Security's labels.
pub fn shop(labels: &str) -> String {
    let labels = labels.replace("PS/", "pod-security.kubernetes.io/");
    object("v1", "Namespace", &format!("name: shop, labels: {{{labels}}}"), "")
}

pub fn scc(name: &str, rest: &str) -> String {
    let strategies = "runAsUser: {type: RunAsAny}\nseLinuxContext: {type: MustRunAs}";
    object(
        "security.openshift.io/v1",
        "SecurityContextConstraints",
        &format!("name: {name}"),
        &format!("{strategies}\n{rest}"),
    )
}

/// A RoleBinding to a ClusterRole.
pub fn bind(metadata: &str, role: &str, subject: &str) -> String {
    object(
        RBAC,
        "RoleBinding",
        metadata,
        &format!("roleRef: {{kind: ClusterRole, name: '{role}'}}\nsubjects: [{{{subject}}}]"),
    )
}

/// Checks the input in the namespace `shop` of a cluster that holds `stored`.
pub fn check_on(stored: &str, input: &str, flags: &[&str]) -> Checked {
    let folder = Folder::new();
    check(input, &[&["-n", "shop", "--cluster", &folder.file("cluster.yaml", stored)], flags].concat())
}

/// The notes and the ways out of every finding.
pub fn help(checked: &Checked) -> String {
    let lines = checked.findings().flat_map(|finding| finding["help"].as_array().unwrap());
    lines.map(|line| format!("{}\n", line.as_str().unwrap())).collect()
}

/// The findings of one rule, each as `severity path`, without the path's start up to the pod's spec.
pub fn found(checked: &Checked, rule: &str) -> Vec<String> {
    let text =
        |finding: &serde_json::Value, key: &str| finding[key].as_str().unwrap().replace("spec.template.spec.", "");
    let of_rule = checked.findings().filter(|finding| finding["rule"] == rule);
    of_rule.map(|finding| format!("{} {}", text(finding, "severity"), text(finding, "path"))).collect()
}
