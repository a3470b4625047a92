//! Workloads that are admitted only because their service account has far more than most need.

use crate::admission::objects::*;
use crate::support::*;

const WEB: &str = "kind: ServiceAccount, name: web";

/// The first object's broad grant as `account scc`, with `every` if it covers every SCC.
#[track_caller]
fn broad_grant(yaml: String, flags: &[&str]) -> Option<String> {
    let checked = check(yaml, &[&["-n", "shop"], flags].concat());
    assert_eq!(checked.objects[0]["verdict"], "admitted");
    let grant = checked.objects[0].get("broadGrant")?;
    let every = if grant["coversEveryScc"] == true { " every" } else { "" };
    Some(format!("{} {}{every}", grant["serviceAccount"].as_str()?, grant["scc"].as_str()?))
}

fn cluster_admin() -> String {
    bind("name: admin", "cluster-admin", WEB)
}

#[test]
fn an_scc_is_broad_if_it_allows_root_or_the_host() {
    let of = |pod: &str, scc| broad_grant(deployment(pod) + &binding(scc), &[]);
    assert_eq!(of(ROOT, "anyuid").as_deref(), Some("web anyuid"));
    assert_eq!(of("hostNetwork: true", "hostnetwork-v2").as_deref(), Some("web hostnetwork-v2"));
    assert_eq!(of("securityContext: {runAsUser: 1000}", "nonroot-v2"), None);
}

#[test]
fn the_account_is_read_as_the_api_server_reads_it() {
    let both = binding("anyuid").replace("name: web}", "name: web}, {kind: ServiceAccount, name: default}");
    for (written, account) in [
        ("serviceAccountName: web\n      serviceAccount: other", "web"),
        ("serviceAccountName: ''\n      serviceAccount: web", "web"),
        ("serviceAccountName:\n      serviceAccount: web", "web"),
        ("serviceAccountName: ''", "default"),
        ("nodeSelector: {serviceAccountName: web}", "default"),
    ] {
        let yaml = deployment(ROOT).replace("serviceAccountName: web", written) + &both;
        assert_eq!(broad_grant(yaml, &[]), Some(format!("{account} anyuid")), "{written}");
    }
}

#[test]
fn a_grant_of_every_scc_is_broad_whichever_the_pod_gets() {
    let rules = "rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use]}]";
    let unnamed = object(RBAC, "ClusterRole", "name: any", rules) + &bind("name: any", "any", WEB);
    for grant in [cluster_admin(), unnamed] {
        assert_eq!(broad_grant(fixed_uid() + &grant, &[]).as_deref(), Some("web anyuid every"));
    }
    // It would keep this SCC if the wide grant went.
    let both = deployment(ROOT) + &cluster_admin() + &binding("anyuid");
    assert_eq!(broad_grant(both, &[]).as_deref(), Some("web anyuid"));
}

#[test]
fn a_grant_that_the_pod_has_no_need_of_is_not_named() {
    for grant in [cluster_admin(), binding("anyuid")] {
        assert_eq!(broad_grant(deployment("") + &grant, &[]), None);
    }
}

#[test]
fn an_scc_may_name_the_account_or_its_group_itself() {
    for named in ["users: ['system:serviceaccount:shop:web']", "groups: ['system:serviceaccounts:shop']"] {
        assert_eq!(broad_grant(deployment(ROOT) + &scc("own", named), &[]).as_deref(), Some("web own"), "{named}");
    }
}

#[test]
fn an_scc_that_a_pod_has_from_its_sender_is_no_grant_to_its_account() {
    let pod = object("v1", "Pod", "name: a", &format!("spec: {{{ROOT}, containers: [{{name: a, image: a}}]}}"));
    assert_eq!(broad_grant(pod, &["--as", "dana", "--as-group", "system:cluster-admins"]), None);
}

#[test]
fn it_is_found_on_plain_kubernetes_and_in_a_custom_resource() {
    let root = deployment(ROOT) + &binding("anyuid");
    assert_eq!(broad_grant(root, &["--platform", "kubernetes"]).as_deref(), Some("web anyuid"));
    let spec = format!("spec: {{driver: {{serviceAccount: web, {ROOT}}}}}");
    let spark = object("sparkoperator.k8s.io/v1beta2", "SparkApplication", "name: a", &spec);
    assert_eq!(broad_grant(spark + &binding("anyuid"), &[]).as_deref(), Some("web anyuid"));
}

#[test]
fn the_table_names_it_above_the_other_admitted_workloads_and_it_fails_nothing() {
    let plain = deployment("").replace(": web", ": plain");
    let run = run(&["check", "-", "--strict"], format!("{plain}---\n{}{}", deployment(ROOT), cluster_admin()));
    let rows = Vec::from_iter(run.stdout.lines().filter(|line| line.starts_with("Deployment ")));
    assert!(rows[0].ends_with("only through a broad grant: service account web may use every SCC"), "{run:?}");
    assert_eq!((rows.len(), run.code), (2, 0));
}
