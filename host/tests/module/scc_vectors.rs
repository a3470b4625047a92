//! The answers of OpenShift's own admission code, for 1,200 pods.

use std::collections::BTreeSet;

use clusterfit_host::{FileCluster, Verdict};
use clusterfit_policy::model::stock;
use serde_json::{Value, json};

use crate::support::*;

pub struct Vector {
    pub case: Value,
    pub request: Value,
    pub settings: Value,
    pub cluster: FileCluster,
}

pub fn all() -> impl Iterator<Item = Vector> {
    vectors("scc").into_iter().map(|case| {
        let sent = &case["request"];
        let account = format!(
            "system:serviceaccount:{}:{}",
            text(&case["namespace"]["metadata"]["name"]),
            text(&sent["object"]["spec"]["serviceAccountName"])
        );
        let mut objects = vec![case["namespace"].clone()];
        objects.extend(items(&case["sccs"]).iter().filter(|scc| scc.is_object()).cloned());
        let cluster = FileCluster::new(&objects).unwrap();
        let (usable, requester) = (case["use"].clone(), sent["userInfo"]["username"].clone());
        // The vector's answers are complete, so not even system:masters has more.
        let cluster = cluster.intercepted(move |call| {
            let clusterfit_host::Call::CanI(question) = call else { return None };
            let review = &question.subject_access_review;
            let is_account =
                review.user == account && !review.groups.iter().flatten().any(|group| group == "system:authenticated");
            assert!(is_account || review.user == requester, "asked about {}", review.user);
            let allowed = items(&usable[if is_account { "serviceAccount" } else { "user" }])
                .contains(&json!(review.resource_attributes.name));
            Some(Ok(json!({ "allowed": allowed }).to_string()))
        });
        let mut request = create(&sent["object"], &sent["userInfo"]);
        request.as_object_mut().unwrap().extend(sent.as_object().unwrap().clone());
        let settings = json!({ "pods": { "action": "deny", "profiles": case["sccs"], "usableByAll": [] } });
        Vector { case, request, settings, cluster }
    })
}

impl Vector {
    fn assert_recorded(&self, verdict: &Verdict) {
        let (id, expect) = (&self.case["id"], &self.case["expect"]);
        assert_eq!(verdict.accepted, expect["allowed"], "{id}: {}", verdict.message);
        let mut admitted = self.request["object"].clone();
        json_patch::patch(
            &mut admitted,
            &serde_json::from_value::<json_patch::Patch>(expect["patch"].clone()).unwrap(),
        )
        .unwrap();
        let ours = verdict.patched.as_ref().unwrap_or(&self.request["object"]);
        assert!(*ours == admitted, "{id}: {}", json_patch::diff(ours, &admitted));
        if expect["scc"].is_string() {
            assert_eq!(ours["metadata"]["annotations"]["openshift.io/scc"], expect["scc"], "{id}");
        }
    }

    /// The vectors name the container even for a value that it inherits; we name the place where it is written.
    fn as_written(&self, path: &str) -> String {
        let Some((container, field)) = path.split_once("].securityContext.") else { return path.to_owned() };
        let key = field.split('.').next().unwrap();
        let is_written =
            |path: String| self.request["object"].pointer(&format!("/{}", path.replace(['.', '['], "/"))).is_some();
        let is_inherited = !is_written(format!("{container}.securityContext.{key}"))
            && is_written(format!("spec.securityContext.{key}"));
        if is_inherited { format!("spec.securityContext.{field}") } else { path.to_owned() }
    }
}

#[test]
fn every_vector_gives_the_recorded_verdict_winner_and_pod() {
    let mut count = 0;
    for vector in all() {
        vector.assert_recorded(&judge(&vector.request, &vector.settings, &vector.cluster));
        count += 1;
    }
    assert_eq!(count, 1200);
}

#[test]
fn sccs_from_the_cluster_give_the_same_answers_as_pasted_ones() {
    for vector in all().filter(|vector| items(&vector.case["sccs"]).iter().any(Value::is_object)) {
        let mut profiles = Vec::from_iter(items(&vector.case["sccs"]).iter().filter(|scc| scc.is_string()).cloned());
        profiles.push("cluster".into());
        let settings = merged(vector.settings.clone(), json!({ "pods": { "profiles": profiles } }));
        vector.assert_recorded(&judge(&vector.request, &settings, &vector.cluster));
    }
}

#[test]
fn rejections_name_the_recorded_cause_and_fields() {
    for vector in all().filter(|vector| vector.case["expect"]["allowed"] == false) {
        let (id, expect) = (&vector.case["id"], &vector.case["expect"]);
        let message = judge(&vector.request, &vector.settings, &vector.cluster).message;
        let found = findings(&message);
        match text(&expect["cause"]) {
            "" => {}
            "update-needs-mutation" => continue,
            cause => {
                let rule = match cause.split('-').next() {
                    Some("required") => "required-scc",
                    Some("namespace") => "namespace-range",
                    _ => "no-profile",
                };
                assert_eq!(found[0].0, rule, "{id}: {message}");
                continue;
            }
        }
        let (_, closest) = message.split_once("(profile ").expect(&message);
        let (closest, _) = closest.split_once(')').unwrap();
        // A further stock SCC explains nothing, so only those that someone wrote are named.
        for other in expect["violations"].as_object().unwrap().keys().filter(|name| *name != closest) {
            let is_named = message.contains(&format!("Profile {other} does not fit either"));
            assert_eq!(is_named, !stock::NAMES.contains(&other.as_str()), "{id}: {message}");
        }
        // An annotation may be where a seccomp profile is written; the vectors always name the field.
        let is_seccomp = |path: &str| path.contains("seccomp");
        let unfilled =
            Vec::from_iter(message.lines().filter(|line| line.contains("cannot be filled in")).flat_map(findings));
        let ours = BTreeSet::from_iter(
            found.iter().filter(|finding| !unfilled.contains(finding)).map(|(_, path)| path.to_string()),
        );
        let theirs =
            BTreeSet::from_iter(items(&expect["violations"][closest]).iter().map(|path| vector.as_written(text(path))));
        let comparable = |paths: BTreeSet<String>| {
            BTreeSet::from_iter(paths.into_iter().map(|path| if is_seccomp(&path) { "seccomp".into() } else { path }))
        };
        assert_eq!(comparable(ours), comparable(theirs), "{id}: {message}");
    }
}

#[test]
fn only_settings_with_an_incomplete_scc_are_invalid() {
    let is_incomplete = |scc: &Value| {
        let user = &scc["runAsUser"];
        (user["type"] == "MustRunAs" && user["uid"].is_null())
            || (user["type"] == "MustRunAsRange" && user["uidRangeMin"].is_null() != user["uidRangeMax"].is_null())
    };
    for Vector { case, settings, .. } in all() {
        let problem = MODULE.validate_settings(&settings).unwrap();
        assert_eq!(problem.is_some(), items(&case["sccs"]).iter().any(is_incomplete), "{}: {problem:?}", case["id"]);
    }
}
