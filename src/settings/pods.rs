//! The `pods` settings.

use std::collections::{BTreeMap, BTreeSet};

use super::{Action, Platform, check_api_group, require};
use crate::json::{Path, Read, ReadError, Reader, Selector, Shape, read_enum, read_struct};
use crate::namespaces::Block;
use crate::pods::ImageUser;
use crate::pods::profile::{IdProfile, Scc, builtin};
use crate::text::Shown;

/// Pods, and the pod templates of workloads.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(default, deny_unknown_fields, rename_all = "camelCase")
)]
pub struct Pods {
    pub action: Action,
    /// The profiles that may admit a pod. Default: [defaults], or [cluster] on openshift.
    pub profiles: Option<Vec<ProfileSource>>,
    /// Profiles that need no RBAC. Default: [restricted-v2, restricted-v3], or none on openshift.
    pub usable_by_all: Option<Vec<String>>,
    /// The range of a namespace that has none, such as "1000700000/10000".
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub default_range: Option<Block>,
    /// Where custom resources keep their pod templates.
    pub templates: Vec<TemplateLocation>,
    /// The repairs that may be made, in the order in which they are tried. Default: [drop-ids].
    pub repairs: Option<Vec<RepairKind>>,
    pub images: Images,
}
read_struct!(Pods {
    "action" => action,
    "profiles" => profiles,
    "usableByAll" => usable_by_all,
    "defaultRange" => default_range,
    "templates" => templates,
    "repairs" => repairs,
    "images" => images,
} then Pods::check_families);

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
            None => platform == Platform::Kubernetes && builtin::FOR_ALL.contains(&profile),
        }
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

    pub(super) fn check(&self) -> Result<(), ReadError> {
        let sources = self.profiles.as_deref().unwrap_or_default();
        let mut names = BTreeSet::new();
        for (index, source) in sources.iter().enumerate() {
            let at_item = |error: ReadError| error.under(Path::of(&["profiles"]).index(index));
            let name = match source {
                ProfileSource::Scc(scc) => scc.check().map(|()| scc.name.as_ref()).map_err(at_item)?,
                ProfileSource::Ids(profile) => &profile.name,
                _ => continue,
            };
            if !names.insert(name) {
                return Err(at_item(ReadError::new(format!("repeats the name {}; names must differ", Shown(name)))));
            }
        }
        let may_be_the_clusters =
            self.profiles.is_none() || sources.iter().any(|s| matches!(s, ProfileSource::Cluster));
        let is_known = |name: &str| may_be_the_clusters || names.contains(name) || builtin::NAMES.contains(&name);
        match self.usable_by_all.iter().flatten().position(|name| !is_known(name)) {
            Some(index) => Err(ReadError::at(
                Path::of(&["usableByAll"]).index(index),
                "must be the name of a built-in SCC or of a profile in pods.profiles",
            )),
            None => Ok(()),
        }
    }
}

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
        ["defaults", "cluster"].into_iter().chain(builtin::NAMES)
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

/// A kind of change that the action `repair` may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename_all = "kebab-case"))]
pub enum RepairKind {
    DropIds,
    UserNamespace,
    LowPorts,
}
read_enum!(RepairKind { "drop-ids" => DropIds, "user-namespace" => UserNamespace, "low-ports" => LowPorts });

/// How a resource holds its pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// `metadata` and `spec`, as in a Deployment.
    #[default]
    Template,
    /// Pod spec fields beside `podMetadata`, for a container that the operator adds: Prometheus-operator's way.
    Inline,
}

impl Layout {
    /// The paths of the pod's metadata and of its spec, for a pod at `path`.
    pub fn metadata_and_spec(self, path: Path) -> (Path, Path) {
        match self {
            Self::Template => (path.clone().key("metadata"), path.key("spec")),
            Self::Inline => (path.clone().key("podMetadata"), path),
        }
    }
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields, rename_all = "camelCase"))]
pub struct TemplateLocation {
    #[cfg_attr(feature = "schema", schemars(default))]
    pub api_group: String,
    pub kind: String,
    /// JSONPath of child and [*] steps, such as "$.spec.workers[*].template".
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub path: Selector,
    #[cfg_attr(feature = "schema", schemars(skip))]
    pub layout: Layout,
}
read_struct!(TemplateLocation { "apiGroup" => api_group, "kind" => kind, "path" => path } then TemplateLocation::check);

impl TemplateLocation {
    fn check(&self) -> Result<(), ReadError> {
        check_api_group(&self.api_group)?;
        require(&self.kind, "kind")?;
        if self.path == Selector::default() { Err(ReadError::missing("path")) } else { Ok(()) }
    }
}

/// Where an image's user comes from.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(default, deny_unknown_fields, rename_all = "camelCase")
)]
pub struct Images {
    /// Ask the registry for images that `users` does not cover.
    pub lookup: bool,
    /// The USER of each image, by pattern: {"nginx:*": "0"}.
    pub users: BTreeMap<String, ImageUser>,
    /// Patterns of images whose UID is never dropped.
    pub need_own_uid: Vec<String>,
}
read_struct!(Images { "lookup" => lookup, "users" => users, "needOwnUid" => need_own_uid });

impl<'a> Read<'a> for ImageUser {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        match reader.shape()? {
            Shape::String => reader.string().map(|user| Self::parse(&user)),
            Shape::Number => reader.integer().map(Self::Uid),
            _ => Err(reader.unexpected("the image's USER: a UID or a name")),
        }
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for ImageUser {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ImageUser".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "integer"] })
    }
}
