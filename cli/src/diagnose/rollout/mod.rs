//! `clusterfit rollout`: what enforcing would do to the workloads of a namespace, and how each keeps its IDs through it.

mod commands;
mod ids;
mod keeping;
mod marks;
mod plan;

use std::collections::BTreeMap;

use anyhow::Result;
use clusterfit_policy::model::ids::IdRange;
use clusterfit_policy::model::namespace::{MODE_LABEL, Mode};
use clusterfit_policy::settings::Platform;
use serde_json::Value;

pub use self::ids::PodIds;
use self::marks::Marks;
pub use self::plan::{Fate, Forecast, Keeping, Plan, Rollout};
use super::query::Scope;
use super::shell::Shell;
use super::survey::Survey;
use crate::cluster::live::{Cluster, Facts, RANGE_ANNOTATION, mode_of};
use crate::model::{Options, OwnerName, Repairs};
use crate::tools::api_server::Detail;

const ALWAYS_THERE: [&str; 4] = ["kube-node-lease", "kube-public", "kube-system", "kubewarden"];

/// With no namespace, it is about all but the platform's own and the exempt ones.
pub fn plan(cluster: &Cluster, namespace: Option<&str>, mut options: Options, shell: &Shell) -> Result<Rollout> {
    let (scope, mut unchecked) = (Scope::of_namespace(cluster, namespace)?, Vec::new());
    let namespaces = namespaces(cluster, namespace)?;
    let mut families = Survey::take(cluster, &scope, &mut unchecked)?.families;
    families.retain(|family| family.head.name.namespace.as_ref().is_some_and(|name| namespaces.contains_key(name)));
    families.sort_by(|one, other| one.head.name.cmp(&other.head.name));

    options.owners = vec![OwnerName::none()];
    cluster.apply(&mut options);
    // Controllers send these pods, so the rights of the person who asks must not count.
    (options.user, options.groups) = (None, Vec::new());
    Facts::read(cluster, &namespaces.keys().cloned().collect())?.enforced().apply(&mut options)?;
    options.repairs = Repairs::only(options.settings.pods.repairs().to_vec());

    let mut by_namespace: BTreeMap<String, Vec<Forecast>> = BTreeMap::new();
    for forecast in keeping::forecasts(&families, &mut options, &mut unchecked)? {
        by_namespace.entry(forecast.object.namespace.clone().unwrap_or_default()).or_default().push(forecast);
    }
    unchecked.extend(options.authority.as_ref().and_then(|cluster| cluster.failure()));
    cluster.end_progress();
    let marks = Marks::of(&options);
    let plan = |(namespace, object): (String, Value)| {
        let mode = mode_of(&object).unwrap_or(Mode::Warn);
        let range = object["metadata"]["annotations"][RANGE_ANNOTATION].as_str().unwrap_or_default();
        let mut workloads = by_namespace.remove(&namespace).unwrap_or_default();
        marks.review(&mut workloads, &namespace, IdRange::parse_block(range));
        let is_safe = unchecked.is_empty() && !workloads.iter().any(Forecast::is_blocked);
        let mut commands = commands::preparing(&namespace, range, &workloads, shell, &options.existing);
        let is_due = is_safe && mode != Mode::Enforce;
        commands.extend(is_due.then(|| shell.label_namespace(&namespace, MODE_LABEL, Mode::Enforce.label())));
        Plan { mode: mode.label(), namespace, workloads, is_safe, commands }
    };
    let namespaces = namespaces.into_iter().map(plan).collect();
    Ok(Rollout { cluster: cluster.describe(), namespaces, unchecked, assumptions: options.assumptions })
}

fn namespaces(cluster: &Cluster, only: Option<&str>) -> Result<BTreeMap<String, Value>> {
    let resource = cluster.core("Namespace")?;
    if let Some(name) = only {
        return Ok(BTreeMap::from([(name.to_owned(), cluster.api.get(&resource.object(None, name))?)]));
    }
    let mut found = BTreeMap::new();
    cluster.api.list(&resource.collection(None), Detail::Metadata, "", |object: Value| {
        let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        let is_openshifts =
            cluster.platform == Platform::OpenShift && (name == "openshift" || name.starts_with("openshift-"));
        let is_the_platforms = is_openshifts || ALWAYS_THERE.contains(&name.as_str());
        if !is_the_platforms && mode_of(&object) != Some(Mode::Exempt) {
            found.insert(name, object);
        }
    })?;
    Ok(found)
}
