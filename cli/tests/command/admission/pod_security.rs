//! Pod Security admission, and the levels that namespaces get.

use super::objects::*;
use crate::support::*;

const GATED: [&str; 3] = ["-n", "shop", ENFORCING];
const UNCONFINED: &str = "securityContext: {appArmorProfile: {type: Unconfined}}";
const APP_ARMOR: &str = "securityContext.appArmorProfile.type";

fn objections(input: &str, flags: &[&str]) -> Vec<String> {
    found(&check(input, flags), "pod-security")
}

fn with_container(fields: &str, pod: &str) -> String {
    deployment(pod).replace("image: app}", &format!("image: app, {fields}}}"))
}

/// The objections of this level to a pod that no SCC touches.
fn under(labels: &str, workload: String, release: &str) -> Vec<String> {
    let namespace = shop(&format!("openshift.io/run-level: '1', PS/warn: privileged, {labels}"));
    objections(&(workload + &namespace), &["-n", "shop", "--openshift", release])
}

#[test]
fn baseline_refuses_each_field_that_it_is_about() {
    let context = |field: &str| with_container(&format!("securityContext: {{{field}}}"), "");
    let cases = [
        (deployment("hostPID: true"), "hostPID"),
        (deployment("volumes: [{name: a, hostPath: {path: /}}]"), "volumes[0]"),
        (deployment(UNCONFINED), APP_ARMOR),
        (deployment("securityContext: {seccompProfile: {type: Unconfined}}"), "securityContext.seccompProfile.type"),
        (deployment("securityContext: {seLinuxOptions: {role: a}}"), "securityContext.seLinuxOptions.role"),
        (deployment("securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}"), "securityContext.sysctls[0]"),
        (
            deployment("initContainers: [{name: i, securityContext: {privileged: true}}]"),
            "initContainers[0].securityContext.privileged",
        ),
        (context("capabilities: {add: [CHOWN, NET_RAW]}"), "containers[0].securityContext.capabilities.add"),
        (context("procMount: Unmasked"), "containers[0].securityContext.procMount"),
        (context("seLinuxOptions: {type: spc_t}"), "containers[0].securityContext.seLinuxOptions.type"),
        (context("windowsOptions: {hostProcess: true}"), "containers[0].securityContext.windowsOptions.hostProcess"),
        (with_container("ports: [{containerPort: 1, hostPort: 1}]", ""), "containers[0].ports[0].hostPort"),
        (
            with_container("startupProbe: {tcpSocket: {host: a, port: 1}}", ""),
            "containers[0].startupProbe.tcpSocket.host",
        ),
        (
            with_container("lifecycle: {preStop: {httpGet: {host: a, port: 1}}}", ""),
            "containers[0].lifecycle.preStop.httpGet.host",
        ),
    ];
    for (workload, path) in cases {
        assert_eq!(under("PS/enforce: baseline", workload, "4.21"), [format!("error {path}")]);
    }
    let harmless = deployment("securityContext: {runAsUser: 0}\nvolumes: [{name: a, nfs: {server: a, path: /}}]");
    assert_eq!(under("PS/enforce: baseline", harmless, "4.21"), [""; 0]);
}

#[test]
fn restricted_requires_four_fields_and_only_one_on_windows() {
    let required = ["capabilities.drop", "allowPrivilegeEscalation", "runAsNonRoot", "seccompProfile.type"];
    let required = required.map(|field| format!("error containers[0].securityContext.{field}"));
    assert_eq!(under("PS/enforce: restricted", deployment("volumes: [{name: a}]"), "4.21"), required);
    assert_eq!(under("PS/enforce: restricted", deployment("os: {name: windows}"), "4.21"), required[2..3]);
}

