//! The cluster as it is once the input is installed.

use anyhow::Result;
use clusterfit_policy::pods::skips_scc;
use clusterfit_policy::request::{AUTHENTICATED, User};
use clusterfit_policy::settings::{Platform, Settings};

use super::{ClusterObject, Inventory, OfflineCluster};
use crate::input::Input;
use crate::options::{INSTALLER, Options};
use crate::settings::for_prediction;

pub struct World<'m> {
    pub placement: Inventory<'m>,
    pub cluster: OfflineCluster,
    pub settings: Settings,
}

impl<'m> World<'m> {
    pub fn new(existing: &'m Input, input: &'m Input, options: &Options) -> Result<Self> {
        let placement = Inventory::new(existing, input, options.namespace.as_deref(), &options.settings.owners.kinds)?;
        Ok(Self {
            cluster: OfflineCluster::new(&placement)?,
            placement,
            settings: for_prediction(options.settings.clone(), options.platform),
        })
    }

    /// Only a namespace that someone chose can be a special one. `helm template` says `default` for none.
    pub fn skips_scc(&self, placed: &ClusterObject<'_>, options: &Options) -> bool {
        let is_chosen = options.namespace.is_some()
            || placed
                .manifest
                .identity
                .namespace
                .as_ref()
                .is_some_and(|name| name != "default" || !placed.manifest.is_from_helm());
        options.platform == Platform::OpenShift
            && is_chosen
            && placed.namespace.as_ref().is_some_and(|name| skips_scc(&self.cluster.namespace(name)))
    }

    /// Who sends the objects, with the groups that the API server adds.
    pub fn sender(options: &Options) -> User {
        let mut sender =
            User { name: options.user.clone().unwrap_or(INSTALLER.into()), groups: options.groups.clone() };
        let implied =
            sender.as_service_account().map(|(namespace, name)| User::service_account(namespace, name).groups);
        sender.groups.extend(implied.into_iter().flatten().chain([AUTHENTICATED.to_owned()]));
        sender
    }
}
