//! From a kind to the resource that serves it.

use super::crd::Crd;

/// One kind at one version, as some source declares it.
#[derive(Clone, Copy, Debug)]
pub struct ServedKind<'k> {
    pub group: &'k str,
    /// None means any.
    pub version: Option<&'k str>,
    pub kind: &'k str,
    /// None means the regular plural.
    pub plural: Option<&'k str>,
    pub namespaced: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct OwnerResource {
    pub group: String,
    pub plural: String,
    pub namespaced: bool,
}

/// The plural that most kinds have.
pub fn regular_plural(kind: &str) -> String {
    let singular = kind.to_ascii_lowercase();
    match singular.strip_suffix('y') {
        _ if singular.ends_with("endpoints") || singular.ends_with("constraints") => singular,
        _ if ["s", "x", "ch", "sh"].iter().any(|end| singular.ends_with(end)) => singular + "es",
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ => singular + "s",
    }
}

/// The group and the version of an `apiVersion`.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl<'k> ServedKind<'k> {
    pub fn of_crd(crd: &'k Crd) -> impl Iterator<Item = Self> {
        let (group, kind, plural, namespaced) = (crd.group(), crd.kind(), Some(crd.plural()), crd.is_namespaced());
        crd.served_versions().map(move |version| Self { group, version: Some(version), kind, plural, namespaced })
    }

    pub fn plural(&self) -> String {
        self.plural.map_or_else(|| regular_plural(self.kind), str::to_owned)
    }

    /// The API server also maps a kind in lower case, and `<Kind>List` to a resource of that name.
    pub(crate) fn map(&self, group: &str, version: &str, kind: &str) -> Option<OwnerResource> {
        if self.group != group || self.version.is_some_and(|served| served != version) {
            return None;
        }
        let plural = if kind == self.kind || kind == self.kind.to_ascii_lowercase() {
            self.plural()
        } else {
            kind.strip_suffix("List").filter(|item| *item == self.kind).map(|_| regular_plural(kind))?
        };
        Some(OwnerResource { group: group.to_owned(), plural, namespaced: self.namespaced })
    }
}
