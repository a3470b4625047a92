//! Whatever comes in, a verdict comes out, and it is of a size that Kubernetes passes on.

use clusterfit_host::story::{self, Story};
use clusterfit_host::{FileCluster, Verdict};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::scc_vectors;
use crate::support::*;

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| {
                pointers(member, format!("{here}/{}", key.replace('~', "~0").replace('/', "~1")), all)
            });
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| pointers(item, format!("{here}/{index}"), all))
        }
        _ => {}
    }
    all.push(here);
}

fn replaced(mut value: Value, node: &Index, replacement: &Value) -> Value {
    let mut all = Vec::new();
    pointers(&value, String::new(), &mut all);
    *value.pointer_mut(&all[node.index(all.len())]).unwrap() = replacement.clone();
    value
}

fn oddities() -> impl Strategy<Value = Value> {
    let nested = (0..100).fold(json!(1), |inner, _| json!([inner]));
    let texts = ["", "*", "0/0", "9-1", "4294967295/2", "a\nb\r\u{0}\u{1b}[2J", "\u{202e}é😀\u{2028}", "\"'$(x)\\"]
        .map(Value::from);
    let others = json!([null, true, 0, -1, i64::MAX, i64::MIN, u64::MAX, 1.5, 1e300, [], [null], [[]], [{}], {}, { "": {} }, "é".repeat(5000), nested]);
    select([&texts, items(&others)].concat())
}

fn assert_presentable(verdict: &Verdict) {
    assert!(verdict.accepted || !verdict.message.is_empty());
    assert!(
        verdict.message.len() <= 8192 && !verdict.message.contains(|c: char| c.is_control() && c != '\n'),
        "{}",
        verdict.message
    );
    assert!(
        verdict.warnings.iter().all(|warning| warning.len() <= 256 && !warning.contains(char::is_control)),
        "{:?}",
        verdict.warnings
    );
    assert!(verdict.warnings.concat().len() <= 4096);
}

/// Payloads that between them reach every check, each with its cluster.
fn samples() -> Vec<(Value, FileCluster)> {
    let payload = |request: &Value, settings: Value| json!({ "request": request, "settings": settings });
    let mut samples = Vec::new();
    for story in story::NAMES.map(|name| Story::load(name).unwrap()) {
        let settings = |action| merged(story.settings(action), json!({ "namespaces": { "pool": "1000-9999/100" } }));
        let scenes = story
            .requests
            .iter()
            .flat_map(|request| ["warn", "deny", "repair"].map(|action| payload(request, settings(action))));
        samples.extend(scenes.map(|payload| (payload, story.cluster.clone())));
    }
    for vector in scc_vectors::all().step_by(25) {
        let cluster = FileCluster::new([&vector.case["namespace"]]).unwrap().with_image("busybox:1.37", "1001");
        let settings = json!({ "pods": { "action": "repair", "usableByAll": ["restricted-v2", "nonroot-v2"], "images": { "lookup": true } } });
        samples.push((payload(&vector.request, merged(vector.settings, settings)), cluster));
    }
    let owned = vectors("owners").into_iter().step_by(20);
    samples.extend(
        owned.map(|case| {
            (payload(&case["request"], owners("repair")), FileCluster::new(items(&case["cluster"])).unwrap())
        }),
    );
    samples
}

#[test]
fn any_node_of_a_request_or_of_the_settings_may_have_another_shape() {
    let samples = samples();
    for_all(3000, (any::<Index>(), any::<Index>(), oddities()), |(sample, node, oddity)| {
        let (payload, cluster) = sample.get(&samples);
        assert_presentable(
            &MODULE.validate_bytes(replaced(payload.clone(), &node, &oddity).to_string().as_bytes(), cluster).unwrap(),
        );
    });
}

#[test]
fn any_node_of_a_host_answer_may_have_another_shape() {
    let samples = samples();
    for_all(1000, (any::<Index>(), any::<Index>(), oddities(), 0..3usize), |(sample, node, oddity, spared_calls)| {
        let (payload, cluster) = sample.get(&samples);
        let (honest, calls) = (cluster.clone(), std::sync::atomic::AtomicUsize::new(0));
        let odd = cluster.intercepted(move |call| {
            let answer = serde_json::from_str(&honest.answer(call).ok()?).unwrap();
            (calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) >= spared_calls)
                .then(|| Ok(replaced(answer, &node, &oddity).to_string()))
        });
        assert_presentable(&MODULE.validate_bytes(payload.to_string().as_bytes(), &odd).unwrap());
    });
}

