//! Finds the pod templates of a workload, and passes over those that an update leaves alone.

use std::collections::BTreeMap;

use super::case::{Case, Role};
use super::pod::{Pod, Site};
use super::spec::{Container, PodSpec};
use super::trial::Writable;
use crate::admission::Context;
use crate::decision::Decision;
use crate::json::{Path, Raw, ReadError, Selector, read_struct};
use crate::object::{Metadata, Object};
use crate::request::Kind;
use crate::settings::{Action, Layout, Pods, TemplateLocation};

const MAX_TEMPLATES: usize = 128;
const IN_SPEC: &[&str] = &["spec", "template"];
const BUILT_IN: [(&str, &str, &[&str]); 8] = [
    ("apps", "Deployment", IN_SPEC),
    ("apps", "ReplicaSet", IN_SPEC),
    ("apps", "StatefulSet", IN_SPEC),
    ("apps", "DaemonSet", IN_SPEC),
    ("batch", "Job", IN_SPEC),
    ("batch", "CronJob", &["spec", "jobTemplate", "spec", "template"]),
    ("", "ReplicationController", IN_SPEC),
    ("apps.openshift.io", "DeploymentConfig", IN_SPEC),
];

/// Where objects of this kind keep pods.
pub fn template_locations(kind: &Kind<'_>, settings: &Pods) -> Vec<TemplateLocation> {
    let built_in = BUILT_IN.iter().filter(|(group, name, _)| kind.is(group, name));
    let built_in =
        built_in.map(|(_, _, keys)| TemplateLocation { path: Selector::children(keys), ..TemplateLocation::default() });
    built_in
        .chain(settings.templates.iter().filter(|location| kind.is(&location.api_group, &location.kind)).cloned())
        .collect()
}

#[derive(Default)]
struct Template<'a> {
    metadata: Metadata<'a>,
    spec: PodSpec<'a>,
}
read_struct!(Template<'a> { "metadata" => metadata, "spec" => spec });

/// A template that has been found but not yet read.
struct Found<'a> {
    raw: Raw<'a>,
    layout: Layout,
    claim_templates: Option<Path>,
}

impl<'a> Found<'a> {
    fn all(object: &Object<'a>, locations: &[TemplateLocation]) -> Result<BTreeMap<Path, Self>, ReadError> {
        let mut found = BTreeMap::new();
        for TemplateLocation { path: selector, layout, .. } in locations {
            let (holder, keys): (_, &[&str]) = match layout {
                Layout::Template => (selector.clone().parent(), &["volumeClaimTemplates"]),
                Layout::Inline => (selector.clone(), &["storage", "volumeClaimTemplate"]),
            };
            let mut claims: Vec<(Path, Raw<'_>)> = holder.then(keys).select(object.raw).unwrap_or_default();
            claims.retain(|(_, raw)| !raw.is_empty_list());
            let claims: BTreeMap<Path, Path> =
                claims.into_iter().map(|(path, _)| (path.ancestor(keys.len()), path)).collect();
            for (path, raw) in selector.select(object.raw)? {
                let claim_templates = claims.get(&path.ancestor(usize::from(*layout == Layout::Template))).cloned();
                found.insert(path, Self { raw, layout: *layout, claim_templates });
            }
        }
        Ok(found)
    }

    fn read(&self, path: &Path) -> Result<(Template<'a>, Site), ReadError> {
        let (metadata, spec) = self.layout.metadata_and_spec(path.clone());
        let template = match self.layout {
            Layout::Template => self.raw.parse(),
            Layout::Inline => self.read_inline(),
        };
        let mut template: Template<'a> = template.map_err(|error| error.under(path.clone()))?;
        // The operator adds a container, which inherits the pod's settings.
        if self.layout == Layout::Inline || template.spec.containers.is_empty() {
            template.spec.containers.push(Container::default());
        }
        Ok((template, Site { metadata, spec, claim_templates: self.claim_templates.clone() }))
    }

    fn read_inline(&self) -> Result<Template<'a>, ReadError> {
        let metadata = Selector::children(&["podMetadata"]).select(self.raw)?.pop().map(|(_, metadata)| metadata);
        Ok(Template { metadata: metadata.unwrap_or_default(), spec: self.raw.parse()? })
    }
}

fn pod<'p>((template, site): &'p (Template<'p>, Site)) -> Pod<'p> {
    Pod { annotations: &template.metadata.annotations, spec: &template.spec, site }
}

pub(super) fn check(context: &Context<'_>, action: Action, decision: &mut Decision) -> Result<(), ReadError> {
    let request = context.request;
    let kind = &request.kind;
    // Its Deployment would not recognise a changed template, and would create ReplicaSets without end.
    let is_managed_replica_set = (kind.is("apps", "ReplicaSet") || kind.is("", "ReplicationController"))
        && request.object.metadata.has_controller();
    let locations = template_locations(kind, &context.settings.pods);
    if locations.is_empty() || is_managed_replica_set || !request.subresource.is_empty() {
        return Ok(());
    }
    let stored = request.old_object.as_ref().map(|old| Found::all(old, &locations)).transpose();
    let (mut changed, stored) = match (Found::all(&request.object, &locations), stored) {
        // It was stored in this shape, and must still be possible to clean up.
        (Err(error), Err(before)) if error == before => return Ok(()),
        (found, stored) => (found?, stored.ok().flatten().unwrap_or_default()),
    };
    // The command is asked whether the pods will run, not whether the update goes through.
    changed.retain(|path, found| context.is_offline() || stored.get(path).is_none_or(|old| found.raw != old.raw));
    if let Some(path) = changed.keys().nth(MAX_TEMPLATES) {
        let problem =
            format!("is one pod template too many; allowed: {MAX_TEMPLATES} new or changed ones in one object");
        decision.reports.push(context.past_limit(path.clone(), problem, action));
    } else if !changed.is_empty() {
        let templates = changed.iter().map(|(path, found)| found.read(path)).collect::<Result<Vec<_>, _>>()?;
        let stored: Vec<_> = stored.iter().filter_map(|(path, found)| found.read(path).ok()).collect();
        let stored: Vec<Pod<'_>> = stored.iter().map(pod).collect();
        let role = Role::Template { stored: &stored, is_immutable: kind.is("batch", "Job") };
        let cases: Vec<Case<'_>> =
            templates.iter().map(|read| Case { pod: pod(read), role, writable: Writable::Everywhere }).collect();
        super::decide(context, action, &cases, decision);
    }
    Ok(())
}
