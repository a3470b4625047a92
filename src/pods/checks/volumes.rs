//! `volumes`: the type must be allowed, and a flex volume's driver too.
//! An SCC that allows secrets also allows the projected volume that carries a service account's token.

use crate::json::{Raw, Text, read_struct};
use crate::pods::pod::{Place, Pod};
use crate::pods::profile::Scc;
use crate::pods::profile::scc::FlexDriver;
use crate::pods::spec::{VOLUME_TYPES, Volume};
use crate::pods::trial::{Field, Trial, is_not_allowed};
use crate::rule::Rule;
use crate::text::{Shown, list};

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    let wrong_type = |kind: &str| {
        let allowed: Vec<&str> =
            VOLUME_TYPES.iter().map(|known| known.in_scc).filter(|kind| scc.allows_volume(kind)).collect();
        let allowed = if allowed.is_empty() { "none".to_owned() } else { allowed.join(", ") };
        is_not_allowed(format_args!("of type {}", Shown(kind)), allowed)
    };
    let pod = trial.pod;
    for (index, volume) in pod.spec.volumes.iter().enumerate() {
        let path = |pod: Pod<'_>| pod.path(Place::Pod).key("volumes").index(index);
        let passes_as_secret = || volume.kind == "projected" && scc.allows_volume("secret") && is_token(volume.source);
        if !scc.allows_volume(&volume.kind) && !passes_as_secret() {
            trial.violate(Rule::Volumes, Field::Other(Place::Pod, &path), &|| wrong_type(&volume.kind));
        }
        if volume.kind == "flexVolume" && !scc.flex_drivers.is_empty() && scc.allows_volume("flexVolume") {
            let flex: FlexDriver = volume.source.parse().unwrap_or_default();
            if !scc.flex_drivers.contains(&flex) {
                let allowed = || list(scc.flex_drivers.iter().map(|allowed| Shown(&allowed.driver)));
                let field = Field::Other(Place::Pod, &|pod| path(pod).keys(&["flexVolume", "driver"]));
                trial.violate(Rule::Volumes, field, &|| is_not_allowed(Shown(&flex.driver), allowed()));
            }
        }
    }
    if let Some(claims) = pod.site.claim_templates.as_ref().filter(|_| !scc.allows_volume(Volume::CLAIM)) {
        trial.violate(Rule::Volumes, Field::Other(Place::Pod, &|_| claims.clone()), &|| wrong_type(Volume::CLAIM));
    }
}

#[derive(Default)]
struct Projected<'a> {
    sources: Vec<Projection<'a>>,
}
read_struct!(Projected<'a> { "sources" => sources });

#[derive(Default)]
struct Projection<'a> {
    token: Option<Token<'a>>,
    config_map: Option<Files<'a>>,
    downward_api: Option<Files<'a>>,
}
read_struct!(Projection<'a> { "serviceAccountToken" => token, "configMap" => config_map, "downwardAPI" => downward_api });

#[derive(Default)]
struct Token<'a> {
    path: Text<'a>,
    audience: Text<'a>,
}
read_struct!(Token<'a> { "path" => path, "audience" => audience });

#[derive(Default)]
struct Files<'a> {
    name: Text<'a>,
    items: Vec<File<'a>>,
}
read_struct!(Files<'a> { "name" => name, "items" => items });

#[derive(Default)]
struct File<'a> {
    key: Text<'a>,
    path: Text<'a>,
    field: FieldRef<'a>,
}
read_struct!(File<'a> { "key" => key, "path" => path, "fieldRef" => field });

#[derive(Default)]
struct FieldRef<'a> {
    api_version: Text<'a>,
    field_path: Text<'a>,
}
read_struct!(FieldRef<'a> { "apiVersion" => api_version, "fieldPath" => field_path });

fn is_token(source: Raw<'_>) -> bool {
    source.parse::<Projected>().is_ok_and(|projected| projected.sources.iter().all(Projection::belongs_to_token))
}

impl Projection<'_> {
    fn belongs_to_token(&self) -> bool {
        const CERTIFICATES: [(&str, &str); 2] =
            [("kube-root-ca.crt", "ca.crt"), ("openshift-service-ca.crt", "service-ca.crt")];
        let is_namespace = |file: &File<'_>| {
            file.path == "namespace"
                && file.field.field_path == "metadata.namespace"
                && matches!(file.field.api_version.as_ref(), "v1" | "")
        };
        match self {
            Self { token: Some(token), .. } => token.path == "token" && token.audience.is_empty(),
            Self { config_map: Some(Files { name, items }), .. } => {
                matches!(items.as_slice(), [file] if file.key == file.path && CERTIFICATES.contains(&(name, &file.key)))
            }
            Self { downward_api: Some(files), .. } => files.items.iter().all(is_namespace),
            _ => false,
        }
    }
}
