//! The files around the module agree with it and with one another.

use std::collections::BTreeSet;

use clusterfit_host::story::{self, Story};
use clusterfit_host::{Module, generated, in_repository, read_documents};
use clusterfit_policy::Source as Lookup;
use clusterfit_policy::model::stock;
use serde_json::{Value, json};

use crate::support::*;

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap_or_default()
}

fn metadata() -> Value {
    read_documents("metadata.yml").unwrap().remove(0)
}

fn deployed() -> Vec<Value> {
    ["kubernetes", "openshift"]
        .iter()
        .flat_map(|name| read_documents(format!("deploy/{name}/manifests.yaml")).unwrap())
        .collect()
}

fn policies() -> Vec<Value> {
    deployed().into_iter().filter(|object| object["kind"] == "ClusterAdmissionPolicy").collect()
}

#[test]
fn no_generated_file_is_stale() {
    for (path, text) in generated::files(&MODULE).unwrap() {
        assert!(read(&path) == text, "{path} is stale; run `make generate`");
    }
}

#[test]
fn every_version_and_address_is_the_same() {
    let annotations = &metadata()["annotations"];
    let (version, address) = (env!("CARGO_PKG_VERSION"), text(&annotations["io.kubewarden.policy.ociUrl"]));
    assert_eq!(annotations["io.kubewarden.policy.version"], version);
    let chart = read_documents("deploy/chart/Chart.yaml").unwrap().remove(0);
    assert_eq!([&chart["version"], &chart["appVersion"]], [version; 2]);
    assert_eq!(read_documents("helm-plugin/plugin.yaml").unwrap()[0]["version"], version);
    assert!(
        read("Makefile").contains(&format!("EXAMPLE_REGISTRY := {}\n", address.strip_suffix("/clusterfit").unwrap()))
    );
    policies()
        .iter()
        .for_each(|policy| assert_eq!(policy["spec"]["module"], format!("registry://{address}:v{version}")));
}

#[test]
fn the_metadata_names_what_the_module_reads_and_has_rules_that_the_audit_can_use() {
    let metadata = metadata();
    let read_kinds = [Lookup::Namespaces, Lookup::Crds, Lookup::Sccs, Lookup::Claims]
        .map(|source| json!({ "apiVersion": source.resource().0, "kind": source.resource().1 }));
    assert_eq!(items(&metadata["contextAwareResources"]), read_kinds);
    for rule in items(&metadata["rules"]) {
        assert!(!rule.to_string().contains('*'));
        assert!(
            !items(&rule["operations"]).contains(&json!("CREATE")) || !rule["resources"].to_string().contains('/'),
            "{rule}"
        );
    }
}

#[test]
fn each_deployed_policy_has_valid_settings_for_its_phase() {
    for policy in policies() {
        let spec = &policy["spec"];
        assert_eq!(MODULE.validate_settings(&spec["settings"]).unwrap(), None);
        assert_eq!(spec["settings"]["phase"] == "validating", spec["mutating"] == false);
    }
}

#[test]
fn without_the_label_only_a_chosen_range_and_a_repaired_workload_depend_on_the_server() {
    let needs_the_label = json!({ "key": "clusterfit/mode", "operator": "In", "values": ["enforce"] });
    let mut policies = policies();
    policies.retain(|it| !items(&it["spec"]["namespaceSelector"]["matchExpressions"]).contains(&needs_the_label));
    let names = |key: &str, value: Value| {
        BTreeSet::from_iter(
            policies.iter().filter(|it| it["spec"][key] != value).map(|it| text(&it["metadata"]["name"])),
        )
    };
    let closed = BTreeSet::from(["clusterfit-chosen-ranges", "clusterfit-pods-keep"]);
    assert_eq!(names("failurePolicy", json!("Ignore")), closed);
    assert_eq!(names("timeoutSeconds", json!(2)), closed);
    assert_eq!(&names("mode", json!("monitor")) - &closed, BTreeSet::from(["clusterfit-namespaces"]));
}

#[test]
fn each_built_in_scc_has_a_role_and_no_kustomization_has_one_of_them() {
    let names = |objects: Vec<Value>| {
        let roles = objects.into_iter().filter(|object| object["kind"] == "ClusterRole");
        BTreeSet::from_iter(roles.map(|role| text(&role["metadata"]["name"]).to_owned()))
    };
    assert_eq!(names(read_documents("deploy/scc-roles.yaml").unwrap()), stock::NAMES.map(stock::cluster_role).into());
    assert_eq!(Vec::from_iter(names(deployed())), ["clusterfit"]);
}

#[test]
fn the_policy_server_is_a_release() {
    let server = deployed().into_iter().find(|object| object["kind"] == "PolicyServer").unwrap();
    let version = text(&server["spec"]["image"]).rsplit_once(":v").unwrap().1;
    assert!(version.split('.').all(|part| part.parse::<u32>().is_ok()), "{version}");
}

#[test]
fn the_demos_interpreter_gives_the_same_verdicts_as_kubewardens_runtime() {
    let interpreted = Module::interpret(&in_repository("policy.wasm")).unwrap();
    for story in story::NAMES.map(|name| Story::load(name).unwrap()) {
        let (request, settings) = (&story.requests[0], story.settings("repair"));
        let [ours, theirs] = [&interpreted, &MODULE].map(|module| module.validate(request, &settings, &story.cluster));
        assert_eq!(format!("{:?}", ours.unwrap()), format!("{:?}", theirs.unwrap()));
    }
}

#[test]
fn every_answer_to_a_question_of_the_ui_is_a_valid_setting() {
    for question in items(&read_documents("questions-ui.yml").unwrap()[0]["questions"]) {
        for answer in items(&question["options"]).iter().chain([&question["default"]]) {
            let settings =
                text(&question["variable"]).rsplit('.').fold(answer.clone(), |inner, key| json!({ key: inner }));
            assert_eq!(MODULE.validate_settings(&settings).unwrap(), None, "{settings}");
        }
    }
}

/// The schema is derived from the types, but the module reads their keys through a list of its own.
#[test]
fn the_schema_has_exactly_the_keys_that_the_module_accepts() {
    fn compare(root: &Value, schema: &Value, wrap: &dyn Fn(Value) -> Value) -> usize {
        let mut compared = 0;
        if let Some(pointer) = text(&schema["$ref"]).strip_prefix('#') {
            compared += compare(root, root.pointer(pointer).unwrap(), wrap);
        }
        compared += items(&schema["anyOf"]).iter().map(|choice| compare(root, choice, wrap)).sum::<usize>();
        compared += schema.get("items").map_or(0, |item| compare(root, item, &|inner| wrap(json!([inner]))));
        let Some(properties) = schema["properties"].as_object() else { return compared };
        let message = MODULE.validate_settings(&wrap(json!({ "nonsense": 1 }))).unwrap().unwrap();
        let accepted = message.split_once("accepted: ").expect(&message).1.split(", ");
        assert_eq!(BTreeSet::from_iter(accepted), BTreeSet::from_iter(properties.keys().map(String::as_str)));
        compared
            + 1
            + properties
                .iter()
                .map(|(key, member)| compare(root, member, &|inner| wrap(json!({ key: inner }))))
                .sum::<usize>()
    }
    let schema = generated::schema();
    assert_eq!(compare(&schema, &schema, &|settings| settings), 18);
}
