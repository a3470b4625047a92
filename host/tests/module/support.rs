//! Objects one edit away from good ones, and the module to send them to.

use std::io::BufReader;
use std::sync::LazyLock;

pub use clusterfit_host::requests::{create, merged, update};
use clusterfit_host::{Call, FileCluster, Module, Verdict, in_repository};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

pub static MODULE: LazyLock<Module> = LazyLock::new(|| Module::load(&in_repository("policy.wasm")).unwrap());

pub const FIRST_UID: i64 = 1_000_750_000;
pub const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";
pub const GROUP_RANGE: &str = "openshift.io/sa.scc.supplemental-groups";
pub const MCS: &str = "openshift.io/sa.scc.mcs";

pub fn judge(request: &Value, settings: &Value, cluster: &FileCluster) -> Verdict {
    MODULE.validate(request, settings, cluster).unwrap()
}

pub fn vectors(name: &str) -> Vec<Value> {
    let file = std::fs::File::open(in_repository(format!("test_data/vectors/{name}.jsonl.gz"))).unwrap();
    let lines = serde_json::Deserializer::from_reader(BufReader::new(flate2::read::GzDecoder::new(file)));
    lines.into_iter().map(Result::unwrap).collect()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn user(name: &str) -> Value {
    json!({ "username": name, "groups": ["system:authenticated"] })
}

pub fn dana() -> Value {
    user("dana")
}

pub fn auditor() -> Value {
    json!({})
}

pub fn pods(action: &str) -> Value {
    json!({ "pods": { "action": action } })
}

pub fn owners(action: &str) -> Value {
    json!({ "owners": { "action": action } })
}

pub fn validating(settings: Value) -> Value {
    merged(settings, json!({ "phase": "validating" }))
}

pub fn on_openshift(settings: Value) -> Value {
    let defaults = json!({ "profiles": ["defaults"], "usableByAll": ["restricted-v2"] });
    merged(json!({ "platform": "openshift", "pods": defaults }), settings)
}

pub fn namespace(name: &str, annotations: Value) -> Value {
    json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name, "annotations": annotations } })
}

pub fn range(block: &str, mcs: &str) -> Value {
    json!({ UID_RANGE: block, GROUP_RANGE: block, MCS: mcs })
}

/// The namespace `shop` with its range, and these objects.
pub fn shop(objects: impl IntoIterator<Item = Value>) -> FileCluster {
    let objects =
        Vec::from_iter([namespace("shop", range("1000750000/10000", "s0:c27,c24"))].into_iter().chain(objects));
    FileCluster::new(&objects).unwrap()
}

/// A ClusterRole with one rule, bound cluster-wide to a user.
pub fn allow(user: &str, verb: &str, group: &str, resource: &str, names: &[&str]) -> [Value; 2] {
    let name = format!("{user}-{verb}-{resource}");
    let object =
        |kind| json!({ "apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": { "name": name } });
    let rule = json!({ "verbs": [verb], "apiGroups": [group], "resources": [resource], "resourceNames": names });
    let binding =
        json!({ "roleRef": { "kind": "ClusterRole", "name": name }, "subjects": [{ "kind": "User", "name": user }] });
    [merged(object("ClusterRole"), json!({ "rules": [rule] })), merged(object("ClusterRoleBinding"), binding)]
}

pub fn allow_sccs(user: &str, sccs: &[&str]) -> [Value; 2] {
    allow(user, "use", "security.openshift.io", "securitycontextconstraints", sccs)
}

/// The account that [`spec`] runs as.
pub const WEB: &str = "system:serviceaccount:shop:web";

pub fn container(name: &str, security: Value) -> Value {
    json!({ "name": name, "image": format!("example.com/{name}:1"), "securityContext": security })
}

pub fn spec(changes: Value) -> Value {
    merged(
        json!({ "serviceAccountName": "web", "containers": [{ "name": "app", "image": "example.com/app:1" }] }),
        changes,
    )
}

pub fn pod(changes: Value) -> Value {
    json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "web", "namespace": "shop" }, "spec": spec(changes) })
}