#[test]
fn a_check_applies_from_its_version_on_by_label_and_by_release() {
    let probe = || with_container("livenessProbe: {httpGet: {host: a, port: 1}}", "");
    let refuses = |labels, release| !under(labels, probe(), release).is_empty();
    assert!(refuses("PS/enforce: baseline, PS/enforce-version: v1.34", "4.21"));
    assert!(!refuses("PS/enforce: baseline, PS/enforce-version: v1.33", "4.21"));
    assert!(!refuses("PS/enforce: baseline, PS/enforce-version: v1.34", "4.20"));

    let unmasked = || with_container("securityContext: {procMount: Unmasked}", "hostUsers: false");
    assert_eq!(
        ["4.19", "4.20", "4.22"].map(|release| under("PS/enforce: baseline", unmasked(), release).len()),
        [0, 0, 0]
    );
    let on_the_node = || with_container("securityContext: {procMount: Unmasked}", "");
    assert_eq!(["4.19", "4.20"].map(|release| under("PS/enforce: baseline", on_the_node(), release).len()), [0, 1]);
}

#[test]
fn the_defaults_of_the_scc_count() {
    assert_eq!(check(deployment("") + &shop("PS/enforce: restricted"), &["-n", "shop"]).summary(), [ADMITTED]);
    assert_eq!(check(fixed_uid() + &shop("PS/enforce: restricted"), &["-n", "shop"]).summary(), [REPAIRABLE]);
}

#[test]
fn without_a_label_every_release_warns_and_the_feature_gate_refuses_and_plain_kubernetes_does_neither() {
    let workload = deployment(UNCONFINED);
    for release in ["4.21", "4.23", "5.0"] {
        assert_eq!(check(&workload, &["--openshift", release]).summary(), [format!("{ADMITTED} warning:pod-security")]);
    }
    assert_eq!(check(&workload, &GATED).summary(), ["refused - error:pod-security"]);
    assert_eq!(check(&workload, &["--platform", "kubernetes", ENFORCING]).summary(), [ADMITTED]);
    let labelled = workload + &shop("PS/enforce: baseline");
    assert_eq!(objections(&labelled, &["--platform", "kubernetes", "-n", "shop"]), [format!("error {APP_ARMOR}")]);
}

#[test]
fn the_syncer_follows_any_account_that_exists_unless_it_is_named_as_a_user() {
    let other = object("v1", "ServiceAccount", "name: other", "");
    let privileged = |subject| deployment(UNCONFINED) + &bind("name: a", "system:openshift:scc:privileged", subject);
    assert_eq!(check(privileged("kind: ServiceAccount, name: other") + &other, &GATED).code, 0);
    assert_eq!(check(privileged("kind: ServiceAccount, name: other"), &GATED).code, 1);
    assert_eq!(check(privileged("kind: User, name: 'system:serviceaccount:shop:other'") + &other, &GATED).code, 1);
}

#[test]
fn the_syncer_leaves_openshifts_own_namespaces_whose_labels_may_be_unknown() {
    let root = deployment(ROOT) + &binding("anyuid");
    let severity =
        |input: &str, name| objections(input, &["-n", name, ENFORCING]).pop().map(|found| found[..5].to_owned());
    assert_eq!(severity(&root, "openshift-logging").as_deref(), Some("warni"));
    let declared = root.clone() + &shop("").replace("shop", "openshift-logging");
    assert_eq!(severity(&declared, "openshift-logging").as_deref(), Some("error"));
    assert_eq!([severity(&root, "openshift-operators"), severity(&root, "kube-system")], [None, None]);
}

fn stored_shop(level: &str, more: &str) -> String {
    let labels = ["enforce", "warn", "audit"].map(|mode| format!("PS/{mode}: {level}, PS/{mode}-version: latest"));
    let ranges = "openshift.io/sa.scc.uid-range: 1000700000/10000, openshift.io/sa.scc.mcs: 's0:c26,c25'";
    shop(&labels.join(", ")).replace("name: shop,", &format!("name: shop, {more} annotations: {{{ranges}}},"))
}

