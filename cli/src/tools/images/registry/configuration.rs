//! `registries.conf`, which says where an image of a given name is found.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clusterfit_policy::text::Shown;
use oci_spec::distribution::Reference;
use serde::Deserialize;

use super::folders;
use super::logins::Keeper;
use crate::text::{Source, shown_path};

/// Where the nodes of OpenShift look for an image whose name has no registry.
const OPENSHIFT_SEARCH: [&str; 2] = ["registry.access.redhat.com", "docker.io"];

/// One place to ask for an image.
#[derive(Clone)]
pub struct Endpoint {
    /// The image's name in that place.
    pub reference: Reference,
    /// It may have any certificate, or speak plain HTTP.
    pub is_insecure: bool,
    pub is_blocked: bool,
    pub login_keepers: Vec<Keeper>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Configuration {
    unqualified_search_registries: Option<Vec<String>>,
    credential_helpers: Option<Vec<Keeper>>,
    aliases: BTreeMap<String, String>,
    registry: Vec<Table>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Table {
    prefix: String,
    location: String,
    insecure: bool,
    blocked: bool,
    mirror_by_digest_only: bool,
    mirror: Vec<Mirror>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Mirror {
    location: String,
    #[serde(default)]
    insecure: bool,
    #[serde(default)]
    pull_from_mirror: MirrorUse,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum MirrorUse {
    #[default]
    #[serde(alias = "")]
    All,
    DigestOnly,
    TagOnly,
}

impl Configuration {
    pub fn read() -> Result<Self> {
        let mut all = Self::default();
        for path in files() {
            let later = Self::from_file(&path).with_context(|| format!("cannot use {}", shown_path(&path)))?;
            all.unqualified_search_registries =
                later.unqualified_search_registries.or(all.unqualified_search_registries);
            all.credential_helpers = later.credential_helpers.or(all.credential_helpers);
            all.aliases.extend(later.aliases);
            all.registry.extend(later.registry);
        }
        Ok(all)
    }

    fn from_file(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        toml::from_str(&source.text).map_err(|error| {
            anyhow!("line {}: {}", source.line(error.span().unwrap_or_default().start), error.message())
        })
    }

    /// In the order in which they are asked.
    pub fn endpoints(&self, name: &str) -> Result<Vec<Endpoint>> {
        let mut endpoints = Vec::new();
        name.parse::<Reference>().map_err(|_| anyhow!("that is not a valid name of an image"))?;
        for full_name in self.full_names(name) {
            let reference = configured_name(&full_name)?;
            let whole = reference.whole();
            let Some((table, rest)) = self.table_for(&whole) else {
                endpoints.push(self.endpoint(&whole, false)?);
                continue;
            };
            for (location, is_insecure) in table.locations(reference.digest().is_some()) {
                let location = location.trim_end_matches('/');
                let moved = if location.is_empty() { whole.clone() } else { format!("{location}{rest}") };
                endpoints.push(self.endpoint(&moved, is_insecure)?);
            }
        }
        Ok(endpoints)
    }

    fn endpoint(&self, name: &str, is_insecure: bool) -> Result<Endpoint> {
        let is_blocked = self.table_for(name).is_some_and(|(table, _)| table.blocked);
        let login_keepers = self.credential_helpers.clone().filter(|keepers| !keepers.is_empty());
        let login_keepers = login_keepers.unwrap_or_else(|| vec![Keeper::Files]);
        Ok(Endpoint { reference: configured_name(name)?, is_insecure, is_blocked, login_keepers })
    }

    fn full_names(&self, name: &str) -> Vec<String> {
        if has_registry(name) {
            return vec![name.to_owned()];
        }
        let (repository, version) = name.split_at(name.find([':', '@']).unwrap_or(name.len()));
        if let Some(alias) = self.aliases.get(repository).filter(|alias| !alias.is_empty()) {
            return vec![format!("{alias}{version}")];
        }
        let at = |registry: &str| format!("{}/{name}", registry.trim_end_matches('/'));
        match self.unqualified_search_registries.as_deref() {
            None | Some([]) => OPENSHIFT_SEARCH.map(at).into(),
            Some(registries) => registries.iter().map(|registry| at(registry)).collect(),
        }
    }

    /// The table with the longest prefix of the name, and the rest of the name. Of two alike, the later one counts.
    fn table_for<'n>(&self, name: &'n str) -> Option<(&Table, &'n str)> {
        let matching = self.registry.iter().filter_map(|table| Some((table, table.rest_of(name)?)));
        matching.max_by_key(|(table, _)| table.prefix().len())
    }
}

impl Table {
    fn prefix(&self) -> &str {
        if self.prefix.is_empty() { &self.location } else { &self.prefix }.trim_end_matches('/')
    }

    fn rest_of<'n>(&self, name: &'n str) -> Option<&'n str> {
        let rest = match self.prefix().strip_prefix('*') {
            Some(domain) => {
                let (host, rest) = name.split_at(name.find([':', '/'])?);
                host.ends_with(domain).then_some(rest)?
            }
            None => name.strip_prefix(self.prefix())?,
        };
        (rest.is_empty() || rest.starts_with(['/', ':', '@'])).then_some(rest)
    }

    /// The mirrors and then its own location, each with whether it is insecure.
    fn locations(&self, is_by_digest: bool) -> impl Iterator<Item = (&str, bool)> {
        let serves = move |mirror: &&Mirror| match mirror.pull_from_mirror {
            MirrorUse::All => is_by_digest || !self.mirror_by_digest_only,
            MirrorUse::DigestOnly => is_by_digest,
            MirrorUse::TagOnly => !is_by_digest,
        };
        let mirrors = self.mirror.iter().filter(serves).map(|mirror| (mirror.location.as_str(), mirror.insecure));
        mirrors.chain([(self.location.as_str(), self.insecure)])
    }
}

fn has_registry(name: &str) -> bool {
    name.split_once('/').is_some_and(|(first, _)| first.contains(['.', ':']) || first == "localhost")
}

/// A host without a dot or a port would be taken for an account at Docker Hub, which must not be asked in its place.
fn configured_name(name: &str) -> Result<Reference> {
    let parsed = name.parse().ok().filter(|_| has_registry(name));
    parsed.with_context(|| format!("registries.conf leads to {}, which is not a full name of an image", Shown(name)))
}

/// The main file and then its drop-ins. A main file of the user's hides all of the system's.
fn files() -> Vec<PathBuf> {
    let system = Path::new(folders::PODMAN_SYSTEM);
    let named = folders::from_variable("CONTAINERS_REGISTRIES_CONF");
    let own = folders::podman_user().map(|folder| folder.join("registries.conf")).find(|path| path.exists());
    let system_drop_ins = (named.is_some() || own.is_none()).then(|| system.join("registries.conf.d"));
    let own_drop_ins = folders::podman_user().map(|folder| folder.join("registries.conf.d")).find(|path| path.exists());
    let main = named.or(own).or_else(|| Some(system.join("registries.conf")).filter(|path| path.exists()));
    let drop_ins = system_drop_ins.into_iter().chain(own_drop_ins);
    main.into_iter().chain(drop_ins.flat_map(|folder| folders::files_in(&folder, "conf"))).collect()
}
