//! Real projects' manifests, many before and after a fix. They are not ours to ship, so `$CORPUS` names their folder.

use serde_json::Value;

use crate::support::*;

/// The pairs whose fix added a `/finalizers` rule: the owner as `--owner` takes it, its plural, and whether the guess finds it.
const FINALIZER_FIXES: [(&str, &str, &str, bool); 14] = [
    ("argo-cd", "CronJob.batch", "cronjobs", false),
    ("argo-rollouts", "Rollout.argoproj.io", "rollouts", true),
    ("barman-cloud-plugin", "Cluster.postgresql.cnpg.io", "clusters", false),
    ("clickhouse-operator", "ClickHouseInstallation.clickhouse.altinity.com", "clickhouseinstallations", true),
    ("cluster-api", "Cluster.cluster.x-k8s.io", "clusters", true),
    ("config-connector", "ConfigConnector.core.cnrm.cloud.google.com", "configconnectors", true),
    ("gatekeeper", "ConstraintTemplate.templates.gatekeeper.sh", "constrainttemplates", true),
    ("grafana-operator", "Grafana.grafana.integreatly.org", "grafanas", true),
    ("kpack", "Namespace", "namespaces", false),
    ("kruise", "CloneSet.apps.kruise.io", "clonesets", true),
    ("prometheus-operator-2018", "Prometheus.monitoring.coreos.com", "prometheuses", true),
    ("redis-operator", "RedisFailover.databases.spotahome.com", "redisfailovers", true),
    ("rook", "ObjectBucketClaim.objectbucket.io", "objectbucketclaims", true),
    ("starrocks-operator", "StarRocksCluster.starrocks.com", "starrocksclusters", true),
];

fn path(name: &str) -> String {
    format!("{}/{name}.yaml", std::env::var("CORPUS").unwrap())
}

fn files() -> Vec<(String, String)> {
    let paths = std::fs::read_dir(std::env::var("CORPUS").unwrap()).unwrap().map(|entry| entry.unwrap().path());
    let manifests = paths.filter(|path| path.extension().is_some_and(|extension| extension != "md"));
    let files = Vec::from_iter(
        manifests.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), read(path.to_str().unwrap()))),
    );
    assert!(files.len() >= 45);
    files
}

/// Whether there is no error but that an old release's versions are gone.
fn passes_but_for_its_age(text: &str) -> bool {
    check(text, &[]).findings().all(|found| found["severity"] != "error" || found["rule"] == "removed-api")
}

fn errors(checked: &Checked) -> usize {
    checked.findings().filter(|found| found["rule"] == "rbac-finalizers" && found["severity"] == "error").count()
}

#[test]
#[ignore = "needs $CORPUS"]
fn every_file_is_read_fix_leaves_nothing_repairable_and_grant_nothing_at_all() {
    for (name, text) in files() {
        let fixed = run(&["fix", "-"], &text);
        assert_eq!(fixed.code, 0, "{name}: {}", fixed.stderr);
        assert!(check(&fixed.stdout, &[]).objects.iter().all(|object| object["verdict"] != "repairable"), "{name}");
        let mut original = text.lines();
        assert!(
            run(&["fix", "-", DROP_IDS], &text)
                .stdout
                .lines()
                .filter(|line| !line.ends_with(" {}"))
                .all(|line| original.any(|kept| kept == line)),
            "{name}"
        );
        assert!(passes_but_for_its_age(&format!("{text}\n{}", run(&["grant", "-"], &text).stdout)), "{name}");
    }
}

#[test]
#[ignore = "needs $CORPUS"]
fn privileged_goes_to_privileged_containers_only() {
    let mut written = 0;
    for (name, text) in files() {
        let grants = run(&["grant", "-"], &text).stdout;
        let is_privileged = |found: &Value| found["path"].as_str().is_some_and(|path| path.ends_with(".privileged"));
        let gives_it = grants.contains("scc:privileged") || grants.contains("allowPrivilegedContainer: true");
        assert!(!gives_it || check(&text, &[]).findings().any(is_privileged), "{name}");
        written += grants.matches("kind: SecurityContextConstraints").count();
    }
    assert!(written >= 3, "only {written} SCCs were written");
}