pub fn workload(api_version: &str, kind: &str, changes: Value) -> Value {
    let metadata = json!({ "name": "web", "namespace": "shop" });
    json!({ "apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": { "template": { "spec": spec(changes) } } })
}

pub fn deployment(changes: Value) -> Value {
    workload("apps/v1", "Deployment", changes)
}

pub fn security(context: Value) -> Value {
    json!({ "securityContext": context })
}

pub fn annotated(object: Value, key: &str, value: &str) -> Value {
    let metadata = json!({ "metadata": { "annotations": { key: value } } });
    let is_workload = object["spec"]["template"].is_object();
    merged(object, if is_workload { json!({ "spec": { "template": metadata } }) } else { metadata })
}

pub fn reference(api_version: &str, kind: &str, name: &str, blocks: bool) -> Value {
    json!({ "apiVersion": api_version, "kind": kind, "name": name, "uid": format!("uid-{name}"), "blockOwnerDeletion": blocks })
}

pub fn config_map(references: impl IntoIterator<Item = Value>) -> Value {
    let metadata = json!({ "name": "child", "namespace": "shop", "ownerReferences": Vec::from_iter(references) });
    json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata })
}

/// The cluster, with a cache that still says no to every question.
pub fn with_stale_cache(cluster: &FileCluster) -> FileCluster {
    cluster.intercepted(|call| {
        matches!(call, Call::CanI(question) if !question.disable_cache).then(|| Ok(r#"{"allowed":false}"#.into()))
    })
}

/// The rule id and the path of each finding in a message.
pub fn findings(message: &str) -> Vec<(&str, &str)> {
    let findings = message.lines().filter_map(|line| line.trim_start().strip_prefix('[')?.split_once("] "));
    findings.map(|(rule, rest)| (rule, rest.split(' ').next().unwrap_or_default())).collect()
}

/// The RBAC objects at the end of a message.
pub fn rbac_in(message: &str) -> Vec<Value> {
    let yaml = &message[message.find("\n---\n").expect(message)..];
    clusterfit_host::documents(&clusterfit::text::Source::new("message", yaml.to_owned())).unwrap()
}

pub trait Expect {
    /// Rejected, with each of these in the message.
    fn is_rejected(&self, fragments: &[&str]);
    /// Accepted with no patch and no warning.
    fn is_untouched(&self);
    /// Accepted with no patch, and with each of these in the warnings.
    fn only_warns(&self, fragments: &[&str]);
    /// The one value at this JSONPath of the patched object, or null if there is none.
    fn patched_at(&self, path: &str) -> Value;
}

impl Expect for Verdict {
    #[track_caller]
    fn is_rejected(&self, fragments: &[&str]) {
        assert!(!fragments.is_empty(), "a rejection for any cause at all proves little");
        assert!(!self.accepted && self.patched.is_none(), "{self:#?}");
        for fragment in fragments {
            assert!(self.message.contains(fragment), "no {fragment:?} in:\n{}", self.message);
        }
    }

    #[track_caller]
    fn is_untouched(&self) {
        assert!(self.accepted && self.patched.is_none() && self.warnings.is_empty(), "{self:#?}");
    }

    #[track_caller]
    fn only_warns(&self, fragments: &[&str]) {
        assert!(self.accepted && self.patched.is_none(), "{self:#?}");
        for fragment in fragments {
            assert!(self.warnings.concat().contains(fragment), "no {fragment:?} in {:#?}", self.warnings);
        }
    }

    #[track_caller]
    fn patched_at(&self, path: &str) -> Value {
        let Some(patched) = self.patched.as_ref().filter(|_| self.accepted) else { panic!("not patched: {self:#?}") };
        match jsonpath_lib::select(patched, path).unwrap().as_slice() {
            [] => Value::Null,
            [value] => (*value).clone(),
            many => panic!("{path} matches {many:?}"),
        }
    }
}

/// Checks a property on the same cases in every run.
pub fn for_all<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    let checked = TestRunner::new(config).run(&strategy, |value| {
        check(value);
        Ok(())
    });
    checked.unwrap_or_else(|failure| panic!("{failure}"));
}
