//! Requests that the policy leaves alone.

use crate::json::declare_struct;
use crate::model::request::{Request, User};
use crate::text::matches_prefix_pattern;

declare_struct! {
    /// Requests that are not judged. A trailing * matches a prefix.
    pub struct Exempt [default] {
        /// Default: [kube-system].
        "namespaces" => namespaces: Option<Vec<String>>,
        /// Never covers the Pods that Kubernetes' own controllers send.
        "users" => users: Vec<String>,
        /// Never covers the Pods that Kubernetes' own controllers send.
        "groups" => groups: Vec<String>,
    }
}

impl Exempt {
    /// `by_default` stands in where the settings list no namespaces.
    pub(crate) fn covers_namespace(&self, request: &Request<'_>, by_default: &[&str]) -> bool {
        let name = if request.kind.is_namespace() { &request.object.metadata.name } else { &request.namespace };
        match &self.namespaces {
            Some(patterns) => !name.is_empty() && any_matches(patterns, name),
            None => by_default.contains(&name.as_ref()),
        }
    }

    pub(crate) fn covers_requester(&self, request: &Request<'_>) -> bool {
        names_user(&self.users, &self.groups, &request.user)
            && !(request.kind.is_pod() && sends_pods_for_others(&request.user))
    }
}

fn any_matches(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| matches_prefix_pattern(pattern, text))
}

pub(super) fn names_user(users: &[String], groups: &[String], user: &User) -> bool {
    any_matches(users, &user.name) || user.groups.iter().any(|group| any_matches(groups, group))
}

/// Exempting these would exempt every tenant's workloads.
fn sends_pods_for_others(user: &User) -> bool {
    const CONTROLLERS: [&str; 5] = [
        "daemon-set-controller",
        "job-controller",
        "replicaset-controller",
        "replication-controller",
        "statefulset-controller",
    ];
    match user.as_service_account() {
        Some(("kube-system", name)) => CONTROLLERS.contains(&name),
        Some(("openshift-infra", name)) => name.ends_with("-controller"),
        _ => user.name == "system:kube-controller-manager",
    }
}
