//! From an owner's `apiVersion` and `kind` to its resource: the built-in table, the settings, then CRDs.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use super::nearest::nearest;
use crate::checks::context::Context;
use crate::lookup::Lookup;
use crate::model::builtin_kinds::built_in_kinds;
use crate::model::crd::Crd;
use crate::model::kinds::{OwnerResource, ServedKind, regular_plural, split_api_version};

/// Looks each kind up once in a request.
pub(crate) struct Kinds<'k> {
    context: &'k Context<'k>,
    crds: OnceCell<Vec<Crd>>,
    mapped: RefCell<BTreeMap<(String, String), Option<OwnerResource>>>,
}

impl<'k> Kinds<'k> {
    pub fn new(context: &'k Context<'k>) -> Self {
        Self { context, crds: OnceCell::new(), mapped: RefCell::default() }
    }

    /// The kinds that are known without a further look-up, in the order of precedence.
    fn known(&self) -> impl Iterator<Item = ServedKind<'_>> {
        let stated = self.context.settings.owners.kinds.iter().map(|stated| ServedKind {
            group: &stated.api_group,
            version: None,
            kind: &stated.kind,
            plural: Some(&stated.plural),
            namespaced: stated.namespaced.unwrap_or(true),
        });
        let listed = self.crds.get().into_iter().flatten().flat_map(ServedKind::of_crd);
        built_in_kinds().chain(stated).chain(listed)
    }

    pub fn resource(&self, api_version: &str, kind: &str) -> Lookup<Option<OwnerResource>> {
        let key = (api_version.to_owned(), kind.to_owned());
        if let Some(known) = self.mapped.borrow().get(&key) {
            return Ok(known.clone());
        }
        let resource = self.look_up(api_version, kind)?;
        self.mapped.borrow_mut().insert(key, resource.clone());
        Ok(resource)
    }

    fn look_up(&self, api_version: &str, kind: &str) -> Lookup<Option<OwnerResource>> {
        let (group, version) = split_api_version(api_version);
        let map = |served: ServedKind<'_>| served.map(group, version, kind);
        let known = self.known().find_map(map);
        if known.is_some() || !could_have_crds(group) {
            return Ok(known);
        }
        // A kind that is no valid part of a name must not reach the API server's URL.
        if !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            let likely = self.context.cluster.crd(&format!("{}.{group}", regular_plural(kind)))?;
            if let Some(found) = likely.iter().flat_map(ServedKind::of_crd).find_map(map) {
                return Ok(Some(found));
            }
        }
        if self.crds.get().is_none() {
            let crds = self.context.cluster.crds()?;
            self.crds.get_or_init(|| crds);
        }
        Ok(self.known().find_map(map))
    }

    /// The `apiVersion` and kind that were probably meant.
    pub fn suggestion(&self, api_version: &str, kind: &str) -> Option<(String, String)> {
        let (group, version) = split_api_version(api_version);
        nearest(group, kind, self.known()).map(|found| {
            let version = found.version.unwrap_or(version);
            let api_version =
                if found.group.is_empty() { version.to_owned() } else { format!("{}/{version}", found.group) };
            (api_version, found.kind.to_owned())
        })
    }

    /// Whether a kind that is missing from this group is a mistake, and not just a CRD that we have not seen.
    pub fn knows_group_of(&self, api_version: &str) -> bool {
        let (group, _) = split_api_version(api_version);
        !could_have_crds(group) || self.known().any(|served| served.group == group)
    }
}

fn could_have_crds(group: &str) -> bool {
    group.contains('.') && group.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
}
