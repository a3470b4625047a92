//! An item of `pods.profiles`.

use crate::json::{Read, ReadError, Reader, Shape};
use crate::model::id_profile::IdProfile;
use crate::model::scc::Scc;
use crate::model::stock;

#[derive(Clone, Debug)]
pub enum ProfileSource {
    Defaults,
    Builtin(&'static str),
    Cluster,
    Scc(Box<Scc>),
    Ids(Box<IdProfile>),
}

impl ProfileSource {
    pub fn is_id_profile(&self) -> bool {
        matches!(self, Self::Ids(_))
    }

    fn words() -> impl Iterator<Item = &'static str> {
        ["defaults", "cluster"].into_iter().chain(stock::NAMES)
    }
}

impl<'a> Read<'a> for ProfileSource {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        if reader.shape()? == Shape::Object {
            let mut is_scc = false;
            reader.clone().object(|reader, key| {
                is_scc |= matches!(key.as_ref(), "apiVersion" | "kind" | "metadata");
                reader.skip()
            })?;
            return Ok(if is_scc {
                Self::Scc(Box::new(Scc::read(reader)?))
            } else {
                Self::Ids(Box::new(IdProfile::read(reader)?))
            });
        }
        let word = reader.string().unwrap_or_default();
        match Self::words().find(|known| *known == word) {
            Some("defaults") => Ok(Self::Defaults),
            Some("cluster") => Ok(Self::Cluster),
            Some(name) => Ok(Self::Builtin(name)),
            None => Err(ReadError::new(format!(
                "must be a SecurityContextConstraints object, an ID profile, or one of: {}",
                Vec::from_iter(Self::words()).join(", ")
            ))),
        }
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for ProfileSource {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Profile".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "anyOf": [
            { "enum": Vec::from_iter(Self::words()) },
            {
                "description": "A SecurityContextConstraints object, as `oc get scc NAME -o yaml` prints it.",
                "type": "object",
                "required": ["metadata", "runAsUser", "seLinuxContext"],
            },
            generator.subschema_for::<IdProfile>(),
        ]})
    }
}
