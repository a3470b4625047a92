//! The levels that each namespace has once the input is installed.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use clusterfit_policy::settings::Platform;
use rayon::prelude::*;

use super::labels::NamespaceLabels;
use super::level::{Level, Levels, Mode, Setter, Setting, Version};
use super::syncer::{level_of_namespace, level_of_scc};
use crate::cluster::{ClusterObject, Fact, World};
use crate::model::{Options, Pod, Stage};

const SYNC_LABEL: &str = "security.openshift.io/scc.podSecurityLabelSync";
/// OpenShift keeps these at `privileged`, whatever anyone sets.
const ALWAYS_PRIVILEGED: [&str; 3] = ["default", "kube-public", "kube-system"];
/// Every namespace gets these service accounts.
const STOCK_ACCOUNTS: [&str; 3] = ["builder", "default", "deployer"];

/// A namespace's name, and whether someone chose it. One that we only assumed is an ordinary namespace.
type Key<'w> = (&'w str, bool);

pub struct Namespaces<'w> {
    world: &'w World<'w>,
    options: &'w Options,
    levels: HashMap<Key<'w>, Levels>,
}

fn key<'w>(world: &'w World<'_>, object: &'w ClusterObject<'_>, options: &Options) -> Key<'w> {
    (object.namespace.as_ref().unwrap_or(&world.inventory.home), World::is_namespace_chosen(object, options))
}

impl<'w> Namespaces<'w> {
    pub fn new<'p>(
        world: &'w World<'w>,
        options: &'w Options,
        objects: impl Iterator<Item = (&'w ClusterObject<'w>, &'p [Pod])>,
    ) -> Self {
        let mut keys = BTreeSet::new();
        let mut accounts: HashMap<&str, BTreeSet<String>> = HashMap::new();
        for (object, pods) in objects.filter(|(_, pods)| !pods.is_empty()) {
            let key @ (namespace, _) = key(world, object, options);
            keys.insert(key);
            let names = accounts.entry(namespace).or_insert_with(|| STOCK_ACCOUNTS.map(str::to_owned).into());
            names.extend(pods.iter().map(Pod::service_account));
        }
        for (_, object, _) in
            world.inventory.each_fact().filter(|(.., fact)| matches!(fact, Fact::ServiceAccount { .. }))
        {
            if let Some(names) = object.namespace.as_deref().and_then(|namespace| accounts.get_mut(namespace)) {
                names.insert(object.manifest.identity.name.clone());
            }
        }
        let levels = keys.into_par_iter().map(|key @ (name, is_chosen)| {
            let labels = NamespaceLabels(world.cluster.declared_namespace(name));
            let namespace = Namespace {
                world,
                options,
                name,
                is_chosen,
                labels,
                accounts: &accounts[name],
                computed: Default::default(),
            };
            let [enforce, warn, audit] = [Mode::Enforce, Mode::Warn, Mode::Audit].map(|mode| namespace.setting(mode));
            (key, Levels { enforce, warn, audit })
        });
        Self { world, options, levels: levels.collect() }
    }

    /// The levels that this pod meets.
    pub fn levels_for(&self, object: &ClusterObject<'_>, pod: &Pod) -> Levels {
        let key @ (namespace, _) = key(self.world, object, self.options);
        let mut levels = self.levels[&key];
        let Some(choice) = pod.choice() else { return levels };
        let scc = self.world.cluster.sccs_at(object.stage).find(|scc| scc.name.as_ref() == choice.profile);
        // The syncer cannot be predicted for a profile that only the settings know.
        let of_profile = scc.map_or(Level::Privileged, level_of_scc);
        // The namespace's level may have missed the grant behind this choice: a hook's, a live cluster's, or a new one.
        let is_stored = self.world.cluster.declared_namespace(namespace).is_some_and(|known| known.stored.is_some());
        let may_be_missed = matches!(object.stage, Stage::Hook(_))
            || self.world.inventory.has_new_grants
            || (self.options.authority.is_some() && !is_stored);
        let is_bare = object.manifest.identity.is("", "Pod");
        if scc.is_none() || (may_be_missed && !is_bare) {
            levels.enforce = levels.enforce.with_scc_of(of_profile);
        }
        // Whoever starts a Pod under an SCC of their own needs no warning that the namespace's accounts have less.
        if scc.is_none() || may_be_missed || is_bare {
            levels.warn = levels.warn.with_scc_of(of_profile);
        }
        levels
    }
}

struct Namespace<'n> {
    world: &'n World<'n>,
    options: &'n Options,
    name: &'n str,
    is_chosen: bool,
    labels: NamespaceLabels<'n>,
    accounts: &'n BTreeSet<String>,
    /// The syncer's level before the input, and after it.
    computed: [OnceCell<Level>; 2],
}

impl Namespace<'_> {
    fn setting(&self, mode: Mode) -> Setting {
        let settings = &self.world.settings;
        let is_openshift = settings.platform == Platform::OpenShift;
        // Only an admin may read the FeatureGate, but the syncer writes the enforce label only where that is on.
        let is_enforcing = || self.world.cluster.enforces_pod_security || self.labels.is_recorded_as_syncers(mode);
        let is_on_by_default = is_openshift && (mode != Mode::Enforce || is_enforcing());
        let (label, version) = (self.labels.level(mode), self.labels.version(mode));
        let setting = |level, setter| Setting { level, version, setter };
        if is_openshift && self.is_chosen && ALWAYS_PRIVILEGED.contains(&self.name) {
            return setting(Level::Privileged, Setter::Label);
        }

        let is_openshifts_own = self.is_chosen
            && (self.name.starts_with("openshift-") || ["openshift", "kube-node-lease"].contains(&self.name));
        let sync = self.labels.get(SYNC_LABEL);
        // OLM has the syncer look after the namespace that it installs operators in.
        let is_forced = sync.map_or(self.name == "openshift-operators", |sync| sync == "true");
        let is_synced = is_on_by_default && (is_forced || (sync != Some("false") && !is_openshifts_own));
        let default = if is_on_by_default { Level::Restricted } else { Level::Privileged };
        if let (None, Mode::Enforce, Some(level)) = (label, mode, self.options.pod_security) {
            return setting(level, Setter::Flag);
        }
        match label {
            Some(real) if is_synced && self.labels.is_from_syncer(mode) => {
                setting(self.after_input(real), Setter::Syncer)
            }
            _ if is_synced && is_forced => {
                Setting { level: self.computed(Stage::Install), version: Version::LATEST, setter: Setter::Syncer }
            }
            Some(level) => setting(level, Setter::Label),
            None if is_synced => setting(self.computed(Stage::Install), Setter::Syncer),
            None if is_openshift && is_openshifts_own && self.labels.0.is_none() => {
                setting(if mode == Mode::Enforce { default } else { Level::Privileged }, Setter::Unknown)
            }
            None => setting(default, Setter::Default),
        }
    }

    /// A stored level rests on grants that we may not have seen, so only the input's own effect is applied to it.
    fn after_input(&self, real: Level) -> Level {
        let (before, after) = (self.computed(Stage::Existing), self.computed(Stage::Install));
        if after < before {
            real.min(after)
        } else if before == real {
            after
        } else {
            real
        }
    }

    fn computed(&self, stage: Stage) -> Level {
        *self.computed[usize::from(stage != Stage::Existing)]
            .get_or_init(|| level_of_namespace(self.world, self.name, self.accounts, stage))
    }
}
