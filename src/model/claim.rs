//! What the checks need to know of a PersistentVolumeClaim.

use super::ids::IdRange;
use super::object::Object;
use crate::json::{Raw, Read, ReadError, Reader};

/// Says that a claim's data belongs to the IDs of a range. A value that is no range stands for any.
pub const RANGE_MARK: &str = "clusterfit/range";
pub const ANY_RANGE: &str = "any";

#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub mark: Option<String>,
}

impl Claim {
    pub fn of(object: &Object<'_>) -> Self {
        Self { mark: object.metadata.annotations.get(RANGE_MARK).map(str::to_owned) }
    }

    pub fn is_marked_for(&self, is_this_range: impl Fn(IdRange) -> bool) -> bool {
        self.mark.as_deref().is_some_and(|mark| IdRange::parse_block(mark).is_none_or(is_this_range))
    }
}

impl<'a> Read<'a> for Claim {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        Ok(Self::of(&Object::read(reader)?))
    }
}

/// Whether a claim with this spec is copied from a source, or bound to a volume that was there before it.
pub fn starts_filled(spec: Raw<'_>) -> bool {
    let members = spec.members();
    let is_set = |key: &&str| {
        members.get(*key).is_some_and(|value| {
            value.parse::<String>().is_ok_and(|text| !text.is_empty())
                || value.members().values().any(|member| member.text() != "null")
        })
    };
    // No volume is provisioned for the empty class.
    ["dataSource", "dataSourceRef", "volumeName", "selector"].iter().any(is_set)
        || members.get("storageClassName").is_some_and(|class| class.text() == "\"\"")
}
