//! `rbac-subresource`: the verdict for a sender, and for an operator by its children, its baseline and its rules.

use crate::children::{OWNED, operator, with_made};
use crate::support::*;

const SENDER: &str = "system:serviceaccount:shop:web";
const ROUTES: &str = "{apiGroups: [route.openshift.io], resources: [routes], verbs: [create, patch]}";
const WRITES: &str = "{apiGroups: ['', discovery.k8s.io, build.openshift.io], \
                      resources: [endpoints, endpointslices, services, buildconfigs], verbs: [create, patch]}";

fn custom_host(verb: &str) -> String {
    format!("{{apiGroups: [route.openshift.io], resources: [routes/custom-host], verbs: [{verb}]}}")
}

fn object(api_version: &str, kind: &str, fields: &str) -> String {
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: it, namespace: shop}}, {fields}}}\n")
}

fn route(spec: &str) -> String {
    object("route.openshift.io/v1", "Route", &format!("spec: {{{spec}}}"))
}

fn endpoints(address: &str, port: &str) -> String {
    object("v1", "Endpoints", &format!("subsets: [{{addresses: [{{ip: '{address}'}}], ports: [{{{port}}}]}}]"))
}

fn service(address: &str) -> String {
    object("v1", "Service", &format!("spec: {{externalIPs: [{address}]}}"))
}

fn build(strategy: &str) -> String {
    object("build.openshift.io/v1", "BuildConfig", &format!("spec: {{strategy: {{{strategy}}}}}"))
}

fn findings(checked: &Checked) -> (i32, String) {
    (checked.code, checked.messages("rbac-subresource"))
}

fn sent(yaml: &str, cluster: &str) -> (i32, String) {
    findings(&check(yaml, &["-n", "shop", "--as", SENDER, "--cluster", &Folder::new().file("cluster.yaml", cluster)]))
}

#[track_caller]
fn assert_needs((code, message): (i32, String), expected: &str) {
    assert!(code == 1 && message.contains(expected), "expected {expected}: {code} {message}");
}

const PASSES: (i32, String) = (0, String::new());

#[test]
fn each_guarded_field_takes_its_permission() {
    let cluster = operator(&[ROUTES, WRITES]);
    let slice =
        |address| object("discovery.k8s.io/v1", "EndpointSlice", &format!("endpoints: [{{addresses: [{address}]}}]"));
    let refused = [
        (route("host: a.example.com"), "create on routes/custom-host (route.openshift.io) in namespace shop"),
        (route("host: a.example.com").replace("route.openshift.io/", ""), "routes/custom-host"),
        (route("tls: {destinationCACertificate: x}"), "spec.tls has a certificate"),
        (route("tls: {externalCertificate: {name: x}}"), "spec.tls has a certificate"),
        (endpoints("10.131.255.255", "port: 80"), "default pod network"),
        (endpoints("::ffff:172.30.0.1", "port: 80"), "default service network"),
        (endpoints("192.0.2.1", "port: 22623"), "create on endpoints/restricted"),
        (slice("10.128.0.9"), "endpointslices/restricted (discovery.k8s.io)"),
        (service("192.0.2.1"), "service/externalips (network.openshift.io) cluster-wide"),
        (build("customStrategy: {}"), "builds/custom"),
    ];
    for (yaml, expected) in refused {
        assert_needs(sent(&yaml, &cluster), expected);
        assert_eq!(findings(&check(&yaml, &[])).1, "");
        assert_eq!(findings(&check(&yaml, &["--as", SENDER, "--platform", "kubernetes"])).1, "");
    }
    let admitted = [
        route("subdomain: a, tls: {termination: edge}"),
        route("host: ''"),
        endpoints("10.132.0.0", "port: 22623, protocol: UDP"),
        slice("192.0.2.1"),
        service(""),
        build("type: Docker"),
        build("dockerStrategy: {imageOptimizationPolicy: SkipLayers}"),
        build("sourceStrategy: {}"),
    ];
    for yaml in admitted {
        assert_eq!(sent(&yaml, &cluster), PASSES, "{yaml}");
    }
}

#[test]
fn changing_a_host_takes_update_and_what_stays_takes_nothing() {
    let stored = route("host: a.example.com, tls: {certificate: old}");
    let with = |verb: &str| operator(&[ROUTES, &custom_host(verb)]) + &stored;
    for changed in ["host: b.example.com", "subdomain: b"] {
        assert_needs(sent(&route(changed), &with("create")), "update on routes/custom-host");
        assert_eq!(sent(&route(changed), &with("update")), PASSES);
    }
    let renewed = route("tls: {certificate: new}");
    assert_eq!([sent(&renewed, &with("create")), sent(&renewed, &with("update"))], [PASSES, PASSES]);
    assert_needs(sent(&renewed, &with("get")), "create on routes/custom-host");
    assert_eq!(sent(&route("host: a.example.com, path: /new, tls: {certificate: old}"), &with("get")), PASSES);

    let stored = endpoints("10.128.0.1", "port: 80, protocol: TCP");
    let labelled = endpoints("10.128.0.1", "port: 80").replace("name: it", "name: it, labels: {a: b}");
    assert_eq!(sent(&labelled, &(operator(&[WRITES]) + &stored)), PASSES);
}

