//! An SCC that `grant` writes admits its pod, and allows nothing that the pod can do without.

use clusterfit::cure::grant::grants;
use clusterfit::judge::check;
use clusterfit::model::{Input, Options, Severity, Verdict};
use clusterfit::text::Source;
use clusterfit_policy::model::stock;
use proptest::sample::subsequence;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

/// What a pod may ask for, each with its place in the pod's spec.
fn wishes() -> Vec<(&'static str, Value)> {
    vec![
        ("securityContext/runAsUser", json!(999)),
        ("initContainers/0/securityContext", json!({ "runAsUser": 0, "capabilities": { "drop": ["ALL"] } })),
        ("securityContext/fsGroup", json!(999)),
        ("securityContext/seLinuxOptions", json!({ "type": "spc_t" })),
        ("securityContext/sysctls", json!([{ "name": "net.core.somaxconn", "value": "1024" }])),
        ("securityContext/seccompProfile", json!({ "type": "RuntimeDefault" })),
        ("containers/0/securityContext/seccompProfile", json!({ "type": "Unconfined" })),
        ("containers/0/securityContext/capabilities", json!({ "add": ["IPC_LOCK", "NET_RAW"] })),
        ("containers/0/securityContext/allowPrivilegeEscalation", json!(true)),
        ("containers/0/ports", json!([{ "containerPort": 8080, "hostPort": 8080 }])),
        ("volumes/0", json!({ "name": "logs", "hostPath": { "path": "/var/log" } })),
        ("volumes/1", json!({ "name": "share", "nfs": { "server": "nas", "path": "/" } })),
        ("hostPID", json!(true)),
        ("hostIPC", json!(true)),
    ]
}

/// It needs nothing of root but what it asks for.
fn deployment(wishes: &[(&str, Value)]) -> Value {
    let mut spec = json!({
        "serviceAccountName": "web",
        "initContainers": [{ "name": "init", "image": "init", "securityContext": { "runAsNonRoot": true } }],
        "containers": [{ "name": "app", "image": "app", "securityContext": { "runAsNonRoot": true } }],
        "volumes": [{ "name": "a", "emptyDir": {} }, { "name": "b", "emptyDir": {} }],
    });
    for (place, value) in wishes {
        let slot = place.split('/').fold(&mut spec, |at, step| match step.parse::<usize>() {
            Ok(index) => &mut at[index],
            Err(_) => &mut at[step],
        });
        *slot = value.clone();
    }
    let metadata = json!({ "name": "web", "namespace": "shop" });
    json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": { "template": { "spec": spec } } })
}

fn input<'v>(objects: impl IntoIterator<Item = &'v Value>) -> Input {
    Input::parse([Source::new("objects", objects.into_iter().map(|object| format!("{object}\n")).collect())]).unwrap()
}

fn is_admitted(workload: &Value, granted: &[Value]) -> bool {
    let (input, options) = (input(granted.iter().chain([workload])), Options::default());
    check(&input, &options).unwrap().iter().all(|object| object.verdict == Verdict::Admitted)
}

/// The SCC with one allowance taken back, for each that it has beyond `restricted-v2`.
fn narrower(scc: &Value) -> Vec<Value> {
    let fields = stock::named("restricted-v2").unwrap().fields().into_iter();
    let base =
        Value::from_iter(fields.map(|(key, value)| (key, serde_json::from_str::<Value>(&value.to_string()).unwrap())));
    let rules =
        scc.as_object().unwrap().iter().filter(|(key, _)| !["apiVersion", "kind", "metadata"].contains(&key.as_str()));
    let mut variants = Vec::new();
    for (key, value) in rules.filter(|(key, value)| base[key] != **value) {
        let values = match value.as_array() {
            Some(items) => {
                let added = items.iter().filter(|item| !base[key].as_array().is_some_and(|stock| stock.contains(item)));
                added.map(|gone| Value::from_iter(items.iter().filter(|item| *item != gone).cloned())).collect()
            }
            None => vec![base[key].clone()],
        };
        variants.extend(values.into_iter().map(|value| {
            let mut variant = scc.clone();
            variant[key] = value;
            variant
        }));
    }
    variants
}

#[test]
fn the_cure_passes_and_fails_without_any_one_of_its_allowances() {
    let config = Config { cases: 120, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    let written = std::cell::Cell::new(0);
    let result = TestRunner::new(config).run(&subsequence(wishes(), 1..5), |wishes| {
        let (workload, options) = (deployment(&wishes), Options::default());
        let yaml = grants(&check(&input([&workload]), &options).unwrap(), Severity::Error).yaml;
        let printed = Input::parse([Source::new("grants", yaml.clone())]).unwrap();
        let mut granted: Vec<Value> = printed.manifests().map(|it| serde_json::from_str(&it.json).unwrap()).collect();
        assert!(is_admitted(&workload, &granted) && !yaml.contains("scc:privileged"), "{yaml}");
        if let Some(scc) = granted.first().filter(|first| first["kind"] == "SecurityContextConstraints").cloned() {
            written.set(written.get() + 1);
            assert!(["priority", "users", "groups"].iter().all(|key| scc[key].is_null()), "{yaml}");
            assert_eq!(
                granted[2]["subjects"],
                json!([{ "kind": "ServiceAccount", "name": "web", "namespace": "shop" }])
            );
            let sibling = input(granted.iter().chain([&deployment(&[])]));
            let taken = check(&sibling, &options).unwrap().pop().unwrap().choice.unwrap();
            assert_eq!(taken.profile, "restricted-v2", "another pod of the account is taken over by:\n{yaml}");
            // Where root keeps every UID, an assigned fsGroup would only change the modes of its files.
            let has_root = wishes.iter().any(|(_, value)| value["runAsUser"] == 0);
            for variant in narrower(&scc).into_iter().filter(|it| !has_root || it["fsGroup"] == scc["fsGroup"]) {
                granted[0] = variant;
                assert!(!is_admitted(&workload, &granted), "{yaml}\nis not needed: {}", granted[0]);
            }
        }
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(written.get() > 80, "only {} SCCs were written", written.get());
}

#[test]
fn an_scc_with_capabilities_that_the_pod_does_not_ask_for_is_not_the_least() {
    let workload = deployment(&[("securityContext/runAsUser", json!(1234))]);
    let granted = |field: &str, capability: &str| {
        let scc = json!({
            "apiVersion": "security.openshift.io/v1", "kind": "SecurityContextConstraints", "metadata": { "name": "vendor" },
            "runAsUser": { "type": "MustRunAs", "uid": 1234 }, "seLinuxContext": { "type": "MustRunAs" },
            "fsGroup": { "type": "MustRunAs" }, "supplementalGroups": { "type": "RunAsAny" }, "volumes": ["emptyDir", "projected"],
            "requiredDropCapabilities": ["ALL"], "seccompProfiles": ["runtime/default"],
            field: [capability],
        });
        let (input, options) = (input([&workload]), Options { existing: input([&scc]), ..Options::default() });
        grants(&check(&input, &options).unwrap(), Severity::Error).yaml
    };
    for field in ["allowedCapabilities", "defaultAddCapabilities"] {
        assert!(!granted(field, "SYS_ADMIN").contains("vendor"), "{field}");
    }
    let harmless = granted("defaultAddCapabilities", "NET_BIND_SERVICE");
    assert!(harmless.contains("vendor") && harmless.contains("NET_BIND_SERVICE in every container"), "{harmless}");
}
