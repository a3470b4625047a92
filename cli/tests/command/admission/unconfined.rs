//! Where no SCC applies, the kubelet still has its say.

use super::objects::*;
use crate::support::*;

const NON_ROOT: &str = "securityContext: {runAsNonRoot: true}";

fn check_with(settings: &str, input: &str, flags: &[&str]) -> Checked {
    check(input, &[&["--settings", &Folder::new().file("settings.yaml", settings)], flags].concat())
}

#[test]
fn nothing_assigns_a_uid_in_default_so_the_images_user_stands() {
    let refusals = |user: &str, pod: &str, namespace| {
        let settings = format!("pods: {{images: {{users: {{app: '{user}'}}}}}}");
        found(&check_with(&settings, &deployment(pod), &["-n", namespace]), "wont-start")
    };
    for user in ["0", "nginx"] {
        assert_eq!(refusals(user, NON_ROOT, "default"), ["error containers[0].image"]);
        assert_eq!(refusals(user, NON_ROOT, "shop"), [""; 0]);
        assert_eq!(refusals(user, "", "default"), [""; 0]);
        assert_eq!(refusals(user, "securityContext: {runAsNonRoot: true, runAsUser: 7}", "default"), [""; 0]);
    }
    assert_eq!(refusals("1001", NON_ROOT, "default"), [""; 0]);
    assert_eq!(check(deployment(NON_ROOT), &["-n", "default"]).code, 0);
}

#[test]
fn what_no_node_starts_is_refused_wherever_profiles_are_skipped() {
    let labelled = shop("security.openshift.io/disable-securitycontextconstraints: 'true'");
    for pod in ["{runAsNonRoot: true, runAsUser: 0}", "{sysctls: [{name: vm.max_map_count, value: '1'}]}"] {
        let workload = deployment(&format!("securityContext: {pod}"));
        let places = [
            check(&workload, &["-n", "kube-system"]),
            check(workload.clone() + &labelled, &["-n", "shop"]),
            check_with("exempt: {namespaces: [shop]}", &workload, &["-n", "shop", "--platform", "kubernetes"]),
        ];
        for checked in places {
            assert!(checked.code == 1 && found(&checked, "wont-start").len() == 1, "{checked:?}");
            assert_eq!(found(&checked, "run-as-user"), [""; 0]);
        }
    }
}

#[test]
fn what_our_policy_exempts_is_still_judged_by_openshift() {
    let code = |platform| {
        check_with("exempt: {namespaces: [shop]}", &deployment(ROOT), &["-n", "shop", "--platform", platform]).code
    };
    assert_eq!(["openshift", "kubernetes"].map(code), [1, 0]);
}
