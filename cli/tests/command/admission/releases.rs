//! What each cluster holds before the input arrives, and what the input replaces.

use std::collections::BTreeSet;

use clusterfit::cluster::World;
use clusterfit::cluster::rbac::RoleName;
use clusterfit::model::{Input, Options};
use k8s_openapi::api::rbac::v1::ClusterRole;
use serde_json::Value;

use super::objects::*;
use crate::support::*;

fn pinned(scc: &str, pod: &str) -> String {
    let pin = format!("    metadata: {{annotations: {{openshift.io/required-scc: {scc}}}}}\n    spec:");
    deployment(pod).replace("    spec:", &pin)
}

#[test]
fn a_release_has_only_its_own_sccs() {
    let code = |input: &str, release| check(input, &["--openshift", release]).code;
    let in_user_namespace = deployment("hostUsers: false\nsecurityContext: {runAsUser: 1000}");
    assert_eq!(["4.19", "4.20"].map(|release| code(&in_user_namespace, release)), [1, 0]);
    let mounting = deployment("volumes: [{name: a, hostPath: {path: /}}]") + &binding("hostmount-anyuid-v2");
    assert_eq!(["4.16", "4.17"].map(|release| code(&mounting, release)), [1, 0]);
}

#[test]
fn a_whole_set_of_stored_sccs_replaces_the_built_in_one() {
    let names =
        "anyuid hostaccess hostmount-anyuid hostnetwork hostnetwork-v2 nonroot nonroot-v2 privileged restricted";
    let nine: String = names.split(' ').map(|name| scc(name, "")).collect();
    let workload = pinned("restricted-v3", "hostUsers: false");
    assert_eq!(check_on(&nine, &workload, &[]).summary(), ["admitted restricted-v3"]);
    assert_eq!(
        check_on(&(nine + &scc("restricted-v2", "")), &workload, &[]).summary(),
        ["refused - error:required-scc"]
    );
}

#[test]
fn the_sccs_of_other_operators_exist_for_input_that_names_them() {
    let everything = bind("name: a", "cluster-admin", "kind: ServiceAccount, name: web");
    let profile = |workload: String| check(workload + &everything, &[]).objects[0]["profile"].clone();
    assert_eq!(profile(pinned("node-exporter", "hostPID: true")), "node-exporter");
    assert_eq!(
        profile(pinned("machine-api-termination-handler", "automountServiceAccountToken: false")),
        "machine-api-termination-handler"
    );
    assert_eq!(profile(deployment(&format!("hostPID: true\n{ROOT}"))), "privileged");
}

#[test]
fn what_the_input_replaces_is_gone() {
    let for_another = binding("anyuid").replace("name: web", "name: other");
    assert_eq!(check_on(&binding("anyuid"), &deployment(ROOT), &[]).summary(), ["admitted anyuid"]);
    assert_eq!(check_on(&binding("anyuid"), &(deployment(ROOT) + &for_another), &[]).summary(), [ROOT_REFUSED]);
    assert_eq!(check(deployment(ROOT) + &binding("anyuid") + &for_another, &[]).summary(), [ROOT_REFUSED]);

    let role = "system:openshift:scc:restricted-v2";
    let for_nobody = object(
        RBAC,
        "ClusterRoleBinding",
        &format!("name: '{role}'"),
        &format!("roleRef: {{kind: ClusterRole, name: '{role}'}}"),
    );
    assert_eq!(check_on(&for_nobody, &deployment(""), &[]).code, 1);
}

