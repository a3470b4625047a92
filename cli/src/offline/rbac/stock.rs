//! The roles and bindings that a new cluster has, as far as they decide anything here.

use clusterfit_policy::cluster::Permission;
use clusterfit_policy::pods::profile::builtin;
use clusterfit_policy::request::{AUTHENTICATED, User};
use clusterfit_policy::settings::Platform;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::authorizer::Definition;
use super::objects::{Binding, Role, RoleName, Subject};
use super::rule::PolicyRule;
use crate::input::Stage;
use crate::offline::typed::Labels;

/// Verbs, groups and resources, each as a list of words. `core` stands for the group with no name.
type Rule = (&'static str, &'static str, &'static str);

const READ: &str = "get list watch";
const WRITE: &str = "create delete deletecollection patch update";
const READ_WRITE: &str = "get list watch create delete deletecollection patch update";

// OpenShift once served its own kinds in the core group, and its roles still name both.
const APPS: &str = "core apps.openshift.io";
const AUTHORIZATION: &str = "core authorization.openshift.io";
const BUILD: &str = "core build.openshift.io";
const IMAGE: &str = "core image.openshift.io";
const PROJECT: &str = "core project.openshift.io";
const ROUTE: &str = "core route.openshift.io";
const TEMPLATE: &str = "core template.openshift.io";

/// One of the three roles for people. Each also has what the one before it has.
struct Tier {
    name: &'static str,
    kubernetes: &'static [Rule],
    openshift: &'static [Rule],
}

const VIEW: Tier = Tier {
    name: "view",
    kubernetes: &[
        (READ, "core", "bindings configmaps endpoints limitranges serviceaccounts namespaces namespaces/status"),
        (READ, "core", "pods pods/log pods/status persistentvolumeclaims persistentvolumeclaims/status"),
        (READ, "core", "replicationcontrollers replicationcontrollers/status"),
        (READ, "core", "resourcequotas resourcequotas/status services services/status"),
        (READ, "core events.k8s.io", "events"),
        (READ, "core extensions", "replicationcontrollers/scale"),
        (READ, "apps", "controllerrevisions statefulsets statefulsets/scale statefulsets/status"),
        (READ, "apps extensions", "daemonsets daemonsets/status deployments deployments/scale deployments/status"),
        (READ, "apps extensions", "replicasets replicasets/scale replicasets/status"),
        (READ, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"),
        (READ, "batch", "cronjobs cronjobs/status jobs jobs/status"),
        (READ, "discovery.k8s.io", "endpointslices"),
        (READ, "networking.k8s.io extensions", "ingresses ingresses/status networkpolicies"),
        (READ, "policy", "poddisruptionbudgets poddisruptionbudgets/status"),
        (READ, "resource.k8s.io", "resourceclaims resourceclaims/status resourceclaimtemplates"),
    ],
    openshift: &[
        (READ, "core", "resourcequotausages"),
        (READ, "core quota.openshift.io", "appliedclusterresourcequotas"),
        (READ, APPS, "deploymentconfigs deploymentconfigs/log deploymentconfigs/scale deploymentconfigs/status"),
        (READ, BUILD, "buildconfigs buildconfigs/webhooks buildlogs builds builds/log"),
        (READ, IMAGE, "imagestreamimages imagestreammappings imagestreams imagestreams/status"),
        (READ, IMAGE, "imagestreamtags imagetags"),
        (READ, ROUTE, "routes routes/status"),
        (READ, TEMPLATE, "processedtemplates templateconfigs templateinstances templates"),
        ("get", IMAGE, "imagestreams/layers"),
        ("get", PROJECT, "projects"),
        ("view", "build.openshift.io", "jenkins"),
    ],
};

const EDIT: Tier = Tier {
    name: "edit",
    kubernetes: &[
        (READ_WRITE, "core", "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"),
        (READ_WRITE, "coordination.k8s.io", "leases"),
        (WRITE, "core", "configmaps persistentvolumeclaims pods replicationcontrollers serviceaccounts services"),
        (WRITE, "core events.k8s.io", "events"),
        (WRITE, "core extensions", "replicationcontrollers/scale"),
        (WRITE, "apps", "statefulsets statefulsets/scale"),
        (WRITE, "apps extensions", "daemonsets deployments deployments/rollback deployments/scale"),
        (WRITE, "apps extensions", "replicasets replicasets/scale"),
        (WRITE, "autoscaling", "horizontalpodautoscalers"),
        (WRITE, "batch", "cronjobs jobs"),
        (WRITE, "networking.k8s.io extensions", "ingresses networkpolicies"),
        (WRITE, "policy", "poddisruptionbudgets"),
        (WRITE, "resource.k8s.io", "resourceclaims resourceclaimtemplates"),
        ("create", "core", "pods/eviction serviceaccounts/token"),
        ("impersonate", "core", "serviceaccounts"),
    ],
    openshift: &[
        (READ_WRITE, IMAGE, "imagestreams/secrets"),
        (WRITE, APPS, "deploymentconfigs deploymentconfigs/scale"),
        (WRITE, BUILD, "buildconfigs buildconfigs/webhooks buildlogs builds"),
        (WRITE, IMAGE, "imagestreamimages imagestreammappings imagestreams imagestreamtags imagetags"),
        (WRITE, ROUTE, "routes"),
        (WRITE, TEMPLATE, "processedtemplates templateconfigs templateinstances templates"),
        ("create", APPS, "deploymentconfigrollbacks deploymentconfigs/instantiate deploymentconfigs/rollback"),
        ("create", BUILD, "buildconfigs/instantiate buildconfigs/instantiatebinary builds/clone"),
        ("create", IMAGE, "imagestreamimports"),
        ("create", ROUTE, "routes/custom-host"),
        ("update", BUILD, "builds/details"),
        ("update", IMAGE, "imagestreams/layers"),
        ("edit", "build.openshift.io", "jenkins"),
    ],
};

const ADMIN: Tier = Tier {
    name: "admin",
    kubernetes: &[
        (READ_WRITE, "rbac.authorization.k8s.io", "rolebindings roles"),
        ("create", "authorization.k8s.io", "localsubjectaccessreviews"),
    ],
    openshift: &[
        (READ_WRITE, AUTHORIZATION, "rolebindings roles"),
        (READ, AUTHORIZATION, "rolebindingrestrictions"),
        ("create", AUTHORIZATION, "localresourceaccessreviews localsubjectaccessreviews subjectrulesreviews"),
        ("create", AUTHORIZATION, "resourceaccessreviews subjectaccessreviews"),
        ("create", "core security.openshift.io", "podsecuritypolicyreviews podsecuritypolicysubjectreviews"),
        ("create", "core security.openshift.io", "podsecuritypolicyselfsubjectreviews"),
        ("delete patch update", PROJECT, "projects"),
        ("update", ROUTE, "routes/status"),
        ("admin", "build.openshift.io", "jenkins"),
    ],
};

const CLUSTER_ADMIN: &str = "cluster-admin";
const BASIC_USER: &str = "system:basic-user";
const DISCOVERY: &str = "system:discovery";
const STATEFUL_SET_CONTROLLER: &str = "system:controller:statefulset-controller";

/// Roles that collect nothing: the name, the rules, and the verb and paths of a rule about paths.
const PLAIN_ROLES: [(&str, &[Rule], (&str, &str)); 5] = [
    (CLUSTER_ADMIN, &[("*", "*", "*")], ("*", "*")),
    (
        BASIC_USER,
        &[
            ("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
            ("create", "authentication.k8s.io", "selfsubjectreviews"),
        ],
        ("", ""),
    ),
    (
        DISCOVERY,
        &[],
        ("get", "/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/"),
    ),
    (
        "system:auth-delegator",
        &[
            ("create", "authentication.k8s.io", "tokenreviews"),
            ("create", "authorization.k8s.io", "subjectaccessreviews"),
        ],
        ("", ""),
    ),
    (
        STATEFUL_SET_CONTROLLER,
        &[("update", "apps", "statefulsets/finalizers"), ("update", "core", "pods/finalizers")],
        ("", ""),
    ),
];

fn words(list: &str) -> Vec<String> {
    list.split_whitespace().map(|word| if word == "core" { String::new() } else { word.to_owned() }).collect()
}

fn rule((verbs, groups, resources): &Rule) -> PolicyRule {
    PolicyRule { verbs: words(verbs), groups: words(groups), resources: words(resources), ..PolicyRule::default() }
}

fn stock<T>(name: impl Into<String>, content: T) -> Definition<T> {
    Definition {
        namespace: None,
        name: Some(name.into()),
        stage: Stage::Existing,
        position: None,
        content: content.into(),
    }
}

/// `sccs` are the built-in SCCs that the cluster has.
pub fn stock_roles(platform: Platform, sccs: &[&str]) -> Vec<Definition<Role>> {
    let mut roles = Vec::new();
    for (name, rules, (verb, urls)) in PLAIN_ROLES {
        let for_urls = PolicyRule { verbs: words(verb), urls: words(urls), ..PolicyRule::default() };
        let rules = rules.iter().map(rule).chain((!urls.is_empty()).then_some(for_urls)).collect();
        roles.push(stock(name, Role { rules, ..Role::default() }));
    }

    let joining =
        |tier: &str| Labels::from([(format!("rbac.authorization.k8s.io/aggregate-to-{tier}"), "true".into())]);
    for (tier, above) in [(VIEW, Some(EDIT)), (EDIT, Some(ADMIN)), (ADMIN, None)] {
        let of_openshift = tier.openshift.iter().filter(|_| platform == Platform::OpenShift);
        let rules = tier.kubernetes.iter().chain(of_openshift).map(rule).collect();
        let part = Role { rules, labels: joining(tier.name), ..Role::default() };
        let mut labels = above.map(|above| joining(above.name)).unwrap_or_default();
        labels.insert("kubernetes.io/bootstrapping".into(), "rbac-defaults".into());
        let selectors = vec![LabelSelector { match_labels: Some(joining(tier.name)), match_expressions: None }];
        roles.push(stock(format!("system:aggregate-to-{}", tier.name), part));
        roles.push(stock(tier.name, Role { rules: Vec::new(), selectors, labels }));
    }

    // OpenShift ships a role for an SCC named `hostmount`, though it has no such SCC.
    for scc in sccs.iter().chain(&["hostmount"]) {
        let Permission { verb, group, resource, .. } = Permission::use_scc("");
        let (verbs, names) = (words(verb.as_str()), words(scc));
        let rule = PolicyRule { verbs, groups: vec![group], resources: vec![resource], names, urls: Vec::new() };
        roles.push(stock(builtin::cluster_role(scc), Role { rules: vec![rule], ..Role::default() }));
    }
    roles
}

pub fn stock_bindings(platform: Platform) -> Vec<Definition<Binding>> {
    let binding = |name: &str, role: &str, subjects| {
        stock(name, Binding { role: Some(RoleName { namespace: None, name: role.to_owned() }), subjects })
    };
    let for_everyone = |role: &str| binding(role, role, vec![Subject::Group(AUTHENTICATED.into())]);
    let controller = User::service_account("kube-system", "statefulset-controller").name;
    let mut admins = vec![Subject::Group("system:cluster-admins".into())];
    let mut bindings = vec![
        for_everyone(BASIC_USER),
        for_everyone(DISCOVERY),
        binding(STATEFUL_SET_CONTROLLER, STATEFUL_SET_CONTROLLER, vec![Subject::ServiceAccount(controller)]),
    ];
    if platform == Platform::OpenShift {
        admins.push(Subject::User("system:admin".into()));
        bindings.extend(builtin::FOR_ALL.map(|scc| for_everyone(&builtin::cluster_role(scc))));
    }
    bindings.push(binding("cluster-admins", CLUSTER_ADMIN, admins));
    bindings
}
