//! The roles and bindings that a new cluster has, as far as they decide anything here.

use clusterfit_policy::model::request::AUTHENTICATED;
use clusterfit_policy::model::stock;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::{Permission, User};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::authorizer::Definition;
use super::objects::{Binding, Role, RoleName, Subject};
use super::rule::PolicyRule;
use crate::model::{Labels, Stage};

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
const STATEFUL_SET_CONTROLLER: &str = "system:controller:statefulset-controller";

/// A role that collects no others.
struct Plain {
    name: &'static str,
    rules: &'static [Rule],
    /// The verb and the paths of its rule about paths such as `/metrics`.
    paths: Option<(&'static str, &'static str)>,
    /// The name of the binding that gives it to every user who is logged in.
    for_everyone: Option<&'static str>,
}

impl Plain {
    const fn new(name: &'static str, rules: &'static [Rule]) -> Self {
        Self { name, rules, paths: None, for_everyone: None }
    }

    const fn with_paths(self, verb: &'static str, paths: &'static str) -> Self {
        Self { paths: Some((verb, paths)), ..self }
    }

    const fn for_everyone(self, binding: &'static str) -> Self {
        Self { for_everyone: Some(binding), ..self }
    }

    fn of(platform: Platform) -> impl Iterator<Item = &'static Self> {
        KUBERNETES_ROLES.iter().chain(OPENSHIFT_ROLES.iter().filter(move |_| platform == Platform::OpenShift))
    }
}

const KUBERNETES_ROLES: &[Plain] = &[
    Plain::new(CLUSTER_ADMIN, &[("*", "*", "*")]).with_paths("*", "*"),
    Plain::new(
        "system:basic-user",
        &[
            ("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
            ("create", "authentication.k8s.io", "selfsubjectreviews"),
        ],
    )
    .for_everyone("system:basic-user"),
    Plain::new("system:discovery", &[])
        .with_paths("get", "/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/")
        .for_everyone("system:discovery"),
    Plain::new(
        "system:auth-delegator",
        &[
            ("create", "authentication.k8s.io", "tokenreviews"),
            ("create", "authorization.k8s.io", "subjectaccessreviews"),
        ],
    ),
    Plain::new(
        STATEFUL_SET_CONTROLLER,
        &[("update", "apps", "statefulsets/finalizers"), ("update", "core", "pods/finalizers")],
    ),
];

/// What everyone holds decides which roles a project admin may write. Charts often bind the roles for images.
const OPENSHIFT_ROLES: &[Plain] = &[
    Plain::new(
        "basic-user",
        &[
            (READ, "rbac.authorization.k8s.io", "clusterroles"),
            ("get list", AUTHORIZATION, "clusterroles"),
            ("get list", "storage.k8s.io", "storageclasses"),
            ("list", PROJECT, "projectrequests"),
            ("list watch", PROJECT, "projects"),
            ("create", AUTHORIZATION, "selfsubjectrulesreviews"),
            ("create", "authorization.k8s.io", "selfsubjectaccessreviews"),
        ],
    )
    .for_everyone("basic-users"),
    Plain::new("system:build-strategy-docker", &[("create", BUILD, "builds/docker builds/optimizeddocker")])
        .for_everyone("system:build-strategy-docker-binding"),
    Plain::new("system:build-strategy-source", &[("create", BUILD, "builds/source")])
        .for_everyone("system:build-strategy-source-binding"),
    Plain::new("system:build-strategy-jenkinspipeline", &[("create", BUILD, "builds/jenkinspipeline")])
        .for_everyone("system:build-strategy-jenkinspipeline-binding"),
    Plain::new(
        "system:oauth-token-deleter",
        &[("delete", "core oauth.openshift.io", "oauthaccesstokens oauthauthorizetokens")],
    )
    .for_everyone("system:oauth-token-deleters"),
    Plain::new("system:image-puller", &[("get", IMAGE, "imagestreams/layers")]),
    Plain::new("system:image-pusher", &[("get update", IMAGE, "imagestreams/layers")]),
    Plain::new(
        "system:image-builder",
        &[
            ("get update", IMAGE, "imagestreams/layers"),
            ("create", IMAGE, "imagestreams"),
            ("get", BUILD, "builds"),
            ("update", BUILD, "builds/details"),
        ],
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
    for Plain { name, rules, paths, .. } in Plain::of(platform) {
        let for_paths = |(verb, paths)| PolicyRule { verbs: words(verb), urls: words(paths), ..PolicyRule::default() };
        let rules = rules.iter().map(rule).chain(paths.map(for_paths)).collect();
        roles.push(stock(*name, Role { rules, ..Role::default() }));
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
        roles.push(stock(stock::cluster_role(scc), Role { rules: vec![rule], ..Role::default() }));
    }
    roles
}

pub fn stock_bindings(platform: Platform) -> Vec<Definition<Binding>> {
    let binding = |name: &str, role: &str, subjects| {
        stock(name, Binding { role: Some(RoleName { namespace: None, name: role.to_owned() }), subjects })
    };
    let for_everyone = |name: &str, role: &str| binding(name, role, vec![Subject::Group(AUTHENTICATED.into())]);
    let mut bindings =
        Vec::from_iter(Plain::of(platform).filter_map(|role| Some(for_everyone(role.for_everyone?, role.name))));
    let controller = Subject::ServiceAccount(User::service_account("kube-system", "statefulset-controller").name);
    bindings.push(binding(STATEFUL_SET_CONTROLLER, STATEFUL_SET_CONTROLLER, vec![controller]));
    let mut admins = vec![Subject::Group("system:cluster-admins".into())];
    if platform == Platform::OpenShift {
        admins.push(Subject::User("system:admin".into()));
        bindings.extend(stock::FOR_ALL.map(stock::cluster_role).map(|role| for_everyone(&role, &role)));
    }
    bindings.push(binding("cluster-admins", CLUSTER_ADMIN, admins));
    bindings
}
