//! One pod of a judged object: as it is written, and as the cluster would run it.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use anyhow::{Context, Result};
use clusterfit_policy::json::{Edit, Keys, Path, Raw, Reader, Step};
use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::spec::Volume;
use clusterfit_policy::settings::Layout;
use clusterfit_policy::{DataVolume, Hazard};
use k8s_openapi::api::core::v1::{PodSpec, PodTemplateSpec};
use serde_json::{Map, Value, json};

use super::typed::fill_blanks;
use crate::text::{edited, make_place};

#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    Refused,
    /// No profile applies, so the pod runs as it is written: its namespace is exempt, or it is a Windows pod.
    Unconfined,
    Under(Arc<Confinement>),
}

/// The profile that admits a pod. Like pods share one, so it leaves out the reason, which names their service account.
#[derive(Debug, PartialEq)]
pub struct Confinement {
    pub profile: String,
    /// What the profile fills in. Where the namespace's range is unknown, an example stands in for it.
    pub defaults: Vec<Edit>,
    pub is_range_known: bool,
}

/// What a pod's volumes hold when it starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Storage {
    /// Nothing that outlasts a pod.
    #[default]
    Passing,
    /// The input makes its claims empty, which holds for a first install.
    New,
    /// The same, and a live cluster shows that this is one.
    SeenNew,
    /// The workload is installed with these volumes and names no IDs, so its data belongs to the assigned ones.
    OfAssignedIds,
    MayHoldData(Box<DataVolume>),
}

impl Storage {
    pub fn data(&self) -> Option<&DataVolume> {
        if let Self::MayHoldData(volume) = self { Some(volume) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Pod {
    /// The JSON of the object that holds the pod. Every path here starts at its root.
    pub(crate) object: Arc<str>,
    pub(crate) outline: Arc<PodOutline>,
}

/// Where a pod is in its object, and what becomes of it. Like workloads share one.
#[derive(Clone, Debug, PartialEq)]
pub struct PodOutline {
    pub(crate) layout: Layout,
    pub metadata: Path,
    pub spec: Path,
    /// What `fix` changes in this pod.
    pub repairs: Vec<Edit>,
    /// What becomes of the pod once it is repaired.
    pub admission: Admission,
    pub storage: Storage,
    /// Whether one of its images was to be read, and could not be.
    pub has_unread_image: bool,
}

impl Deref for Pod {
    type Target = PodOutline;

    fn deref(&self) -> &PodOutline {
        &self.outline
    }
}

impl DerefMut for Pod {
    fn deref_mut(&mut self) -> &mut PodOutline {
        Arc::make_mut(&mut self.outline)
    }
}

impl Pod {
    /// Whether a path of its object leads into it.
    pub fn holds(&self, path: &Path) -> bool {
        [&self.spec, &self.metadata].iter().any(|part| path.steps().starts_with(part.steps()))
    }

    /// The edit that asks for this SCC.
    pub fn pinning(&self, scc: &str) -> Edit {
        Edit::set(self.pin_path(), scc.into())
    }

    pub fn pin_path(&self) -> Path {
        self.metadata.clone().keys(&["annotations", REQUIRED_SCC_ANNOTATION])
    }

    pub fn choice(&self) -> Option<&Confinement> {
        match &self.admission {
            Admission::Under(choice) => Some(choice),
            Admission::Refused | Admission::Unconfined => None,
        }
    }

    pub fn written(&self) -> Result<PodTemplateSpec> {
        self.typed(&[])
    }

    pub fn written_with(&self, edits: &[Edit]) -> Result<PodTemplateSpec> {
        self.typed(&[edits])
    }

    pub fn repaired(&self) -> Result<PodTemplateSpec> {
        self.typed(&[&self.repairs])
    }

    /// With its repairs and with what its profile fills in. None if it is refused.
    pub fn admitted(&self) -> Result<Option<PodTemplateSpec>> {
        match &self.admission {
            Admission::Refused => Ok(None),
            Admission::Unconfined => self.repaired().map(Some),
            Admission::Under(choice) => self.typed(&[&self.repairs, &choice.defaults]).map(Some),
        }
    }

    /// As it is admitted; a pod that is refused for now would run as it is written, once it has a grant.
    pub fn running(&self) -> Result<PodSpec> {
        Ok(self.admitted()?.map_or_else(|| self.written(), Ok)?.spec.unwrap_or_default())
    }

    pub fn service_account(&self) -> String {
        let spec = self.raw_spec().map(Raw::members).unwrap_or_default();
        let name = |key: &str| spec.get(key)?.parse::<String>().ok().filter(|name| !name.is_empty());
        name("serviceAccountName").or_else(|| name("serviceAccount")).unwrap_or_else(|| "default".to_owned())
    }

    /// What stands against any change of its IDs.
    pub fn hazard(&self) -> Option<Hazard> {
        self.storage.data().cloned().map(Hazard::Data).or(self.has_unread_image.then_some(Hazard::UnreadImage))
    }

    pub(crate) fn volumes(&self) -> Vec<Volume<'_>> {
        self.raw_spec().and_then(|spec| spec.members().get("volumes")?.parse().ok()).unwrap_or_default()
    }

    /// Found in place, since a tree of the whole object costs far more.
    fn raw_spec(&self) -> Option<Raw<'_>> {
        let object: Raw<'_> = Reader::document(&self.object, Keys::SkipUnknown).ok()?;
        self.spec.steps().iter().try_fold(object, |parent, step| match step {
            Step::Key(key) => parent.members().remove(key.as_ref()),
            Step::Index(index) => parent.parse::<Vec<Raw<'_>>>().ok()?.get(*index).copied(),
        })
    }

    fn typed(&self, rounds: &[&[Edit]]) -> Result<PodTemplateSpec> {
        let mut object: Value = serde_json::from_str(&self.object)?;
        let containers = make_place(&mut object, &self.spec.clone().key("containers"));
        if let Some(containers) = containers {
            let mut listed = containers.as_array_mut().map(std::mem::take).unwrap_or_default();
            // The engine judges the container that an operator adds, and so its defaults name that one too.
            if self.layout == Layout::Inline || listed.is_empty() {
                listed.push(json!({ "name": "" }));
            }
            *containers = listed.into();
        }
        let mut object = rounds.iter().fold(object, |object, edits| edited(object, edits));
        let mut take = |path: &Path| object.pointer_mut(&path.pointer()).map(Value::take).unwrap_or_default();
        let parts = [("metadata", &self.metadata), ("spec", &self.spec)];
        let mut template = Value::from(Map::from_iter(parts.map(|(key, path)| (key.to_owned(), take(path)))));
        fill_blanks(&mut template);
        serde_path_to_error::deserialize(template).context("this is not a valid pod")
    }
}
