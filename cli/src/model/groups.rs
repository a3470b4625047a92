//! Which API groups come with the cluster, and which an operator brings.

use clusterfit_policy::model::builtin_kinds::built_in_kinds;

/// What stands before `.openshift.io` in the groups of OpenShift's own CRDs. Add-ons use that domain too.
const OF_OPENSHIFT: [&str; 15] = [
    "apiserver",
    "autoscaling",
    "cloud.network",
    "config",
    "console",
    "helm",
    "insights",
    "machine",
    "machineconfiguration",
    "monitoring",
    "network",
    "operator",
    "performance",
    "quota",
    "tuned",
];

pub(crate) fn is_custom_group(group: &str) -> bool {
    let is_own =
        |name: &str| OF_OPENSHIFT.contains(&name) || name.ends_with(".operator") || name.ends_with(".internal");
    group.contains('.')
        && !group.strip_suffix(".openshift.io").is_some_and(is_own)
        && built_in_kinds().all(|kind| kind.group != group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_add_on_in_openshifts_domain_is_custom_and_the_platform_is_not() {
        for group in ["example.com", "oadp.openshift.io", "gateway.networking.k8s.io"] {
            assert!(is_custom_group(group), "{group}");
        }
        for group in ["", "*", "apps", "route.openshift.io", "config.openshift.io", "ingress.operator.openshift.io"] {
            assert!(!is_custom_group(group), "{group}");
        }
    }
}
