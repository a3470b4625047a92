//! Annotations that make a webhook add a container with a fixed UID, which no manifest shows.

use clusterfit_policy::decision::{Finding, Outcome, Report};
use clusterfit_policy::rule::Rule;

use crate::judged::{Judged, JudgedObjects, Reports};

struct Injector {
    name: &'static str,
    annotation: &'static str,
    uid: u32,
    /// Any of these shows that the author has already dealt with the UID.
    overrides: &'static [&'static str],
}

const INJECTORS: [Injector; 3] = [
    Injector {
        name: "Vault",
        annotation: "vault.hashicorp.com/agent-inject",
        uid: 100,
        overrides: &[
            "vault.hashicorp.com/agent-set-security-context",
            "vault.hashicorp.com/agent-run-as-same-user",
            "vault.hashicorp.com/agent-run-as-user",
        ],
    },
    Injector {
        name: "Linkerd",
        annotation: "linkerd.io/inject",
        uid: 2102,
        overrides: &["config.linkerd.io/proxy-uid"],
    },
    Injector { name: "Istio", annotation: "sidecar.istio.io/inject", uid: 1337, overrides: &[] },
];

pub(super) fn run(judged: &JudgedObjects<'_>) -> Reports {
    let is_confined =
        |object: &Judged<'_>| object.choice.as_ref().is_some_and(|choice| choice.profile.starts_with("restricted"));
    let mut reports = Reports::new();
    for (position, Judged { manifest, pods, .. }) in judged.iter().filter(|(_, object)| is_confined(object)) {
        for pod in pods {
            let path = |key: &'static str| pod.metadata.clone().keys(&["annotations", key]);
            let value = |key| manifest.node().at(&path(key)).and_then(|node| node.text());
            for Injector { name, annotation, uid, overrides } in &INJECTORS {
                if matches!(value(annotation).as_deref(), Some("true" | "enabled"))
                    && overrides.iter().all(|key| value(key).is_none())
                {
                    let problem = format!(
                        "has {name} inject a container, by default with UID {uid}, which is outside any namespace's range"
                    );
                    let finding = Finding::new(Rule::SidecarInjection, path(annotation), problem);
                    let report = Report::new(
                        Outcome::Warned,
                        format!("{} may get no pods", manifest.identity.describe()),
                        vec![finding],
                    );
                    reports.push((
                        *position,
                        report.advice("configure the injector for OpenShift, so that it sets no fixed UID"),
                    ));
                }
            }
        }
    }
    reports
}
