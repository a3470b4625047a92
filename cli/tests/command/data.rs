//! The IDs stay wherever there may be data.

use crate::images::made_up::MadeUp;
use crate::support::*;

const IDS: &str = "securityContext: {runAsUser: 999, fsGroup: 999}";
const CLAIM: &str = "persistentVolumeClaim: {claimName: rows}";
const FIRST_INSTALL: &str = "safe only for a first install";

fn mounting(lines: &str, source: &str) -> String {
    deployment(&format!("{lines}\nvolumes: [{{name: data, {source}}}]"))
}

fn object(kind: &str, metadata: &str, spec: &str) -> String {
    format!("---\napiVersion: v1\nkind: {kind}\nmetadata: {{{metadata}}}\nspec: {{{spec}}}\n")
}

fn claim(name: &str, spec: &str) -> String {
    object("PersistentVolumeClaim", &format!("name: {name}"), spec)
}

fn stateful_set(lines: &str, spec: &str) -> String {
    deployment(lines).replace("Deployment", "StatefulSet")
        + &format!("  volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {{{spec}}}}}]\n")
}

fn fix(input: &str, cluster: &str) -> Run {
    let folder = Folder::new();
    let cluster = folder.file("cluster.yaml", object("ServiceAccount", "name: web", "") + "---\n" + cluster);
    let run = run(&["fix", "-", "-n", "shop", "--cluster", &cluster], input);
    assert_eq!(run.code, 0, "{run:?}");
    run
}

#[track_caller]
fn assert_stay(input: &str, cluster: &str, reason: &str) {
    let run = fix(input, cluster);
    assert!(run.stdout == input && run.stderr.contains(reason), "{input}{run:?}");
}

/// Returns what was said.
#[track_caller]
fn assert_go(input: &str, cluster: &str) -> String {
    let run = fix(input, cluster);
    assert!(input.contains("999") && !run.stdout.contains("999"), "{input}{run:?}");
    run.stderr
}

/// The cures of the first finding, without its notes.
fn cures(input: &str, flags: &[&str]) -> Vec<String> {
    let checked = check(input, flags);
    let help = checked.findings().next().unwrap()["help"].as_array().unwrap();
    help.iter()
        .map(|line| line.as_str().unwrap().to_owned())
        .filter(|line| line.starts_with(char::is_lowercase))
        .collect()
}

#[test]
fn each_id_stays_beside_a_claim_that_the_input_does_not_make() {
    let listed = "securityContext: {supplementalGroups: [999]}\nhostNetwork: true";
    for lines in [IDS, "securityContext: {runAsUser: 999}", "securityContext: {fsGroup: 999}"] {
        assert_stay(&mounting(lines, CLAIM), "", "the claim rows is not made by this input");
    }
    assert_stay(&mounting(listed, CLAIM), &binding("hostnetwork-v2"), "the claim rows");
    assert_go(&mounting(listed, "emptyDir: {}"), &binding("hostnetwork-v2"));
    let elsewhere = object("PersistentVolumeClaim", "name: rows, namespace: other", "");
    assert_stay(&(mounting(IDS, CLAIM) + &elsewhere), "", "is not made by this input");
}

#[test]
fn patches_and_files_keep_them_too() {
    let (folder, input) = (Folder::new(), mounting(IDS, CLAIM));
    let file = folder.file("web.yaml", &input);
    let patches = run(&["fix", "--format", "kustomize", &file], "");
    assert!(!patches.stdout.contains("runAsUser") && patches.stderr.contains("keeps its IDs"), "{patches:?}");
    assert_eq!((run(&["fix", "--write", "--strict", &file], "").code, read(&file)), (1, input));
}

#[test]
fn they_go_for_a_first_install_where_the_input_makes_its_claims_empty() {
    for spec in ["", "storageClassName: fast", "volumeName: '', dataSource: null, selector: {}"] {
        for input in [mounting(IDS, CLAIM) + &claim("rows", spec), stateful_set(IDS, spec)] {
            assert!(assert_go(&input, "").contains(FIRST_INSTALL));
            assert!(run(&["check", "-"], &input).stdout.contains(FIRST_INSTALL));
        }
    }
    assert!(assert_go(&stateful_set("securityContext: {fsGroup: 999}", ""), "").contains(FIRST_INSTALL));
    assert_go(&stateful_set(&format!("{IDS}\nvolumes: [{{name: data, {CLAIM}}}]"), ""), "");
}

