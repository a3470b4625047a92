//! The cluster as it is once the input is installed.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::User;
use clusterfit_policy::model::request::AUTHENTICATED;
use clusterfit_policy::model::stock;
use clusterfit_policy::settings::{Platform, Settings};

use super::facts::Fact;
use super::from_files::OfflineCluster;
use super::home::HELM_PLACEHOLDER;
use super::inventory::{ClusterObject, Inventory};
use super::rbac::{Binding, Rbac};
use super::view::PredictedCluster;
use crate::model::{INSTALLER, Input, Options, Question, Stage};
use crate::read::settings::for_prediction;

pub struct World<'m> {
    pub inventory: Inventory<'m>,
    pub cluster: PredictedCluster<'m>,
    pub settings: Settings,
    /// The positions of the objects whose version the cluster does not serve.
    unserved: BTreeSet<usize>,
}

impl<'m> World<'m> {
    pub fn new(existing: &'m Input, input: &'m Input, options: &'m Options) -> Result<Self> {
        let inventory = Inventory::new(existing, input, options.namespace.as_deref(), &options.settings.owners.kinds)?;
        let offline = OfflineCluster::build(&inventory, options.platform, options.release(), &BTreeSet::new());
        let mut settings = for_prediction(options);
        if options.platform == Platform::OpenShift {
            settings.pods.usable_by_all.get_or_insert_with(|| usable_by_all(&offline.rbac));
        }
        let cluster = PredictedCluster { offline, live: options.authority.as_deref() };
        Ok(Self { inventory, cluster, settings, unserved: BTreeSet::new() })
    }

    /// The cluster without the objects at these positions.
    pub fn cluster_without(&self, positions: &BTreeSet<usize>) -> OfflineCluster {
        OfflineCluster::build(&self.inventory, self.settings.platform, self.settings.openshift_version, positions)
    }

    /// Takes out objects that the API server refuses, since they grant and admit nothing.
    pub fn leave_out(&mut self, refused: &BTreeSet<usize>) {
        if !refused.is_empty() {
            self.cluster.offline = self.cluster_without(refused);
        }
    }

    /// Takes out objects that the cluster does not serve. They never reach admission, so nothing more is said of them
    /// as roles, bindings or SCCs.
    pub fn forget(&mut self, unserved: &BTreeSet<usize>) {
        self.inventory.facts.retain(|position, _| !unserved.contains(position));
        self.unserved.extend(unserved);
        self.leave_out(unserved);
    }

    pub fn has_unserved(&self) -> bool {
        !self.unserved.is_empty()
    }

    pub fn is_served(&self, position: usize) -> bool {
        !self.unserved.contains(&position)
    }

    /// The bindings that name this user, or a group of theirs that is not everyone's.
    pub fn bindings_of(&self, user: &User) -> impl Iterator<Item = (Stage, &Binding)> {
        self.inventory.each_fact().filter_map(|(_, object, fact)| match fact {
            Fact::Binding(binding) if binding.singles_out(user) => Some((object.stage, &**binding)),
            _ => None,
        })
    }

    pub fn stored_bindings_of(&self, user: &User) -> impl Iterator<Item = &Binding> {
        self.bindings_of(user).filter_map(|(stage, binding)| (stage == Stage::Existing).then_some(binding))
    }

    /// Whether someone chose the object's namespace. Only then can it be one of the cluster's special ones.
    pub fn is_namespace_chosen(object: &ClusterObject<'_>, options: &Options) -> bool {
        let is_meant = |name: &String| name != HELM_PLACEHOLDER || !object.manifest.is_from_helm();
        options.namespace.is_some() || object.manifest.identity.namespace.as_ref().is_some_and(is_meant)
    }

    pub fn skips_scc(&self, object: &ClusterObject<'_>, options: &Options) -> bool {
        options.platform == Platform::OpenShift
            && Self::is_namespace_chosen(object, options)
            && object.namespace.as_ref().is_some_and(|name| self.cluster.namespace(name).skips_scc())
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

/// The SCCs that OpenShift grants to everyone, unless the files replace the bindings that do it.
fn usable_by_all(rbac: &Rbac) -> Vec<String> {
    let anyone = User::default().authenticated();
    let is_usable = |name: &&str| rbac.allows(Question::use_scc(&anyone, "", name), Stage::Install);
    stock::FOR_ALL.into_iter().filter(is_usable).map(str::to_owned).collect()
}
