//! Finds the pod templates of a workload, and passes over those that an update leaves alone.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{Case, Role};
use super::object;
use super::trial::Writable;
use crate::checks::context::Context;
use crate::decision::Outcome;
use crate::json::{Path, Raw, ReadError, Selector, Shape, read_struct};
use crate::model::object::{Metadata, Object};
use crate::model::pod::{Pod, PodPaths};
use crate::model::spec::{Container, POD_SPEC_KEYS, PodSpec, Volume};
use crate::settings::{Action, Layout, TemplateLocation, template_locations};
use crate::verdict::pods::PodMatter;
use crate::verdict::{Limit, Matter, Verdict};

const MAX_CHANGED_TEMPLATES: usize = 128;
const MAX_TEMPLATES: usize = 4_096;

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
    claim_templates: Option<(Path, Raw<'a>)>,
}

impl<'a> Found<'a> {
    fn all(object: &Object<'a>, locations: &[TemplateLocation]) -> Result<BTreeMap<Path, Self>, ReadError> {
        let mut found = BTreeMap::new();
        for TemplateLocation { path: selector, layout, .. } in locations {
            let (holder, keys): (_, &[&str]) = match layout {
                Layout::Template => (selector.clone().parent(), &["volumeClaimTemplates"]),
                Layout::Inline => (selector.clone(), &["storage", "volumeClaimTemplate"]),
            };
            let mut claims: Vec<(Path, Raw<'_>)> =
                holder.then(keys).select_first(object.raw, MAX_TEMPLATES).unwrap_or_default();
            claims.retain(|(_, raw)| !raw.is_empty_list());
            let claims: BTreeMap<Path, (Path, Raw<'_>)> =
                claims.into_iter().map(|(path, raw)| (path.ancestor(keys.len()), (path, raw))).collect();
            for (path, raw) in selector.select_first(object.raw, MAX_TEMPLATES.saturating_add(1))? {
                let claim_templates = claims.get(&path.ancestor(usize::from(*layout == Layout::Template))).cloned();
                found.insert(path, Self { raw, layout: *layout, claim_templates });
            }
        }
        Ok(found)
    }

    /// A template may leave everything to its operator, but it holds nothing that a pod template cannot hold.
    fn is_template(&self) -> bool {
        let is_object = self.raw.reader().shape() == Ok(Shape::Object);
        if self.layout == Layout::Inline || !is_object {
            return true;
        }
        let members = self.raw.members();
        let Some(spec) = members.get("spec").map(|spec| spec.members()) else {
            return members.keys().all(|key| key == "metadata");
        };
        spec.contains_key("containers") || spec.keys().all(|key| POD_SPEC_KEYS.split(' ').any(|known| known == key))
    }

    fn read(&self, path: &Path) -> Result<(Template<'a>, PodPaths), ReadError> {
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
        self.replace_volumes_by_claims(&mut template.spec);
        let claim_templates = self.claim_templates.as_ref().map(|(path, _)| path.clone());
        Ok((template, PodPaths { metadata, spec, claim_templates }))
    }

    /// A StatefulSet's controller puts each claim in the place of the volume that has its name.
    fn replace_volumes_by_claims(&self, spec: &mut PodSpec<'a>) {
        let Some((_, claims)) = self.claim_templates.as_ref().filter(|_| !spec.volumes.is_empty()) else { return };
        let claims: Vec<Object<'_>> = claims.parse().unwrap_or_default();
        let names = BTreeSet::from_iter(claims.iter().map(|claim| &claim.metadata.name));
        for volume in spec.volumes.iter_mut().filter(|volume| names.contains(&volume.name)) {
            volume.kind = Volume::CLAIM.into();
        }
    }

    fn read_inline(&self) -> Result<Template<'a>, ReadError> {
        let metadata = Selector::children(&["podMetadata"]).select(self.raw)?.pop().map(|(_, metadata)| metadata);
        Ok(Template { metadata: metadata.unwrap_or_default(), spec: self.raw.parse()? })
    }
}

fn pod<'p>((template, paths): &'p (Template<'p>, PodPaths)) -> Pod<'p> {
    Pod { annotations: &template.metadata.annotations, spec: &template.spec, paths, awaits_token: false }
}

pub(super) fn check(context: &Context<'_>, action: Action) -> Result<Verdict, ReadError> {
    let request = context.request;
    let kind = &request.kind;
    // Its Deployment would not recognise a changed template, and would create ReplicaSets without end.
    let is_managed_replica_set = (kind.is("apps", "ReplicaSet") || kind.is("", "ReplicationController"))
        && request.object.metadata.has_controller();
    let locations = template_locations(kind, &context.settings.pods);
    if locations.is_empty() || is_managed_replica_set || !request.subresource.is_empty() {
        return Ok(Verdict::default());
    }
    let stored = request.old_object.as_ref().map(|old| Found::all(old, &locations)).transpose();
    let (mut found, stored) = match (Found::all(&request.object, &locations), stored) {
        // It was stored in this shape, and must still be possible to clean up.
        (Err(error), Err(before)) if error == before => return Ok(Verdict::default()),
        (found, stored) => (found?, stored.ok().flatten().unwrap_or_default()),
    };
    let judges_unchanged = context.options.follows_pods_to_the_node || request.old_object.is_none();
    if let Some(path) = found.keys().nth(MAX_TEMPLATES) {
        let spec_of = |object: &Object<'_>| object.raw.members().get("spec").map(|spec| spec.text().to_owned());
        let is_unchanged =
            !judges_unchanged && request.old_object.as_ref().map(spec_of) == Some(spec_of(&request.object));
        let past_limit = || context.past_limit(path.clone(), Limit::Templates(MAX_TEMPLATES), action);
        return Ok(if is_unchanged { Verdict::default() } else { past_limit() });
    }
    let has_none = found.is_empty();
    found.retain(|path, found| judges_unchanged || stored.get(path).is_none_or(|old| found.raw != old.raw));
    if let Some(path) = found.keys().nth(MAX_CHANGED_TEMPLATES) {
        return Ok(context.past_limit(path.clone(), Limit::ChangedTemplates(MAX_CHANGED_TEMPLATES), action));
    }
    // Kubernetes validates its own kinds. For the others we have only the path that the settings give.
    let mut not_judged = Vec::new();
    if TemplateLocation::built_in(kind).is_none() {
        not_judged.extend(found.extract_if(.., |_, found| !found.is_template()).map(|(path, _)| Some(path)));
        not_judged.extend((has_none && judges_unchanged).then_some(None));
    }
    let mut verdict = judge(context, action, &found, &stored)?;
    not_judged.into_iter().for_each(|path| verdict.object(Outcome::Warned, Matter::Pod(PodMatter::NoTemplate(path))));
    Ok(verdict)
}

fn judge(
    context: &Context<'_>,
    action: Action,
    found: &BTreeMap<Path, Found<'_>>,
    stored: &BTreeMap<Path, Found<'_>>,
) -> Result<Verdict, ReadError> {
    if found.is_empty() {
        return Ok(Verdict::default());
    }
    let templates = found.iter().map(|(path, found)| found.read(path)).collect::<Result<Vec<_>, _>>()?;
    let stored: Vec<_> = stored.iter().filter_map(|(path, found)| found.read(path).ok()).collect();
    let stored: Vec<Pod<'_>> = stored.iter().map(pod).collect();
    let role = Role::Template { stored: &stored, is_immutable: context.request.kind.is("batch", "Job") };
    let cases = templates.iter().map(|read| Case { pod: pod(read), role, writable: Writable::Everywhere });
    Ok(object::judge(context, action, cases.collect()))
}