#[test]
fn stored_labels_stand_until_the_input_changes_who_may_use_an_scc() {
    let code = |stored: &str, input: &str| check_on(stored, input, &[ENFORCING]).code;
    assert_eq!(code(&stored_shop("privileged", ""), &deployment(UNCONFINED)), 0);
    assert_eq!(code(&stored_shop("restricted", ""), &(deployment(ROOT) + &binding("anyuid"))), 0);

    let granted = stored_shop("privileged", "") + &binding("privileged");
    let revoked = deployment(UNCONFINED) + &binding("privileged").replace("name: web", "name: nobody");
    assert_eq!(code(&granted, &revoked), 1);

    let by_hand = "managedFields: [{manager: kubectl-label, fieldsV1: {'f:metadata': {'f:labels': {'f:pod-security.kubernetes.io/enforce': {}}}}}],";
    assert_eq!(code(&stored_shop("restricted", by_hand), &(deployment(ROOT) + &binding("anyuid"))), 1);
}

#[test]
fn a_grant_that_pod_security_would_defeat_says_so() {
    let help_in = |labels, pod| help(&check(deployment(pod) + &shop(labels), &GATED));
    let defeated = help_in("PS/enforce: restricted", ROOT);
    assert!(defeated.contains("Granting anyuid is not enough") && defeated.contains("enforce=baseline"), "{defeated}");
    assert!(!help_in("PS/enforce: baseline", ROOT).contains("is not enough"));
    assert!(!help_in("", ROOT).contains("is not enough"));
    assert!(!help_in("PS/enforce: restricted", "securityContext: {runAsUser: 1000}").contains("is not enough"));
}

#[test]
fn the_offered_label_admits_the_pod() {
    let root = deployment(ROOT) + &binding("anyuid");
    let refused = check(root.clone() + &shop("PS/enforce: restricted"), &["-n", "shop"]);
    assert!(
        help(&refused).contains("cluster admin")
            && help(&refused).contains("shop pod-security.kubernetes.io/enforce=baseline")
    );
    assert_eq!([refused.code, check(root + &shop("PS/enforce: baseline"), &["-n", "shop"]).code], [1, 0]);
}

#[test]
fn a_namespace_with_a_misspelt_label_is_refused() {
    let checked = check(shop("PS/enforce: Privileged, PS/warn-version: '1.30', PS/audit-version: v1.30"), &[]);
    assert_eq!(checked.summary(), ["refused - error:pod-security error:pod-security"]);
}

#[test]
fn a_pod_that_cannot_be_read_never_passes_in_silence() {
    let broken = with_container("env: [{name: PORT, value: 80}]", "");
    assert_eq!(found(&check(&broken, &[]), "not-judged"), ["warning containers[0].env[0].value"]);
    assert_eq!(found(&check(&broken, &GATED), "not-judged"), ["error containers[0].env[0].value"]);
    let loosely_typed = with_container("resources: {limits: {cpu: 1, memory: 0.5}}, args: null", "volumes: null");
    assert_eq!(check(loosely_typed, &GATED).summary(), [ADMITTED]);
}

#[test]
fn the_syncer_does_not_follow_an_scc_with_a_misspelt_volume_type() {
    let own = |volume| scc("own", &format!("volumes: [projected, {volume}]\ngroups: [system:authenticated]"));
    let code = |volume| check(deployment(ROOT) + &own(volume), &GATED).code;
    assert_eq!(["persistentVolumeClaim", "persistentVolumeClaims"].map(code), [0, 1]);
}

#[test]
fn a_stateful_sets_claim_replaces_the_volume_of_its_name() {
    let set = |claim: &str| {
        deployment("volumes: [{name: data, hostPath: {path: /}}]").replace("Deployment", "StatefulSet")
            + &format!("  volumeClaimTemplates: [{{metadata: {{name: {claim}}}}}]\n")
    };
    assert_eq!(["data", "other"].map(|claim| under("PS/enforce: baseline", set(claim), "4.21").len()), [0, 1]);
}