#[test]
fn a_claim_with_a_source_or_a_volume_is_not_empty() {
    let reason = "takes a source or an existing volume";
    let sources = ["dataSource: {name: a}", "dataSourceRef: {name: a}", "volumeName: a"];
    for spec in sources.into_iter().chain(["selector: {matchLabels: {a: b}}", "storageClassName: ''"]) {
        assert_stay(&(mounting(IDS, CLAIM) + &claim("rows", spec)), "", reason);
        assert_stay(&stateful_set(IDS, spec), "", reason);
        assert_stay(&mounting(IDS, &format!("ephemeral: {{volumeClaimTemplate: {{spec: {{{spec}}}}}}}")), "", reason);
    }
    assert_stay(&(stateful_set(IDS, "") + &claim("data-web-0", "volumeName: a")), "", reason);
    let by_class = mounting(IDS, CLAIM) + &claim("rows", "storageClassName: manual");
    for spec in ["storageClassName: manual", "claimRef: {namespace: shop, name: rows}"] {
        assert_stay(&(by_class.clone() + &object("PersistentVolume", "name: a", spec)), "", reason);
    }
}

#[test]
fn other_storage_may_hold_data_unless_it_is_made_for_each_pod() {
    for source in ["nfs: {server: a, path: /a}", "hostPath: {path: /a}", "csi: {driver: a}", "iscsi: {lun: 0}"] {
        assert_stay(&mounting(IDS, source), "", "volume data may hold data");
    }
    assert_stay(&mounting(IDS, "hostPath: {path: /a}"), &binding("hostaccess"), "the hostPath volume data");
    assert_go(&mounting(IDS, "hostPath: {path: /proc}"), &binding("hostaccess"));
    let ephemeral = "ephemeral: {volumeClaimTemplate: {spec: {}}}";
    for source in ["emptyDir: {}", "secret: {secretName: a}", "csi: {driver: secrets-store.csi.k8s.io}", ephemeral] {
        assert!(!assert_go(&mounting(IDS, source), "").contains(FIRST_INSTALL));
    }
}

#[test]
fn a_claim_that_the_cluster_has_may_hold_data() {
    let (set, with_claim) = (stateful_set(IDS, ""), mounting(IDS, CLAIM) + &claim("rows", ""));
    assert_stay(&with_claim, &claim("rows", ""), "the claim rows exists");
    assert_stay(&with_claim, &mounting("securityContext: {runAsUser: 7}", CLAIM), "the claim rows exists");
    assert_stay(&set, &claim("data-web-12", ""), "the claim data-web-12 exists");
    assert_stay(&set, &set, "the workload is installed");
    assert_stay(&set.replace("  name: web\n", "  name: web\n  uid: a\n"), "", "the workload is installed");
    assert_go(&set, &(claim("data-web-cache-0", "") + &claim("data-webs-0", "") + &claim("logs-web-0", "")));
}

#[test]
fn an_upgrade_keeps_the_assigned_ids_of_what_is_installed() {
    let said = assert_go(&stateful_set(IDS, ""), &(stateful_set("", "") + &claim("data-web-0", "")));
    assert!(said.contains("belongs to the assigned ones"), "{said}");
    assert_go(&mounting(IDS, CLAIM), &mounting("", CLAIM));
    assert_stay(&mounting(IDS, CLAIM), &mounting("", &CLAIM.replace("rows", "other")), "the claim rows");
}

#[test]
fn a_custom_resources_storage_counts() {
    let resource = |group: &str, kind: &str, spec: String| {
        object(kind, "name: main", &spec).replace("---\napiVersion: v1", &format!("apiVersion: {group}"))
    };
    let prometheus = |claim: &str| {
        let storage = format!("{IDS}, storage: {{volumeClaimTemplate: {{spec: {{{claim}}}}}}}");
        resource("monitoring.coreos.com/v1", "Prometheus", storage)
    };
    assert!(assert_go(&prometheus(""), &claim("domain-0", "")).contains(FIRST_INSTALL));
    assert_stay(&prometheus("volumeName: a"), "", "takes a source");
    assert_stay(&prometheus(""), &claim("prometheus-main-db-prometheus-main-0", ""), "exists");
    let pool = format!("storage: {{type: persistent-claim}}, template: {{pod: {{{IDS}}}}}");
    let pool = resource("kafka.strimzi.io/v1beta2", "KafkaNodePool", pool);
    assert!(assert_go(&pool, "").contains(FIRST_INSTALL));
    assert_stay(&pool, &claim("data-0-logs-main-0", ""), "exists");
}

