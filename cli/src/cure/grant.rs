//! `clusterfit grant`: the least RBAC, and the narrowest SCCs, with which the input passes unchanged.

use std::collections::{BTreeMap, BTreeSet};

use clusterfit_policy::message::{DEFAULT_ACCOUNT_NOTE, clause};
use clusterfit_policy::settings::{Platform, ProfileSource, Settings};
use clusterfit_policy::text::{is_invisible, list};
use clusterfit_policy::{self as engine, Grant, NewScc, Outcome, Scc, Subject};
use serde_json::{Value, json};

use crate::model::{Cure, GrantTiming, INSTALLER, Identity, Judged, Report, Severity, UNNAMED_NAMESPACE, Verdict};
use crate::text::to_json;
use crate::text::yaml::print;

#[derive(Default)]
pub struct Grants {
    pub yaml: String,
    /// To be read before the YAML is applied.
    pub warnings: Vec<String>,
    /// The SCCs that go into `pods.profiles`, since plain Kubernetes has no such kind. The YAML has them as comments.
    pub profiles: Vec<Scc>,
}

/// Why a grant is needed, and from when on.
struct Need<'n> {
    timing: GrantTiming,
    cure: &'n engine::Cure,
    objects: Vec<&'n Identity>,
}

/// Of each report, the best way out that takes no edit.
pub fn best_grants<'o>(object: &'o Judged<'_>, failing: Severity) -> impl Iterator<Item = &'o Cure> {
    let reports = object.reports.iter().filter(move |report| Severity::of(report) >= failing);
    reports.filter_map(|report| report.cures.iter().find(|cure| cure.needs_no_edit()))
}

/// Whether the object is admitted, and a grant would give it nothing until it asks for more.
pub fn needs_an_edit_first(object: &Judged<'_>) -> bool {
    let has_only_such_cures = |report: &Report| {
        let mut cures = report.cures.iter().filter(|cure| !cure.edits.is_empty() && !cure.risks_data());
        cures.clone().all(|cure| !cure.is_repair) && cures.any(Cure::needs_admin)
    };
    object.verdict == Verdict::Admitted && object.reports.iter().any(has_only_such_cures)
}

pub fn grants(objects: &[Judged<'_>], failing: Severity) -> Grants {
    let mut result = Grants::default();
    let mut needs: BTreeMap<&Grant, Need<'_>> = BTreeMap::new();
    for object in objects {
        // Whether a pod needs an SCC, and which, depends on its images.
        let lacks_an_image = object.pods.iter().any(|pod| pod.has_unread_image)
            && object.reports.iter().any(|report| report.outcome == Outcome::Unanswered);
        for cure in best_grants(object, failing).filter_map(Cure::of_admission) {
            for grant in cure.grants() {
                if lacks_an_image && grant.scc().is_some() {
                    let name = object.manifest.identity.describe();
                    result.warnings.push(format!("{name} gets no SCC, because one of its images could not be read"));
                    continue;
                }
                let timing = object.manifest.stage.grant_timing();
                let need = needs.entry(grant).or_insert(Need { timing, cure, objects: Vec::new() });
                need.timing = need.timing.min(timing);
                need.objects.push(&object.manifest.identity);
            }
        }
    }
    let mut by_timing: BTreeMap<GrantTiming, Vec<&Grant>> = BTreeMap::new();
    needs.iter().for_each(|(grant, need)| by_timing.entry(need.timing).or_default().push(grant));

    for (timing, grants) in by_timing {
        let by_subject = grants.chunk_by(|a, b| a.subject == b.subject);
        for grant in by_subject.flat_map(|grants| Grant::merge(grants.iter().copied().cloned())) {
            // Only the grants of SCCs are never merged, and have more to say than their rule does.
            result.add(&grant, timing, grant.scc().and_then(|_| needs.get(&grant)));
        }
    }
    result.warnings.sort();
    result.warnings.dedup();
    result
}

impl Grants {
    fn add(&mut self, grant: &Grant, timing: GrantTiming, need: Option<&Need<'_>>) {
        let new_scc = need.and_then(|need| if let engine::Cure::NewScc(new) = need.cure { Some(&**new) } else { None });
        let warnings = warnings(grant, new_scc);
        let mut comments = Vec::from_iter(warnings.iter().map(|warning| format!("warning: {warning}")));
        comments.push(match need {
            Some(need) => {
                let objects = BTreeSet::from_iter(need.objects.iter().map(|object| object.describe()));
                format!("For {}: {}.", list(&objects), clause(need.cure))
            }
            None => format!("A cluster admin must apply this. It gives {} {}.", grant.subject, grant.permission),
        });
        let annotations = timing.annotations();
        let mut documents = grant.manifests(&annotations);
        if let Some(NewScc { scc, is_for_settings, .. }) = new_scc {
            let document = print::block(&scc_manifest(scc, &annotations), "\n");
            if *is_for_settings {
                comments.extend(document.lines().map(|line| format!("  {line}")));
                self.profiles.push(scc.clone());
            } else {
                documents = format!("{document}\n{documents}");
            }
        }
        let comments: String = comments.iter().map(|line| format!("# {}\n", line.replace(is_invisible, " "))).collect();
        self.yaml += &format!("---\n{comments}{}", documents.trim_start_matches("---\n"));
        self.warnings.extend(warnings);
    }

    /// Makes the settings what they are once these grants are applied.
    pub fn add_profiles_to(&self, settings: &mut Settings) {
        if !self.profiles.is_empty() {
            let present = settings.pods.profile_sources(Platform::Kubernetes).iter().cloned();
            let added = self.profiles.iter().map(|scc| ProfileSource::Scc(Box::new(scc.clone())));
            settings.pods.profiles = Some(present.chain(added).collect());
        }
    }
}

fn scc_manifest(scc: &Scc, annotations: &[(&str, String)]) -> Value {
    let mut manifest = json!({
        "apiVersion": "security.openshift.io/v1",
        "kind": "SecurityContextConstraints",
        "metadata": { "name": scc.name.as_ref() },
    });
    for (key, value) in annotations {
        manifest["metadata"]["annotations"][key] = value.as_str().into();
    }
    for (key, value) in scc.fields() {
        manifest[key] = to_json(&value);
    }
    manifest
}

fn warnings(grant: &Grant, new_scc: Option<&NewScc>) -> Vec<String> {
    let subject = &grant.subject;
    let mut warnings = Vec::new();
    if grant.scc() == Some("privileged") {
        warnings.push(format!("privileged gives {subject} control of every node that it runs on"));
    }
    if subject.is_default_account() {
        warnings.push(DEFAULT_ACCOUNT_NOTE.to_owned());
    }
    if new_scc.is_some_and(|new| new.is_for_settings) {
        warnings
            .push("plain Kubernetes has no SCC objects, so add each SCC in the comments to pods.profiles".to_owned());
    }
    if *subject == Subject::User(INSTALLER.into()) {
        warnings.push(format!("{INSTALLER} stands for whoever sends the objects; name that user with --as"));
    }
    let is_unnamed = matches!(subject, Subject::ServiceAccount { namespace, .. } if namespace == UNNAMED_NAMESPACE);
    if is_unnamed || grant.permission.namespace.as_deref() == Some(UNNAMED_NAMESPACE) {
        warnings.push(format!(
            "{UNNAMED_NAMESPACE} stands for the namespace that you install into; name it with --namespace"
        ));
    }
    warnings
}
