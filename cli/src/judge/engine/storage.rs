//! Whether a pod's volumes may hold data. They may, unless the input itself makes them empty.

use clusterfit_policy::DataVolume;
use clusterfit_policy::model::spec::Volume;
use serde_json::Value;

use super::claims::{Claims, is_exported};
use crate::cluster::ClusterObject;
use crate::model::{Ids, Pod, Storage};

/// The kubelet fills these anew for each pod.
const PASSING_KINDS: [&str; 7] = ["configMap", "downwardAPI", "emptyDir", "gitRepo", "image", "projected", "secret"];
/// So do these drivers, with credentials.
const PASSING_DRIVERS: [&str; 5] = [
    "csi.cert-manager.io",
    "csi.sharedresource.openshift.io",
    "csi.spiffe.io",
    "secrets-store.csi.k8s.io",
    "spiffe.csi.cert-manager.io",
];
/// These folders of the node are views of its kernel.
const KERNEL_FOLDERS: [&str; 2] = ["/proc", "/sys"];

pub(super) struct Volumes<'v> {
    pub object: &'v ClusterObject<'v>,
    pub pod: &'v Pod,
    /// The pods of the object as the cluster has it. None if it is not known to be there.
    pub stored: Option<&'v [Pod]>,
    pub claims: &'v Claims<'v>,
}

/// What a workload or a custom resource says about claims, outside the volumes of its pods.
#[derive(Default)]
struct Requests<'r> {
    templates: Vec<&'r Value>,
    names: Vec<&'r str>,
}

impl Volumes<'_> {
    pub fn storage(&self) -> Storage {
        let identity = &self.object.manifest.identity;
        let makes_claims = identity.kind == "StatefulSet" || identity.group().contains('.');
        let resource = if makes_claims { json(&self.object.manifest.json) } else { Value::Null };
        // Such a pod is not written in the resource, and its operator may add claims that no field shows.
        let is_assembled = makes_claims && resource.pointer(&self.pod.spec.pointer()).is_none();
        let mut requests = Requests::default();
        requests.collect(&resource["spec"], is_assembled);

        let stored_pod = self.stored.into_iter().flatten().find(|stored| stored.spec == self.pod.spec);
        let stored_volumes = stored_pod.map(Pod::volumes).unwrap_or_default();
        let is_stored = |own: &Volume<'_>| stored_volumes.iter().any(|stored| is_same_storage(stored, own));
        let mut volumes = self.pod.volumes();
        // A StatefulSet's claim takes the place of the volume that has its name.
        volumes.retain(|volume| requests.templates.iter().all(|template| template["metadata"]["name"] != *volume.name));

        let mut found = Vec::from_iter(self.in_templates(&resource, &requests.templates, is_assembled));
        found.extend(requests.names.iter().filter_map(|name| self.claims.data_in(self.namespace(), name)));
        let mut is_all_stored = stored_pod.is_some();
        for volume in &volumes {
            let Some(data) = self.in_volume(volume, is_stored(volume)) else { continue };
            found.push(data);
            is_all_stored &= is_stored(volume);
        }
        let has_claim = !requests.templates.is_empty()
            || !requests.names.is_empty()
            || volumes.iter().any(|volume| volume.kind == Volume::CLAIM);
        match found.into_iter().min_by_key(|volume| !volume.takes_fs_group()) {
            Some(_) if is_all_stored && stored_pod.is_some_and(Ids::are_left_open) => Storage::OfAssignedIds,
            Some(volume) => Storage::MayHoldData(volume.into()),
            None if has_claim => self.claims.empty(),
            None => Storage::Passing,
        }
    }

    fn namespace(&self) -> &str {
        self.object.namespace.as_deref().unwrap_or_default()
    }

    fn in_volume(&self, volume: &Volume<'_>, is_stored: bool) -> Option<DataVolume> {
        let (name, source) = (|| volume.name.to_string(), || json(volume.source.text()));
        match volume.kind.as_ref() {
            Volume::CLAIM => {
                let claim = claim_name(volume);
                let existing = is_stored.then(|| DataVolume::ExistingClaim(claim.clone()));
                existing.or_else(|| self.claims.data_in(self.namespace(), &claim))
            }
            "ephemeral" => {
                self.claims.is_filled(&source()["volumeClaimTemplate"]["spec"]).then(|| DataVolume::FilledClaim(name()))
            }
            "csi" if PASSING_DRIVERS.iter().any(|driver| source()["driver"] == *driver) => None,
            "hostPath" if source()["path"].as_str().is_some_and(is_of_the_kernel) => None,
            kind if PASSING_KINDS.contains(&kind) => None,
            kind => Some(DataVolume::Direct { name: name(), kind: kind.to_owned() }),
        }
    }

    fn in_templates(&self, resource: &Value, templates: &[&Value], is_assembled: bool) -> Option<DataVolume> {
        if templates.is_empty() && !is_assembled {
            return None;
        }
        let (identity, namespace) = (&self.object.manifest.identity, self.namespace());
        let name_of = |template: &Value| template["metadata"]["name"].as_str().unwrap_or(&identity.name).to_owned();
        let made_before = if identity.kind == "StatefulSet" {
            let is_ordinal = |rest: &str| rest.parse::<u32>().is_ok();
            let prefixes = templates.iter().map(|template| format!("{}-{}-", name_of(template), identity.name));
            prefixes.filter_map(|prefix| self.claims.data_among(namespace, &prefix, is_ordinal)).next()
        } else {
            // Each operator has its own pattern, with the resource's name in it.
            let word = format!("-{}-", identity.name);
            self.claims.data_among(namespace, "", |name| format!("-{name}-").contains(&word))
        };
        let is_installed = !templates.is_empty() && (self.stored.is_some() || is_exported(resource));
        let is_filled = |template: &&&Value| self.claims.is_filled(template.get("spec").unwrap_or(template));
        made_before
            .or_else(|| is_installed.then_some(DataVolume::ClaimsOfInstalled))
            .or_else(|| templates.iter().find(is_filled).map(|template| DataVolume::FilledClaim(name_of(template))))
    }
}

impl<'r> Requests<'r> {
    fn collect(&mut self, value: &'r Value, is_assembled: bool) {
        value.as_array().into_iter().flatten().for_each(|item| self.collect(item, is_assembled));
        for (key, member) in value.as_object().into_iter().flatten() {
            match (key.as_str(), member) {
                ("volumes" | "ephemeral", _) => continue,
                ("volumeClaimTemplates", Value::Array(templates)) => self.templates.extend(templates),
                ("volumeClaimTemplate" | "pvcTemplate", Value::Object(_)) => self.templates.push(member),
                ("storage" | "persistence", Value::Object(_)) if is_assembled => self.templates.push(member),
                ("claimName", Value::String(name)) => self.names.push(name),
                _ => {}
            }
            self.collect(member, is_assembled);
        }
    }
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

fn is_of_the_kernel(path: &str) -> bool {
    KERNEL_FOLDERS.iter().any(|folder| std::path::Path::new(path).starts_with(folder))
}

fn claim_name(volume: &Volume<'_>) -> String {
    json(volume.source.text())["claimName"].as_str().unwrap_or_default().to_owned()
}

/// The API server adds defaults to a source, so only what is written here is compared.
fn is_same_storage(stored: &Volume<'_>, own: &Volume<'_>) -> bool {
    let is_kept = |(key, value): (&String, &Value)| key == "readOnly" || json(stored.source.text())[key] == *value;
    stored.kind == own.kind && json(own.source.text()).as_object().into_iter().flatten().all(is_kept)
}
