//! `volumes`: the type must be allowed, and a flex volume's driver too.
//! An SCC that allows secrets also allows the projected volume that carries a service account's token.

use crate::checks::pods::trial::{Field, Trial, owned};
use crate::json::{Raw, Text, read_struct};
use crate::model::pod::{Pod, Scope};
use crate::model::rule::Rule;
use crate::model::scc::{FlexDriver, Scc};
use crate::model::spec::{VOLUME_TYPES, Volume};
use crate::verdict::violations::Fault;

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    let (pod, settings, release) = (trial.pod, trial.settings, trial.settings.openshift_version);
    let allows = |kind: &str| match kind {
        // Only an SCC that allows everything lets an unknown type through.
        "image" if !release.knows_user_namespaces_and_image_volumes() => scc.allows_volume("*"),
        _ => scc.allows_volume(kind),
    };
    let wrong_type = |kind: &str| Fault::VolumeType {
        found: kind.to_owned(),
        allowed: owned(VOLUME_TYPES.iter().map(|known| known.in_scc).filter(|kind| allows(kind))),
    };
    for (index, volume) in pod.spec.volumes.iter().enumerate() {
        // The stored template no longer has this volume, so no SCC sees it.
        if volume.kind == "image" && settings.drops_gated_fields() {
            continue;
        }
        let path = |pod: Pod<'_>| pod.path(Scope::Pod).key("volumes").index(index);
        let passes_as_secret = || volume.kind == "projected" && allows("secret") && is_token(volume.source);
        if !allows(&volume.kind) && !passes_as_secret() {
            trial.violate(Rule::Volumes, Field::Other(Scope::Pod, &path), &|| wrong_type(&volume.kind));
        }
        if volume.kind == "flexVolume" && !scc.flex_drivers.is_empty() && allows("flexVolume") {
            let flex: FlexDriver = volume.source.parse().unwrap_or_default();
            if !scc.flex_drivers.contains(&flex) {
                let allowed = || owned(scc.flex_drivers.iter().map(|allowed| allowed.driver.as_str()));
                let field = Field::Other(Scope::Pod, &|pod| path(pod).keys(&["flexVolume", "driver"]));
                trial.violate(Rule::Volumes, field, &|| Fault::FlexDriver {
                    found: flex.driver.clone(),
                    allowed: allowed(),
                });
            }
        }
    }
    if let Some(claims) = pod.paths.claim_templates.as_ref().filter(|_| !allows(Volume::CLAIM)) {
        trial.violate(Rule::Volumes, Field::Other(Scope::Pod, &|_| claims.clone()), &|| wrong_type(Volume::CLAIM));
    }
    if pod.awaits_token && !allows("projected") && !allows("secret") {
        let path = |pod: Pod<'_>| pod.path(Scope::Pod).key("automountServiceAccountToken");
        trial.violate(Rule::Volumes, Field::Other(Scope::Pod, &path), &|| Fault::TokenVolume);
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