#[test]
#[ignore = "needs $CORPUS"]
fn the_uid_pairs_fail_before_their_fix_and_pass_after_it() {
    for name in ["rabbitmq-uid", "rbac-manager-uid", "reloader-chart"] {
        assert_eq!(
            ["before", "after"].map(|when| passes_but_for_its_age(&read(&path(&format!("{name}.{when}"))))),
            [false, true],
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs $CORPUS"]
fn the_guess_finds_most_missing_rules_and_raises_only_the_known_false_alarms() {
    let known_broken = [
        "prometheus-operator-2018.after",
        "rbac-manager",
        "rbac-manager-uid.after",
        "rbac-manager-uid.before",
        "superset-operator",
    ];
    let false_alarms = [
        "argo-cd-namespace-install",
        "cluster-api.after",
        "config-connector.after",
        "kpack.after",
        "kruise.after",
        "kube-prometheus",
        "metallb-native",
        "opendatahub-csv",
    ];
    for (name, text) in files() {
        let guesses = check(text, &[]).messages("rbac-finalizers");
        match FINALIZER_FIXES.iter().find(|(pair, ..)| name == format!("{pair}.before")) {
            Some((_, _, plural, is_found)) => {
                assert_eq!(guesses.contains(&format!(" {plural}/finalizers")), *is_found, "{name}")
            }
            None => assert_eq!(
                !guesses.is_empty(),
                known_broken.contains(&&*name) || false_alarms.contains(&&*name),
                "{name}"
            ),
        }
    }
}

#[test]
#[ignore = "needs $CORPUS"]
fn owner_and_baseline_find_every_missing_rule_and_pass_every_fix() {
    for (name, owner, ..) in FINALIZER_FIXES {
        let [before, after] = ["before", "after"].map(|when| path(&format!("{name}.{when}")));
        let has_errors = |file: &str, flags: &[&str]| errors(&check(read(file), flags)) > 0;
        assert_eq!(
            [&before, &after].map(|file| has_errors(file, &["--owner", owner])),
            [true, false],
            "{name} with --owner"
        );
        assert_eq!(
            [has_errors(&before, &["--baseline", &after]), has_errors(&after, &["--baseline", &before])],
            [true, false],
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs $CORPUS"]
fn the_guess_notices_a_single_rule_that_is_taken_out_of_a_fixed_release() {
    let (mut removed, mut noticed) = (0, 0);
    for (name, ..) in FINALIZER_FIXES {
        let text = read(&path(&format!("{name}.after")));
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '/');
        let rules = words.filter(|word| word.len() > "/finalizers".len() && word.ends_with("/finalizers"));
        for rule in std::collections::BTreeSet::from_iter(rules) {
            let without = text.replace(&format!(" {rule}"), " nothing").replace(&format!("\"{rule}"), "\"nothing");
            removed += 1;
            noticed += usize::from(check(without, &[]).messages("rbac-finalizers").contains(&format!(" {rule}")));
        }
    }
    assert!(removed == 46 && noticed >= 36, "{noticed} of {removed}");
}

/// For each of the fixes, in their order, a model-written child: its apiVersion, its kind and the program that makes it.
const CHILDREN: [(&str, &str, &str); 14] = [
    ("batch/v1", "Job", "argocd-server"),
    ("apps/v1", "ReplicaSet", "rollouts-controller"),
    ("rbac.authorization.k8s.io/v1", "Role", "manager"),
    ("v1", "ConfigMap", "clickhouse-operator"),
    ("v1", "Secret", "manager"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "manager"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "manager"),
    ("apps/v1", "Deployment", "ko-app"),
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "webhook"),
    ("v1", "Pod", "kruise-manager"),
    ("apps/v1", "StatefulSet", "operator"),
    ("apps/v1", "StatefulSet", "redis-operator"),
    ("v1", "ConfigMap", "rook"),
    ("apps/v1", "StatefulSet", "sroperator"),
];

#[test]
#[ignore = "needs $CORPUS"]
fn one_stored_child_finds_every_missing_rule_and_passes_every_fix() {
    let (folder, mut certain) = (Folder::new(), 0);
    for ((name, owner, plural, _), (api_version, kind, program)) in FINALIZER_FIXES.into_iter().zip(CHILDREN) {
        let (owner, group) = owner.split_once('.').unwrap_or((owner, ""));
        let is_namespaced = !["CustomResourceDefinition", "MutatingWebhookConfiguration"].contains(&kind);
        let child = serde_json::json!({ "apiVersion": api_version, "kind": kind, "metadata": {
            "name": "child",
            "namespace": is_namespaced.then_some("shop"),
            "ownerReferences": [{
                "apiVersion": format!("{group}/v1"), "kind": owner, "name": name, "uid": "u", "blockOwnerDeletion": true,
            }],
            "managedFields": [{
                "manager": program, "fieldsV1": { "f:metadata": { "f:ownerReferences": { r#"k:{"uid":"u"}"#: {} } } },
            }],
        } });
        let made = folder.file("made.json", child.to_string());
        let [before, after] =
            ["before", "after"].map(|when| check(read(&path(&format!("{name}.{when}"))), &["--owners-from", &made]));
        let lacks =
            |checked: &Checked| checked.messages("rbac-finalizers").contains(&format!("lacks update on {plural}/"));
        assert_eq!([lacks(&before), lacks(&after)], [true, false], "{name}");
        certain += errors(&before).min(1);
    }
    assert_eq!(certain, 13);
}