#[test]
fn roles_and_bindings_of_openshifts_own_group_grant_too() {
    let old = |kind, rest: &str| object("authorization.openshift.io/v1", kind, "name: own", rest);
    let summary = |rbac: String| check(deployment(ROOT) + &rbac, &["-n", "shop"]).summary();
    let role = old(
        "Role",
        "rules: [{apiGroups: [security.openshift.io], resources: ['*'], resourceNames: [anyuid], verbs: [use]}]",
    );
    let (web, anyuid) =
        ("subjects: [{kind: ServiceAccount, name: web}]", "roleRef: {name: 'system:openshift:scc:anyuid'}");
    for rbac in [
        role.clone() + &old("RoleBinding", &format!("roleRef: {{name: own, namespace: shop}}\n{web}")),
        old("ClusterRoleBinding", &format!("{anyuid}\nuserNames: ['system:serviceaccount:shop:web']")),
        old("RoleBinding", &format!("{anyuid}\nsubjects: [{{kind: SystemGroup, name: 'system:serviceaccounts'}}]")),
    ] {
        assert_eq!(summary(rbac), ["admitted anyuid"]);
    }
    // Without a namespace the reference is to a ClusterRole, and `userNames` prevails over `subjects`.
    assert_eq!(summary(role + &old("RoleBinding", &format!("roleRef: {{name: own}}\n{web}"))), [ROOT_REFUSED]);
    assert_eq!(summary(old("RoleBinding", &format!("{anyuid}\nuserNames: [erin]\n{web}"))), [ROOT_REFUSED]);
}

#[test]
fn rbac_may_have_blanks_but_not_the_wrong_types() {
    let rules =
        "rules:\n-\n- apiGroups:\n  -\n  - security.openshift.io\n  resources: ['*']\n  resourceNames:\n  verbs: [use]";
    let role = object(RBAC, "ClusterRole", "name: own, labels: {version: 1, a: }", rules);
    let own = bind("name: a", "own", "kind: ServiceAccount, name: web, namespace: ");
    assert_eq!(check(deployment(ROOT) + &role + &own, &[]).summary(), ["admitted anyuid"]);
    assert_refused(
        &["check", "-"],
        role.replace("[use]", "use"),
        "<stdin>:12: ClusterRole own: rules[1].verbs must be a list",
    );
}

#[test]
fn an_account_with_very_many_roles_gets_the_same_answers() {
    let role = |number: usize, scc: &str| {
        let rules = format!("rules: [{{apiGroups: ['*'], resources: ['*'], resourceNames: [{scc}], verbs: [use]}}]");
        object(RBAC, "ClusterRole", &format!("name: r{number}"), &rules)
            + &bind(&format!("name: r{number}"), &format!("r{number}"), "kind: Group, name: 'system:serviceaccounts'")
    };
    let many: String = (0..20).map(|number| role(number, "nonroot-v2")).collect();
    assert_eq!(check(deployment(ROOT) + &many, &[]).summary(), [ROOT_REFUSED]);
    assert_eq!(check(deployment(ROOT) + &many + &role(20, "anyuid"), &[]).summary(), ["admitted anyuid"]);
}

/// Each verb, group, resource and name.
type Permissions = BTreeSet<[String; 4]>;

fn permissions(verbs: &[String], groups: Vec<&str>, resources: &[String], names: &[String]) -> Permissions {
    let on =
        |verb: &String, group: &str, resource: &String| [verb.clone(), group.into(), resource.clone(), names.join(",")];
    let of_verb =
        |verb| groups.iter().flat_map(move |group| resources.iter().map(move |resource| on(verb, group, resource)));
    verbs.iter().flat_map(of_verb).collect()
}

#[track_caller]
fn assert_stock(release: &str, role: &Value) {
    let ClusterRole { metadata, rules, .. } = serde_json::from_value(role.clone()).unwrap();
    let theirs = rules.into_iter().flatten().flat_map(|rule| {
        let (groups, resources) = (rule.api_groups.unwrap(), rule.resources.unwrap());
        permissions(
            &rule.verbs,
            groups.iter().map(String::as_str).collect(),
            &resources,
            &rule.resource_names.unwrap_or_default(),
        )
    });
    let (nothing, mut options) = (Input::default(), Options::default());
    options.settings.openshift_version = release.parse().unwrap();
    let world = World::new(&nothing, &nothing, &options).unwrap();
    let name = RoleName { namespace: None, name: metadata.name.unwrap() };
    let ours = world.cluster.rbac.rules_of_role(&name).into_iter().flatten();
    let ours = ours.flat_map(|rule| permissions(&rule.verbs, rule.groups().collect(), &rule.resources, &rule.names));
    let differences = Vec::from_iter(&Permissions::from_iter(ours) ^ &Permissions::from_iter(theirs));
    assert!(differences.is_empty(), "{} on {release}: {differences:?}", name.name);
}