#[test]
fn a_field_of_the_wrong_type_is_named_and_its_value_is_not() {
    let good = create(&pod(json!({})), &dana());
    let wrong = [
        (
            json!({ "object": { "spec": security(json!({ "runAsUser": "hunter2" })) } }),
            "request.object.spec.securityContext.runAsUser must be a whole number",
        ),
        (
            json!({ "object": { "spec": { "containers": ["hunter2"] } } }),
            "request.object.spec.containers[0] must be an object",
        ),
        (
            json!({ "object": { "metadata": { "ownerReferences": "hunter2" } } }),
            "request.object.metadata.ownerReferences must be a list",
        ),
        (json!({ "userInfo": { "groups": "hunter2" } }), "request.userInfo.groups must be a list"),
        (json!({ "operation": "hunter2" }), "request.operation must be one of"),
        (json!({ "operation": "UPDATE" }), "request.oldObject is missing"),
        (json!({ "object": null }), "request.object is missing"),
        (json!({ "kind": null }), "request.kind is missing"),
    ];
    for (change, expected) in wrong {
        let verdict = judge(&merged(good.clone(), change), &json!({}), &shop([]));
        verdict.is_rejected(&[expected]);
        assert!(!verdict.message.contains("hunter2"));
    }
}

#[test]
fn a_payload_that_is_no_request_is_rejected() {
    let whole = json!({ "request": create(&pod(json!({})), &dana()) }).to_string();
    let deep = format!("{{\"request\":{{\"options\":{}", "[".repeat(1 << 20));
    let truncated = (0..whole.len()).step_by(7).map(|end| &whole.as_bytes()[..end]);
    for payload in truncated.chain([b"\xff\xfe".as_slice(), b"{}", b"null", deep.as_bytes()]) {
        MODULE.validate_bytes(payload, &shop([])).unwrap().is_rejected(&["cannot read the request"]);
    }
}

#[test]
fn the_order_of_the_keys_does_not_matter() {
    let mut request = create(&pod(security(json!({ "runAsUser": 0 }))), &dana());
    let object = request.as_object_mut().unwrap().remove("object").unwrap();
    let payload = format!(
        r#"{{ "settings": {:#}, "request": {{ "object": {object:#}, {} }}"#,
        pods("deny"),
        &request.to_string()[1..]
    );
    MODULE.validate_bytes(payload.as_bytes(), &shop([])).unwrap().is_rejected(&["runAsUser is 0"]);
}

#[test]
fn empty_reversed_and_overflowing_ranges_admit_nobody() {
    let empty = ["0/0", "1/0", "9-1", "4294967295/2"].map(|block| (block, "the range is empty"));
    for (block, cause) in empty.into_iter().chain([("1/4294967296", "[namespace-range]")]) {
        let cluster = FileCluster::new([&namespace("shop", range(block, "s0:c1,c0"))]).unwrap();
        for changes in [json!({}), security(json!({ "runAsUser": 0 })), security(json!({ "runAsUser": 1 }))] {
            judge(&create(&pod(changes), &dana()), &pods("repair"), &cluster).is_rejected(&[cause]);
        }
    }
}

#[test]
fn five_hundred_bad_containers_get_a_readable_answer() {
    let containers =
        Vec::from_iter((0..500).map(|index| container(&format!("c{index}"), json!({ "runAsUser": 1001 }))));
    let request = create(&pod(json!({ "containers": containers })), &dana());
    let refused = judge(&request, &pods("deny"), &shop([]));
    refused.is_rejected(&["(container c0)", "and 470 more", "kubectl -n shop create rolebinding"]);
    for verdict in [refused, judge(&request, &pods("warn"), &shop([])), judge(&request, &pods("repair"), &shop([]))] {
        assert_presentable(&verdict);
    }
}

#[test]
fn two_mebibytes_are_patched_whole_and_more_containers_than_the_limit_are_refused() {
    let large = annotated(pod(json!({})), "notes", &"é\n".repeat(1 << 19));
    let verdict = judge(&create(&large, &dana()), &pods("deny"), &shop([]));
    assert_eq!(verdict.patched_at("$.metadata.annotations.notes"), large["metadata"]["annotations"]["notes"]);
    let crowd = pod(json!({ "containers": vec![json!({ "name": "a" }); 10_001] }));
    judge(&create(&crowd, &dana()), &pods("deny"), &shop([])).is_rejected(&["[limit-exceeded]", "10000"]);
}
