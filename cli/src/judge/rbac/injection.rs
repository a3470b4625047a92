//! Annotations that make a webhook add a container with a fixed UID, which no manifest shows.

use clusterfit_policy::{Finding, Outcome, Rule};

use crate::model::{Judged, JudgedObjects, Pod, Report, Reports};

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

impl Injector {
    fn finding(&self, pod: &Pod) -> Option<Finding> {
        // Few pods have the annotation, and looking for its name is far cheaper than reading the pod.
        let annotations = pod.object.contains(self.annotation).then(|| pod.written().ok())??.metadata?.annotations?;
        let is_on = matches!(annotations.get(self.annotation)?.as_str(), "true" | "enabled");
        (is_on && !self.overrides.iter().any(|key| annotations.contains_key(*key))).then(|| {
            let Self { name, uid, .. } = self;
            let problem = format!(
                "has {name} inject a container, by default with UID {uid}, which is outside any namespace's range"
            );
            Finding::new(Rule::SidecarInjection, pod.metadata.clone().keys(&["annotations", self.annotation]), problem)
        })
    }
}

pub(super) fn run(judged: &JudgedObjects<'_>) -> Reports {
    let is_confined = |pod: &&Pod| pod.choice().is_some_and(|choice| choice.profile.starts_with("restricted"));
    let mut reports = Reports::new();
    for (position, Judged { manifest, pods, .. }) in judged.iter() {
        for pod in pods.iter().filter(is_confined) {
            for finding in INJECTORS.iter().filter_map(|injector| injector.finding(pod)) {
                let headline = format!("{} may get no pods", manifest.identity.describe());
                let report = Report::new(Outcome::Warned, headline, vec![finding]);
                reports.push((
                    *position,
                    report.advice("configure the injector for OpenShift, so that it sets no fixed UID"),
                ));
            }
        }
    }
    reports
}
