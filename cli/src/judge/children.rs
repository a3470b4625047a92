//! The workloads that the input's operators have made on some cluster, judged as if they were sent to this one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy as engine;
use serde_json::Value;

use super::engine::{Admitter, pods_of};
use super::objects;
use super::rbac::{Made, made};
use crate::cluster::{ClusterObject, World, definition_of};
use crate::model::{
    Content, Cure, File, Input, Judged, Manifest, Options, Part, Role, Stage, Step, UNNAMED_NAMESPACE, Verdict,
};
use crate::text::Source;

/// Where tests mostly run. OpenShift skips SCC admission there, and its users work elsewhere.
const DEFAULT_NAMESPACE: &str = "default";
const BIND_FOR_EACH: &str = "have the operator bind the SCC for each of its resources, which takes `use` of that SCC \
                             and `create` on rolebindings in its own role";

pub(super) fn judge<'m>(input: &'m Input, options: &'m Options) -> Result<Vec<Judged<'m>>> {
    if options.evidence.children.iter().all(|child| child.part != Part::Workload) {
        return Ok(Vec::new());
    }
    let installed = World::new(&options.existing, input, options)?;
    let made = made(&installed, options);
    let moves = Moves::of(&installed, &made, options);
    // A workload that was saved without its spec serves only to show its owners.
    let is_workload = |it: &&Made<'m>| it.child.part == Part::Workload;
    let workloads = made.iter().filter(is_workload).filter_map(|it| Some((it, it.child.manifest()?)));
    let workloads = Vec::from_iter(workloads.filter(|(_, manifest)| manifest.lists_containers()));
    let objects = Vec::from_iter(workloads.iter().map(|&(made, manifest)| ClusterObject {
        manifest,
        namespace: Some(moves.namespace_of(made).to_owned()),
        stage: Stage::Install,
    }));
    let mut by_maker: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    workloads.iter().enumerate().for_each(|(at, (made, _))| by_maker.entry(&made.maker).or_default().push(at));

    let surroundings = surroundings(&installed, &made, &moves)?;
    let input = Input { files: input.files.iter().cloned().chain([surroundings]).collect() };
    let mut world = World::new(&options.existing, &input, options)?;
    world.settings.pods.repairs = Some(options.repairs.kinds.clone());
    let mut results = Vec::new();
    for (maker, positions) in by_maker {
        let admitter = Admitter::new(&world, options).with_sender(maker.clone());
        let judged = objects::judge(&admitter, &objects, &positions, &options.repairs)?;
        results.extend(judged.with_positions().map(|(position, judged)| for_the_author(judged, workloads[position].0)));
    }
    Ok(results)
}

/// For some namespaces of saved objects, the one that stands for it once the input is installed.
struct Moves<'m>(BTreeMap<&'m str, String>);

impl<'m> Moves<'m> {
    fn of(world: &World<'_>, made: &[Made<'m>], options: &Options) -> Self {
        let mut moves = BTreeMap::new();
        for Made { child, confined_to, .. } in made.iter().filter(|it| it.child.part == Part::Workload) {
            let Content::Saved(manifest) = &child.content else { continue };
            let saved = child.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
            let beside_account = || {
                let account = pods_of(manifest, &manifest.json, &world.settings.pods).first()?.service_account();
                let is_it = |object: &&ClusterObject<'_>| {
                    object.manifest.identity.is("", "ServiceAccount") && object.manifest.identity.name == account
                };
                let accounts = world.inventory.incoming().map(|(_, object)| object).filter(is_it);
                accounts.filter_map(|it| it.namespace.clone()).min_by_key(|namespace| namespace != saved)
            };
            let ordinary = || options.namespace.clone().unwrap_or(UNNAMED_NAMESPACE.into());
            match confined_to.clone().or_else(beside_account) {
                Some(namespace) => drop(moves.insert(saved, namespace)),
                None if saved == DEFAULT_NAMESPACE => drop(moves.entry(saved).or_insert_with(ordinary)),
                None => {}
            }
        }
        Self(moves)
    }

    fn get<'s>(&'s self, saved: &'s str) -> &'s str {
        self.0.get(saved).map_or(saved, String::as_str)
    }

    fn namespace_of<'s>(&'s self, Made { child, .. }: &'s Made<'_>) -> &'s str {
        let namespace = child.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
        if matches!(child.content, Content::Saved(_)) { self.get(namespace) } else { namespace }
    }

    /// With the namespaces that it is in and that it binds accounts of.
    fn moved(&self, manifest: &Manifest) -> Result<Manifest> {
        let (mut moved, mut object) = (manifest.clone(), serde_json::from_str::<Value>(&manifest.json)?);
        moved.identity.namespace = manifest.identity.namespace.as_deref().map(|saved| self.get(saved).to_owned());
        for subject in object.get_mut("subjects").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(Value::String(namespace)) = subject.get_mut("namespace") {
                *namespace = self.get(namespace).to_owned();
            }
        }
        moved.json = object.to_string().into();
        Ok(moved)
    }
}

/// What the operators have made for their workloads, and a definition of each kind that has been seen as an owner.
fn surroundings(world: &World<'_>, made: &[Made<'_>], moves: &Moves<'_>) -> Result<File> {
    let mut definitions = BTreeSet::new();
    for kind in made.iter().flat_map(|it| &it.owner_kinds) {
        if !world.inventory.resources.contains_key(&(kind.group.clone(), kind.kind.clone())) {
            let versions = std::slice::from_ref(&kind.version);
            let definition = definition_of(&kind.group, &kind.kind, &kind.plural, kind.is_namespaced, versions);
            definitions.insert(format!("---\n{definition}\n"));
        }
    }
    let mut file = File::parse(Source::new("<owners>", String::from_iter(definitions)))?;
    for manifest in made.iter().filter(|it| it.child.part == Part::Surrounding).filter_map(|it| it.child.manifest()) {
        file.manifests.push(moves.moved(manifest)?);
    }
    Ok(File { role: Role::Granted, home: Some(Arc::from(world.inventory.home.as_str())), ..file })
}

/// No file of the user's has this object, so nothing is repaired, and each edit is one to make in the operator.
fn for_the_author<'m>(mut judged: Judged<'m>, made: &Made<'_>) -> Judged<'m> {
    judged.repairs.clear();
    if judged.verdict == Verdict::Repairable {
        (judged.verdict, judged.choice) = (Verdict::Refused, None);
    }
    for report in &mut judged.reports {
        report.headline = format!("{}; it was {}", report.headline, made.by.describe());
        for cure in &mut report.cures {
            (cure.is_repair, cure.is_for_operator) = (false, !cure.all_edits().is_empty());
            // A grant for one owner would not serve the operator's next resource.
            if let [Step::Admission(engine::Cure::Permit(_, grants))] = &mut cure.steps[..] {
                for grant in grants {
                    grant.names.clear();
                    grant.permission.namespace.take_if(|_| made.confined_to.is_none());
                }
            }
        }
        if report.cures.iter().flat_map(Cure::grants).any(|grant| grant.scc().is_some()) {
            report.cures.push(Cure::advice(BIND_FOR_EACH));
        }
    }
    Judged { made_by: Some(Box::new(made.by.clone())), ..judged }
}