#[test]
fn a_pod_that_anyuid_takes_without_need_is_offered_the_pin_that_admits_it() {
    let cluster = binding("anyuid") + &shop("PS/enforce: restricted");
    let offers_pin = |pod| help(&check(deployment(pod) + &cluster, &GATED)).contains("required-scc: restricted-v2");
    assert_eq!(["", ROOT].map(offers_pin), [true, false]);
    let pin = "    metadata: {annotations: {openshift.io/required-scc: restricted-v2}}\n    spec:";
    assert_eq!(check(deployment("").replace("    spec:", pin) + &cluster, &GATED).summary(), [ADMITTED]);
}

#[test]
fn the_feature_gate_is_read_from_its_set_or_its_status() {
    let gate = |rest| object("config.openshift.io/v1", "FeatureGate", "name: cluster", rest);
    let gates = [
        "spec: {}\nstatus: {featureGates: [{disabled: [{name: OpenShiftPodSecurityAdmission}], enabled: [{name: A}]}]}",
        "spec: {featureSet: TechPreviewNoUpgrade}",
        "status: {featureGates: [{enabled: [{name: OpenShiftPodSecurityAdmission}]}]}",
    ];
    assert_eq!(gates.map(|rest| check_on(&gate(rest), &deployment(UNCONFINED), &[]).code), [0, 1, 1]);
}

#[test]
fn an_enforce_label_follows_a_new_grant_only_if_the_syncer_is_recorded_as_its_author() {
    let by_syncer = "managedFields: [{manager: pod-security-admission-label-synchronization-controller, \
                     fieldsV1: {'f:metadata': {'f:labels': {'f:pod-security.kubernetes.io/enforce': {}}}}}],";
    let code = |more| check_on(&stored_shop("restricted", more), &(deployment(ROOT) + &binding("anyuid")), &[]).code;
    assert_eq!([by_syncer, ""].map(code), [0, 1]);
}

fn enforcing_restricted(folder: &Folder, annotations: &str, more_labels: &str) -> String {
    let labels = format!("{{pod-security.kubernetes.io/enforce: restricted{more_labels}}}");
    folder.file("shop.yaml", format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: shop, labels: {labels}, annotations: {{{annotations}}}}}\n"))
}

#[test]
fn a_cure_that_gives_data_other_ids_comes_last() {
    let folder = Folder::new();
    let flags = ["-n", "shop", "--cluster", &enforcing_restricted(&folder, "", "")];
    let cures = |lines: &str| {
        let checked = check(deployment(lines) + &binding("anyuid"), &flags);
        checked.findings().next().unwrap()["cures"].as_array().unwrap().clone()
    };
    let (free, on_data) = (cures(""), cures("volumes: [{name: data, persistentVolumeClaim: {claimName: old}}]"));
    assert_eq!(free[0]["changes"][0]["value"], "restricted-v2");
    assert_eq!(on_data[0]["changes"][0]["type"], "namespace-label");
    assert!(on_data[1..].iter().all(|cure| cure["losses"].to_string().contains("existing-data")), "{on_data:?}");
}

#[test]
fn a_level_that_the_syncer_has_set_follows_what_grant_prints() {
    let folder = Folder::new();
    let synced = "openshift.io/sa.scc.uid-range: 1000750000/10000, openshift.io/sa.scc.mcs: 's0:c1,c2', security.openshift.io/MinimallySufficientPodSecurityStandard: restricted";
    let cluster = enforcing_restricted(&folder, synced, ", pod-security.kubernetes.io/enforce-version: latest");
    let gate = folder.file("gate.yaml", "apiVersion: config.openshift.io/v1\nkind: FeatureGate\nmetadata: {name: cluster}\nspec: {featureSet: TechPreviewNoUpgrade}\n");
    let run =
        run(&["grant", "--strict", "-n", "shop", "--cluster", &cluster, "--cluster", &gate, "-"], deployment(ROOT));
    assert!(run.code == 0 && run.stdout.contains("anyuid"), "{run:?}");
}
