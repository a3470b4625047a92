//! The `pods.images` settings.

use std::collections::BTreeMap;

use crate::json::declare_struct;
use crate::model::image::{ImageName, ImageUser};

declare_struct! {
    /// What is known about images.
    pub struct Images [default] {
        /// Ask the registry for images that `users` does not cover.
        "lookup" => lookup: bool,
        /// The USER of each image, by pattern: {"nginx:*": "0"}.
        "users" => users: BTreeMap<String, ImageUser>,
        /// Patterns of images whose UID is never dropped.
        "needOwnUid" => need_own_uid: Vec<String>,
    }
}

impl Images {
    /// Whether a pattern of `needOwnUid` matches this image.
    pub fn needs_own_uid(&self, image: &str) -> bool {
        let name = ImageName::new(image);
        self.need_own_uid.iter().any(|pattern| name.matches(pattern))
    }
}
