//! The `pods` settings.

use std::collections::BTreeSet;

use super::images::Images;
use super::modes::{Action, Platform};
use super::profiles::ProfileSource;
use super::templates::TemplateLocation;
use crate::json::{Path, ReadError, declare_enum, declare_struct};
use crate::model::pool::Block;
use crate::model::release::Release;
use crate::model::request::Kind;
use crate::model::stock;
use crate::text::Shown;

declare_struct! {
    /// Pods, and the pod templates of workloads.
    pub struct Pods [default] {
        "action" => action: Action,
        /// The profiles that may admit a pod. Default: [defaults], or [cluster] on openshift.
        "profiles" => profiles: Option<Vec<ProfileSource>>,
        /// Profiles that need no RBAC. Default: [restricted-v2, restricted-v3], or none on openshift.
        "usableByAll" => usable_by_all: Option<Vec<String>>,
        /// SCCs that RBAC is not asked about, since the webhook's matchConditions have found that it does not grant them.
        "notGranted" => not_granted: Vec<String>,
        /// The range of a namespace that has none, such as "1000700000/10000".
        "defaultRange" => default_range: Option<Block> [with = "Option<String>"],
        /// Where custom resources keep their pod templates.
        "templates" => templates: Vec<TemplateLocation>,
        /// The repairs that may be made, in the order in which they are tried. Default: [drop-ids].
        "repairs" => repairs: Option<Vec<RepairKind>>,
        "images" => images: Images,
    } then Pods::check_families
}

/// Where objects of this kind keep pods.
pub fn template_locations(kind: &Kind<'_>, settings: &Pods) -> Vec<TemplateLocation> {
    let stated = settings.templates.iter().filter(|location| kind.is(&location.api_group, &location.kind));
    TemplateLocation::built_in(kind).into_iter().chain(stated.cloned()).collect()
}

impl Pods {
    pub fn profile_sources(&self, platform: Platform) -> &[ProfileSource] {
        match (&self.profiles, platform) {
            (Some(sources), _) => sources,
            (None, Platform::Kubernetes) => &[ProfileSource::Defaults],
            (None, Platform::OpenShift) => &[ProfileSource::Cluster],
        }
    }

    pub fn is_usable_by_all(&self, profile: &str, platform: Platform) -> bool {
        match &self.usable_by_all {
            Some(names) => names.iter().any(|name| name == profile),
            None => platform == Platform::Kubernetes && stock::FOR_ALL.contains(&profile),
        }
    }

    pub fn repairs(&self) -> &[RepairKind] {
        self.repairs.as_deref().unwrap_or(&[RepairKind::DropIds])
    }

    fn check_families(&self) -> Result<(), ReadError> {
        let Some(sources) = &self.profiles else { return Ok(()) };
        let path = || Path::of(&["profiles"]);
        let Some(first) = sources.first() else {
            return Err(ReadError::at(
                path(),
                "is empty, which would refuse every pod; list a profile or leave it out",
            ));
        };
        match sources.iter().position(|source| source.is_id_profile() != first.is_id_profile()) {
            Some(index) => Err(ReadError::at(
                path().index(index),
                "mixes ID profiles and SCCs; list only one of the two, since an ID profile would admit \
                 the privileged pods that the SCCs refuse",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn check(&self, release: Release) -> Result<(), ReadError> {
        let sources = self.profiles.as_deref().unwrap_or_default();
        let mut names = BTreeSet::new();
        for (index, source) in sources.iter().enumerate() {
            let at_item = |error: ReadError| error.under(Path::of(&["profiles"]).index(index));
            let name = match source {
                ProfileSource::Scc(scc) => scc.check().map(|()| scc.name.as_ref()).map_err(at_item)?,
                ProfileSource::Ids(profile) => &profile.name,
                ProfileSource::Builtin(name) if stock::in_release(name, release).is_none() => {
                    return Err(at_item(ReadError::new(format!("is {name}, which OpenShift {release} does not have"))));
                }
                _ => continue,
            };
            if !names.insert(name) {
                return Err(at_item(ReadError::new(format!("repeats the name {}; names must differ", Shown(name)))));
            }
        }
        let may_be_the_clusters =
            self.profiles.is_none() || sources.iter().any(|s| matches!(s, ProfileSource::Cluster));
        let is_known = |name: &str| may_be_the_clusters || names.contains(name) || stock::NAMES.contains(&name);
        match self.usable_by_all.iter().flatten().position(|name| !is_known(name)) {
            Some(index) => Err(ReadError::at(
                Path::of(&["usableByAll"]).index(index),
                "must be the name of a built-in SCC or of a profile in pods.profiles",
            )),
            None => Ok(()),
        }
    }
}

declare_enum! {
    /// A kind of change that the action `repair` may make.
    pub enum RepairKind {
        "drop-ids" => DropIds,
        "user-namespace" => UserNamespace,
        "low-ports" => LowPorts,
    }
}
