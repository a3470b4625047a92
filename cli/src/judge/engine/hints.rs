//! What other steps have learnt about one object, and the engine cannot see in it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use clusterfit_policy::model::stock;
use clusterfit_policy::settings::{ProfileSource, RepairKind, TemplateLocation};
use clusterfit_policy::{ImageUser, Path, Settings};

#[derive(Clone, Default)]
pub(crate) struct Hints {
    /// Where the object keeps its pods, besides the places that the settings name.
    pub templates: Vec<TemplateLocation>,
    /// The `USER` of each image, by its reference.
    pub image_users: BTreeMap<String, ImageUser>,
    /// The images that are seen to need their UID in this object.
    pub need_own_uid: Vec<String>,
    /// The path of the spec of each pod with an image that was to be read, and could not be.
    pub with_unread_image: Vec<Path>,
    /// In place of those in the settings.
    pub repairs: Option<Vec<RepairKind>>,
    /// Whether to try only the SCCs that everyone may use.
    pub without_grants: bool,
}

impl Hints {
    /// Most objects come with no hints, and then nothing is copied.
    pub(super) fn applied_to<'s>(&self, settings: &'s Settings) -> Cow<'s, Settings> {
        let mut settings = Cow::Borrowed(settings);
        if !self.templates.is_empty() {
            settings.to_mut().pods.templates.extend(self.templates.iter().cloned());
        }
        if !self.image_users.is_empty() {
            settings.to_mut().pods.images.users.extend(self.image_users.clone());
        }
        if !self.need_own_uid.is_empty() {
            settings.to_mut().pods.images.need_own_uid.extend(self.need_own_uid.iter().cloned());
        }
        if self.repairs.is_some() {
            settings.to_mut().pods.repairs.clone_from(&self.repairs);
        }
        if self.without_grants {
            settings.to_mut().pods.profiles = Some(stock::FOR_ALL.map(ProfileSource::Builtin).to_vec());
        }
        settings
    }
}
