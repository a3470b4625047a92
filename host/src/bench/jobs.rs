//! What the benchmark sends.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::extremes;
use crate::requests::{create, merged, update};
use crate::{FileCluster, read_documents};

pub struct Job {
    pub name: String,
    pub request: Value,
    pub settings: Value,
    /// Present where the peer can do the same job.
    pub peer_settings: Option<Value>,
    pub cluster: FileCluster,
}

fn namespace(name: &str, block: usize) -> Value {
    let range = format!("{}/10000", 1_000_000_000 + block * 10_000);
    json!({
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {
            "name": name,
            "uid": "5b6f1a0e-52a4-4a43-9c52-0d0c3d3f8f11",
            "resourceVersion": "123456",
            "creationTimestamp": "2026-01-01T00:00:00Z",
            "labels": { "kubernetes.io/metadata.name": name },
            "annotations": {
                "openshift.io/sa.scc.uid-range": range,
                "openshift.io/sa.scc.supplemental-groups": range,
                "openshift.io/sa.scc.mcs": "s0:c27,c24",
            },
        },
        "spec": { "finalizers": ["kubernetes"] },
        "status": { "phase": "Active" },
    })
}

fn config_map(owners: usize, data: &str) -> Value {
    let owner = |index| json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": format!("web-{index}"), "uid": format!("{index}"), "blockOwnerDeletion": true });
    let metadata =
        json!({ "name": "web", "namespace": "shop", "ownerReferences": Vec::from_iter((0..owners).map(owner)) });
    json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": { "file": data } })
}

pub fn all() -> Result<Vec<Job>> {
    let file = read_documents("bench/requests.json")?.pop().context("bench/requests.json is empty")?;
    let shop = FileCluster::new([&namespace("shop", 75)])?;
    let job = |name: String, request: Value, settings: Value| Job {
        name,
        request,
        settings,
        peer_settings: None,
        cluster: shop.clone(),
    };
    let pods = |action| json!({ "pods": { "action": action } });
    let owners = |action| json!({ "owners": { "action": action } });
    let (pod, user) = (&file["requests"]["mutate"], &json!({ "username": "dana", "groups": ["system:authenticated"] }));

    let mut jobs = Vec::new();
    for (name, key) in [("accept", "accept"), ("reject", "reject"), ("patch", "mutate")] {
        let same = job(name.into(), file["requests"][key].clone(), file["settings"].clone());
        jobs.push(Job { peer_settings: Some(file["peerSettings"].clone()), ..same });
    }
    jobs.push(job("default SCCs: admit and patch".into(), pod.clone(), pods("deny")));
    jobs.push(job("default SCCs: reject".into(), file["requests"]["reject"].clone(), pods("deny")));
    jobs.push(job("default SCCs: repair".into(), file["requests"]["reject"].clone(), pods("repair")));
    jobs.push(job("200 image patterns".into(), pod.clone(), extremes::image_patterns(200)));
    jobs.push(job("owner: repair".into(), create(&config_map(1, ""), user), owners("repair")));
    let large = config_map(1, &"a line of configuration, forty bytes ..\n".repeat(25_000));
    jobs.push(job("1 MB ConfigMap, owners unchanged".into(), update(&large, &large, user), owners("repair")));

    for count in [100, 1000] {
        let containers = vec![pod["object"]["spec"]["containers"][0].clone(); count];
        let request = merged(pod.clone(), json!({ "object": { "spec": { "containers": containers } } }));
        jobs.push(job(format!("{count} containers"), request, pods("deny")));
    }
    for count in [6, 60] {
        jobs.push(job(format!("{count} references"), create(&config_map(count, ""), user), owners("repair")));
    }
    for count in [100, 1000] {
        let profile = |index: usize| json!({ "name": format!("p{index}"), "runAsUser": { "rule": "MustRunAs", "ranges": [{ "min": 1501 + index, "max": 9999 }] } });
        let settings = json!({ "pods": { "action": "deny", "profiles": Vec::from_iter((0..count).map(profile)) } });
        jobs.push(job(format!("{count} profiles, none fits"), file["requests"]["accept"].clone(), settings));
    }
    let crowd = Vec::from_iter((0..10_000).map(|block| namespace(&format!("team-{block}"), block * 7)));
    let request = create(&json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": "new" } }), user);
    let allocate = job(
        "a range among 10,000 namespaces".into(),
        request,
        json!({ "namespaces": { "pool": "1000000000-1999999999/10000" } }),
    );
    jobs.push(Job { cluster: FileCluster::new(&crowd)?, ..allocate });
    jobs.extend(extremes::all().into_iter().map(|(name, request, settings)| job(name.into(), request, settings)));
    Ok(jobs)
}