#[test]
fn the_clusters_network_replaces_the_defaults() {
    let spec = "spec: {clusterNetwork: [{cidr: 10.42.0.0/16}], serviceNetwork: [10.43.0.0/16], \
                externalIP: {policy: {allowedCIDRs: [192.0.2.0/24], rejectedCIDRs: [192.0.2.128/25]}}}";
    let cluster = operator(&[WRITES]) + &object("config.openshift.io/v1", "Network", spec);
    assert_needs(sent(&endpoints("10.42.0.1", "port: 80"), &cluster), "in the pod network");
    assert_needs(sent(&service("192.0.2.128"), &cluster), "externalips");
    assert_eq!(sent(&(endpoints("10.128.0.1", "port: 80") + &service("192.0.2.127")), &cluster), PASSES);
}

#[test]
fn a_project_admin_may_set_a_host_and_an_unknown_sender_gets_a_warning() {
    let admin = binding("x").replace("'system:openshift:scc:x'", "admin");
    assert_eq!(sent(&route("host: a.example.com"), &admin), PASSES);
    assert_needs(sent(&service("192.0.2.1"), &admin), "externalips");
    let (code, message) = findings(&check(route("host: a.example.com") + &service("192.0.2.1"), &["--as", "dana"]));
    assert!(code == 0 && message.lines().count() == 1 && message.contains("is not known to have"), "{message}");
}

#[test]
fn a_routes_key_is_never_quoted() {
    let yaml = "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {name: it}\nspec:\n  tls: {key: hush}\n";
    let run = run(&["check", "--as", SENDER, "-"], yaml);
    assert!(run.stdout.contains("custom-host") && !run.stdout.contains("hush"), "{run:?}");
}

#[test]
fn only_creating_routes_or_a_rule_that_misses_gets_a_guess() {
    let guess = |rules: &[&str]| findings(&check(operator(rules), &[]));
    let (code, message) = guess(&[ROUTES, WRITES]);
    assert!(code == 0 && message.lines().count() == 1 && message.contains("routes/custom-host"), "{message}");
    assert_eq!(guess(&[ROUTES, WRITES, &custom_host("create")]), PASSES);
    assert_eq!(guess(&[&ROUTES.replace("create, ", "")]), PASSES);
    for miss in ["endpoints/restricted], verbs: [update", "services/externalips], verbs: [create"] {
        let (_, message) = guess(&[WRITES, &format!("{{apiGroups: [''], resources: [{miss}]}}")]);
        assert!(message.starts_with("rules[2]") && message.contains("this rule does not grant"), "{message}");
    }
    assert_eq!(findings(&check(operator(&[ROUTES]), &["--platform", "kubernetes"])), PASSES);
}

#[test]
fn a_permission_that_the_baseline_had_must_stay_while_the_kind_is_written() {
    let since = |before: &str, now: &[&str]| {
        let previous = operator(&[ROUTES, WRITES, before]);
        findings(&check(operator(now), &["--baseline", &Folder::new().file("old.yaml", previous)]))
    };
    let restricted = "{apiGroups: [''], resources: [endpoints/restricted], verbs: [create]}";
    assert_needs(since(restricted, &[WRITES]), "has lost create on endpoints/restricted");
    assert_needs(
        since(&custom_host("create, update"), &[ROUTES, &custom_host("create")]),
        "has lost update on routes/",
    );
    assert_eq!([since(restricted, &[WRITES, restricted]), since(&custom_host("create"), &[WRITES])], [PASSES, PASSES]);
    // Of all that a wildcard covered, only what is usually needed counts.
    let (code, message) = since("{apiGroups: ['*'], resources: ['*'], verbs: ['*']}", &[ROUTES, WRITES]);
    assert!(code == 1 && message.lines().count() == 1 && message.contains("lost create on routes/"), "{message}");
}

#[test]
fn what_the_operator_has_made_settles_the_guess_and_grant_cures_it() {
    let lacking = operator(&[ROUTES, WRITES]);
    let owned = |yaml: String| yaml.replace("name: it", &format!("name: it, {OWNED}"));
    let at_pod = endpoints("10.244.0.7", "port: 80").replace("'}", "', targetRef: {kind: Pod}}");
    let made = owned(route("host: a.example.com")) + &owned(at_pod);
    let (code, message) = findings(&with_made(&lacking, &made, &[]));
    assert!(code == 1 && message.lines().count() == 2 && !message.contains("guess"), "{message}");
    assert!(message.contains("in Route it, made for Widget main, spec.host is set"), "{message}");
    let grants = run(&["grant", "-", "--owners-from", &Folder::new().file("made.yaml", &made)], &lacking).stdout;
    assert_eq!(findings(&with_made(&(lacking.clone() + &grants), &made, &[])), PASSES);

    let generated = "name: it, annotations: {openshift.io/host.generated: 'true'}";
    let filled_by_another = "name: it, managedFields: [{manager: other, fieldsV1: {'f:subsets': {}}}, {manager: web, \
                             fieldsV1: {'f:metadata': {'f:ownerReferences': {'k:{\"uid\":\"u\"}': {}}}}}]";
    let made = owned(route("host: a.example.com")).replace("name: it", generated)
        + &owned(endpoints("10.128.0.1", "port: 80")).replace("name: it", filled_by_another);
    assert_eq!(findings(&with_made(&lacking, &made, &[])), PASSES);
}
