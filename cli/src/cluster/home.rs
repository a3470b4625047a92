//! The namespace that an installer gives to objects that name none.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::rbac::service_accounts_in;
use crate::model::{File, Input, Manifest, Role, UNNAMED_NAMESPACE};
use crate::text::SourceId;

/// What `helm template` writes for the release's namespace when it is given none.
pub(super) const HELM_PLACEHOLDER: &str = "default";

/// The name of a file that Helm rendered, and one chart in it. Without a chart, it stands for the whole file.
type Rendered<'m> = (&'m str, Option<&'m str>);

fn keys_of(manifest: &Manifest) -> impl Iterator<Item = Rendered<'_>> {
    let (file, template) = (manifest.source().name.as_str(), manifest.provenance.template.as_ref());
    template.map(|template| (file, Some(template.chart()))).into_iter().chain([(file, None)])
}

pub(super) struct Homes<'m> {
    pub general: String,
    /// Of the files that Flux or Argo CD install.
    given: HashMap<SourceId, &'m str>,
    /// One release lives in one namespace.
    of_releases: HashMap<Rendered<'m>, String>,
    /// Whether Helm rendered the input without the namespace that it is checked for.
    is_placeholder_replaced: bool,
}

impl<'m> Homes<'m> {
    pub fn new(input: &'m Input, chosen: Option<&str>) -> Self {
        let given = HashMap::from_iter(input.files.iter().filter_map(|it| Some((it.source.id, it.home.as_deref()?))));
        let homeless = input.files.iter().filter(|file| file.home.is_none());
        let manifests = homeless.clone().flat_map(|file| &file.manifests);
        let rendered = Vec::from_iter(manifests.clone().filter(|manifest| manifest.is_from_helm()));
        if let Some(chosen) = chosen {
            let is_mentioned = |manifest: &&Manifest| {
                manifest.identity.namespace.as_deref() == Some(chosen)
                    || service_accounts_in(manifest).any(|account| account.namespace == chosen)
            };
            let is_placeholder_replaced = !rendered.iter().any(is_mentioned);
            return Self { general: chosen.to_owned(), given, of_releases: HashMap::new(), is_placeholder_replaced };
        }
        let general = expected_by_bindings(manifests).or_else(|| of_release(&rendered));
        let mut releases: HashMap<Rendered<'m>, Vec<&Manifest>> = HashMap::new();
        for manifest in rendered {
            keys_of(manifest).for_each(|key| releases.entry(key).or_default().push(manifest));
        }
        let home = |(key, manifests): (Rendered<'m>, Vec<&Manifest>)| {
            Some((key, expected_by_bindings(manifests.iter().copied()).or_else(|| of_release(&manifests))?))
        };
        let mut of_releases = HashMap::from_iter(releases.into_iter().filter_map(home));
        // What one chart or overlay hints at says nothing about another.
        let plain = input.files.iter().filter(|file| file.role == Role::Plain).flat_map(|file| &file.manifests);
        for File { source, manifests, .. } in homeless.filter(|file| matches!(file.role, Role::Rendered(_))) {
            let hinted = || expected_by_bindings(manifests.iter().chain(plain.clone()));
            of_releases.entry((&source.name, None)).or_insert_with(|| hinted().unwrap_or(UNNAMED_NAMESPACE.into()));
        }
        Self {
            general: general.unwrap_or(UNNAMED_NAMESPACE.into()),
            given,
            of_releases,
            is_placeholder_replaced: false,
        }
    }

    /// Where the object goes if it names no namespace.
    pub fn of(&self, manifest: &'m Manifest) -> &str {
        let hinted = || keys_of(manifest).find_map(|key| self.of_releases.get(&key)).unwrap_or(&self.general).as_str();
        self.given.get(&manifest.source().id).copied().unwrap_or_else(hinted)
    }

    /// The namespace that Helm's placeholder stands for in this object, if it stands for another.
    pub fn behind_placeholder(&self, manifest: &Manifest) -> Option<&str> {
        let is_homeless = || !self.given.contains_key(&manifest.source().id);
        (self.is_placeholder_replaced && manifest.is_from_helm() && is_homeless()).then_some(&self.general)
    }
}

/// Manifests often leave the namespace off a service account, yet must name one where they bind it.
fn expected_by_bindings<'m>(manifests: impl Iterator<Item = &'m Manifest> + Clone) -> Option<String> {
    let accounts = manifests.clone().map(|manifest| &manifest.identity);
    let accounts = accounts.filter(|identity| identity.namespace.is_none() && identity.is("", "ServiceAccount"));
    let names = HashSet::<&str>::from_iter(accounts.map(|identity| identity.name.as_str()));
    if names.is_empty() {
        return None;
    }
    let subjects = manifests.flat_map(service_accounts_in).filter(|subject| names.contains(subject.name.as_str()));
    commonest(subjects.map(|subject| subject.namespace).filter(|namespace| !namespace.is_empty()))
}

/// Charts write the release's namespace into some objects and leave it off others.
fn of_release(manifests: &[&Manifest]) -> Option<String> {
    let named = manifests.iter().filter_map(|manifest| manifest.identity.namespace.clone());
    // A chart may put a binding or two into the cluster's own namespaces.
    commonest(named.filter(|name| !name.starts_with("kube-") && !name.starts_with("openshift"))).or_else(|| {
        let mut accounts = manifests.iter().flat_map(|manifest| service_accounts_in(manifest));
        accounts.find(|account| account.namespace == HELM_PLACEHOLDER).map(|account| account.namespace)
    })
}

fn commonest(names: impl Iterator<Item = String>) -> Option<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(name, _)| name)
}