#[test]
#[ignore = "needs $SHARED_VECTORS"]
fn the_stock_roles_are_openshifts() {
    let shared = |name: &str| -> Value {
        serde_json::from_str(&read(&format!("{}/{name}", std::env::var("SHARED_VECTORS").unwrap()))).unwrap()
    };
    let mut compared = 0;
    let mut compare = |release: &str, objects: &Value| {
        for role in objects.as_array().unwrap().iter().filter(|object| object["kind"] == "ClusterRole") {
            assert_stock(release, role);
            compared += 1;
        }
    };
    compare("5.0", &shared("stock-roles.json"));
    shared("sccs-by-release.json")
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(release, set)| compare(release, &set["objects"]));
    assert_eq!(compared, 3 + 11 + 3 * 12 + 4 * 14);
}

#[test]
fn applying_a_namespace_keeps_the_stored_label_that_switches_sccs_off() {
    let stored = shop("openshift.io/run-level: '1'");
    let code = |labels| check_on(&stored, &(deployment(ROOT) + &shop(labels)), &[]).code;
    assert_eq!(["team: a", "openshift.io/run-level: ''"].map(code), [0, 1]);
}

#[test]
fn a_group_with_very_many_rules_still_lets_an_operator_finalize() {
    let rule = |group: &str, resource: &str, verb: &str| {
        format!("{{apiGroups: ['{group}'], resources: [{resource}], verbs: [{verb}]}}")
    };
    let role = |name: &str, rules: Vec<String>, subject: &str| {
        object(RBAC, "ClusterRole", &format!("name: {name}"), &format!("rules: [{}]", rules.join(", ")))
            + &bind(&format!("name: {name}"), name, subject)
    };
    let own = vec![rule("example.com", "widgets", "watch, update"), rule("", "secrets", "create")];
    let operator = deployment("") + &role("own", own, "kind: ServiceAccount, name: web");
    let code = |last: &str| {
        let others = (0..300).map(|number| rule(&format!("g{number}.example.com"), "widgets/finalizers", "update"));
        let rules = others.chain([rule(last, "widgets/finalizers", "update")]).collect();
        let input = operator.clone() + &role("shared", rules, "kind: Group, name: 'system:serviceaccounts'");
        check(input, &["--owner", "Widget.example.com"]).code
    };
    assert_eq!(["example.com", "example.org"].map(code), [0, 1]);
}

#[test]
fn before_4_20_host_users_is_dropped() {
    let on = |release, pod: &str| check(deployment(&format!("hostUsers: false\n{pod}")), &["--openshift", release]);
    for release in ["4.16", "4.19"] {
        assert_eq!(on(release, "").summary(), [ADMITTED]);
        let fixed = on(release, "securityContext: {runAsUser: 1000}");
        assert_eq!(fixed.summary(), [REMOVABLE]);
        assert!(help(&fixed).contains("drops hostUsers"), "{fixed:?}");
    }
    assert_eq!(found(&on("4.20", ""), "wont-start"), ["error hostUsers"]);
}

#[test]
fn before_4_20_no_scc_brings_an_image_volume() {
    let workload = deployment("volumes: [{name: a, emptyDir: {}}, {name: b, image: {reference: models}}]");
    for (release, grant) in [("4.16", String::new()), ("4.19", String::new()), ("4.19", binding("privileged"))] {
        let checked = check(workload.clone() + &grant, &["--openshift", release]);
        assert_eq!(checked.summary(), ["refused - error:volumes"]);
        assert_eq!(found(&checked, "volumes"), ["error volumes[1]"]);
        assert!(!help(&checked).contains("SCC"), "{checked:?}");
    }
    assert_eq!(run(&["grant", "--openshift", "4.19", "-"], &workload).stdout, "");
    assert_eq!(check(&workload, &["--openshift", "4.20"]).summary(), [ADMITTED]);
    let under_our_policy = help(&check(&workload, &["--openshift", "4.19", "--platform", "kubernetes"]));
    assert!(under_our_policy.contains("allows volumes of type image"), "{under_our_policy}");
}
