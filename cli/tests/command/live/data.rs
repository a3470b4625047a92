//! A claim that exists may hold data, for `--live` and for `why`.

use serde_json::{Value, json};

use super::objects::*;
use super::server::{Server, status};

fn stateful_set(spec: Value) -> Value {
    let claims = json!({ "spec": { "volumeClaimTemplates": [{ "metadata": { "name": "data" } }] } });
    with(workload("StatefulSet", "web", spec), claims)
}

fn claim(name: &str) -> Value {
    object("v1", "PersistentVolumeClaim", name, json!({}))
}

fn cures(server: &Server) -> Vec<String> {
    let run = server.run(&["why", "-o", "json"], "");
    let answer: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let cures = answer["stuck"][0]["cures"].as_array().unwrap();
    cures.iter().map(|cure| cure["summary"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn fix_keeps_the_ids_if_a_claim_of_the_templates_exists_or_cannot_be_seen() {
    let input = with(stateful_set(runs_as(999)), json!({ "metadata": { "uid": null } })).to_string();
    let hiding = Server::with(shop([]), |it| it.path.ends_with("claims").then(|| status(403, "dana cannot list")));
    let waiting = json!({ "claimRef": { "namespace": "shop", "name": "data-web-0" } });
    let restored =
        object("v1", "PersistentVolume", "rows", json!({ "metadata": { "namespace": null }, "spec": waiting }));
    let cases = [
        (Server::new(shop([restored])), true, "data-web-0"),
        (Server::new(shop([claim("data-web-0")])), true, "the claim data-web-0 exists"),
        (hiding, true, "you may not list the namespace's claims"),
        (Server::new(shop([claim("data-api-0")])), false, "has none of its claims yet"),
        (Server::new(shop([claim("data-web-0"), stateful_set(json!({}))])), false, "the assigned ones"),
    ];
    for (server, stays, reason) in cases {
        let run = server.run(&["fix", "--live", "-"], &input);
        assert!(run.stdout.contains("runAsUser") == stays && run.stderr.contains(reason), "{run:?}");
    }
}

#[test]
fn why_offers_the_grant_first_and_the_removal_last_with_its_loss() {
    let mounting = json!({ "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "rows" } }] });
    let of_deployment = refused("web", with(runs_as(1001), mounting), SCC_REFUSAL);
    let of_set = [stateful_set(runs_as(1001)), event("apps/v1", "StatefulSet", "web", "FailedCreate", SCC_REFUSAL)];
    for objects in [of_deployment, of_set] {
        let server = Server::new(shop(objects.into_iter().chain([claim("rows"), claim("data-web-0")])));
        let [grant, user_namespace, removal] = cures(&server).try_into().unwrap();
        assert!(grant.starts_with("bind the SCC nonroot-v2") && !grant.contains("locked out"), "{grant}");
        assert!(user_namespace.contains("hostUsers") && user_namespace.contains("for good"), "{user_namespace}");
        assert!(removal.starts_with("remove spec.template") && removal.contains("locked out"), "{removal}");
    }
}

#[test]
fn why_runs_an_image_as_its_own_user_before_it_assigns_one() {
    let message =
        "container has runAsNonRoot and image has non-numeric user (postgres), cannot verify user is non-root";
    let [_, pod] = with_pod("nonroot-v2", json!({}), waiting("CreateContainerConfigError", message));
    let objects = [stateful_set(json!({})), pod, bound_to("system:openshift:scc:nonroot-v2")];
    let first = |claims: &[Value]| cures(&Server::new(shop([&objects[..], claims].concat())));
    assert!(first(&[])[0].contains("assigned UID"));
    let with_data = first(&[claim("data-web-0")]);
    assert!(with_data[0].contains("the image's USER") && with_data[1].contains("out of reach"), "{with_data:?}");
}
