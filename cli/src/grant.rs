//! `clusterfit grant`: the least RBAC with which the input passes unchanged.

use std::collections::BTreeMap;

use clusterfit_policy::decision::Remedy;
use clusterfit_policy::grant::{Grant, Subject};

use crate::input::GrantTiming;
use crate::judged::Judged;
use crate::offline::UNNAMED_NAMESPACE;
use crate::options::INSTALLER;
use crate::report::Severity;

pub struct Grants {
    pub yaml: String,
    /// To be read before the YAML is applied.
    pub warnings: Vec<String>,
}

pub fn grants(objects: &[Judged<'_>], failing: Severity) -> Grants {
    let mut earliest: BTreeMap<Grant, GrantTiming> = BTreeMap::new();
    for object in objects {
        let remedies =
            object.reports.iter().filter(|report| Severity::of(report) >= failing).flat_map(|report| &report.remedies);
        for grant in remedies.filter(|remedy| matches!(remedy, Remedy::Grant(..))).flat_map(Remedy::grants) {
            let timing = earliest.entry(grant.clone()).or_insert(GrantTiming::WithRelease);
            *timing = object.manifest.stage.grant_timing().min(*timing);
        }
    }
    let mut by_timing: BTreeMap<GrantTiming, Vec<Grant>> = BTreeMap::new();
    earliest.into_iter().for_each(|(grant, timing)| by_timing.entry(timing).or_default().push(grant));

    let mut result = Grants { yaml: String::new(), warnings: Vec::new() };
    for (timing, grants) in by_timing {
        for grant in Grant::merge(grants) {
            let warnings = warnings(&grant);
            let annotations = timing.annotations();
            let manifests =
                grant.manifests(&Vec::from_iter(annotations.iter().map(|(key, value)| (*key, value.as_str()))));
            let comments: String = warnings.iter().map(|warning| format!("# warning: {warning}\n")).collect();
            result.yaml += &manifests.replacen("---\n", &format!("---\n{comments}"), 1);
            result.warnings.extend(warnings);
        }
    }
    result.warnings.sort();
    result.warnings.dedup();
    result
}

fn warnings(grant: &Grant) -> Vec<String> {
    let mut warnings = Vec::new();
    if grant.scc() == Some("privileged") {
        warnings.push(format!("privileged gives {} control of every node that it runs on", grant.subject));
    }
    if grant.subject == Subject::User(INSTALLER.into()) {
        warnings.push(format!("{INSTALLER} stands for whoever sends the objects; name that user with --as"));
    }
    let is_unnamed =
        matches!(&grant.subject, Subject::ServiceAccount { namespace, .. } if namespace == UNNAMED_NAMESPACE);
    if is_unnamed || grant.permission.namespace.as_deref() == Some(UNNAMED_NAMESPACE) {
        warnings.push(format!(
            "{UNNAMED_NAMESPACE} stands for the namespace that you install into; name it with --namespace"
        ));
    }
    warnings
}