#[test]
fn the_cure_that_keeps_the_ids_comes_first_and_the_others_name_their_loss() {
    let [grant, user_namespace, removal] =
        cures(&mounting("securityContext: {runAsUser: 1001}", CLAIM), &[]).try_into().unwrap();
    assert!(grant.contains("bind the SCC nonroot-v2"), "{grant}");
    assert!(user_namespace.contains("hostUsers") && user_namespace.contains("fills in an fsGroup"), "{user_namespace}");
    assert!(removal.starts_with("remove") && removal.contains("locked out"), "{removal}");

    let with_group = cures(&mounting("securityContext: {runAsUser: 1001, fsGroup: 1001}", CLAIM), &[]);
    assert!(with_group[1].contains("hostUsers") && !with_group[1].contains("fsGroup"), "{with_group:?}");
    let on_the_node = cures(&mounting(&format!("{IDS}\nhostNetwork: true"), CLAIM), &[]);
    assert!(
        on_the_node[0].contains("new SCC") && on_the_node.last().unwrap().contains("locked out"),
        "{on_the_node:?}"
    );
}

#[test]
fn no_grant_and_no_user_namespace_fills_in_an_fs_group() {
    let on_the_node = mounting("securityContext: {runAsUser: 999}\nhostNetwork: true", CLAIM);
    let granted = run(&["fix", "--grant", "--strict", "-n", "shop", "-"], &on_the_node);
    assert!(granted.stdout.starts_with(&on_the_node), "{granted:?}");
    assert!(granted.code == 0 && granted.stdout.contains("fsGroup:\n  type: RunAsAny"), "{granted:?}");

    let vouched_for = |ids: &str| {
        let annotated = "  template:\n    metadata: {annotations: {clusterfit/repair: user-namespace}}\n";
        let input = mounting(&format!("securityContext: {{{ids}}}"), CLAIM).replace("  template:\n", annotated);
        run(&["fix", "--repairs", "drop-ids,user-namespace", "-"], input).stdout.contains("hostUsers: false")
    };
    assert_eq!(["runAsUser: 1001", "runAsUser: 1001, fsGroup: 1001"].map(vouched_for), [false, true]);
}

#[test]
fn a_group_is_kept_by_adding_group_0() {
    let cures = cures(&mounting("securityContext: {runAsGroup: 999}", CLAIM), &[]);
    assert!(
        cures[0].starts_with("add 0 to supplementalGroups") && cures[1].starts_with("remove runAsGroup"),
        "{cures:?}"
    );
    let checked = check(mounting("securityContext: {runAsGroup: 999}", CLAIM), &[]);
    assert!(checked.objects[0]["findings"][0]["cures"][1]["losses"].to_string().contains("existing-data"));
}

#[test]
fn an_image_that_loses_nothing_says_nothing_of_the_volumes() {
    let desk = MadeUp::new("999", []).on_disk();
    let said = |input: String| desk.run_with_image(&["fix"], input.replace("image: app", "image: example.com/app:1"));
    let (old, new) = (said(mounting(IDS, CLAIM)), said(stateful_set(IDS, "")));
    assert!(old.stdout.contains(IDS) && !old.stderr.contains("no access"), "{old:?}");
    assert!(new.stderr.contains("no access to them is lost") && new.stderr.contains(FIRST_INSTALL), "{new:?}");
}

#[test]
fn a_pod_is_not_moved_to_a_profile_that_gives_it_other_ids() {
    let folder = Folder::new();
    let settings = folder.file("settings.yaml", "pods: {images: {users: {app: '1001'}}}");
    let is_pinned = |source| {
        let input = mounting("", source) + &binding("nonroot-v2");
        run(&["fix", "-", "--settings", &settings], input).stdout.contains("required-scc")
    };
    assert_eq!(["emptyDir: {}", CLAIM].map(is_pinned), [true, false]);
}

#[test]
fn a_volume_without_a_class_waits_for_a_claim_without_one() {
    let volume = object("PersistentVolume", "name: old", "nfs: {server: a, path: /}");
    assert_stay(&(mounting(IDS, CLAIM) + &claim("rows", "") + &volume), "", "an existing volume");
    assert_go(&(mounting(IDS, CLAIM) + &claim("rows", "storageClassName: fast") + &volume), "");
}

#[test]
fn the_claim_of_one_alternative_is_not_made_for_another() {
    let folder = Folder::new();
    let files = ["dev/db.yaml", "prod/db.yaml"].map(|name| folder.file(name, mounting(IDS, CLAIM)));
    folder.file("dev/claim.yaml", claim("rows", ""));
    assert_eq!(run(&["fix", "--write", folder.path()], "").code, 0);
    assert_eq!(files.map(|file| read(&file).contains("999")), [false, true]);
}
