//! Objects that are stuck deleting: their finalizers, the children that hold them, and the servers that do not answer.

mod api_services;
mod chain;
mod namespace;
mod webhooks;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clusterfit_policy::text::{Shown, joined};

use self::chain::{Chain, Freeing, is_namespace};
use self::namespace::{Home, Stop};
use self::webhooks::{Dead, Outage, Webhook};
use super::answer::{Answer, Diagnosis, Offer, Problem};
use super::query::Scope;
use super::requests::Complaint;
use super::shell::Shell;
use super::sweep::Object;
use crate::cluster::live::Cluster;

/// `refusals` are the complaints that still hold.
pub fn diagnose(
    cluster: &Cluster,
    scope: &Scope,
    objects: &[Object],
    refusals: &[Complaint<'_>],
    shell: &Shell,
    answer: &mut Answer,
) -> Result<()> {
    let chains = Chain::find(objects, scope.uid());
    let webhooks = if chains.is_empty() { Vec::new() } else { webhooks::list(cluster)? };
    let (mut homes, mut outages) = (BTreeMap::new(), BTreeMap::new());
    for chain in &chains {
        let head = &chain.head.name;
        let leaving = is_namespace(chain.head).then_some(&*head.name);
        let name = leaving.or(head.namespace.as_deref().filter(|_| !webhooks.is_empty()));
        if let Entry::Vacant(unread) = homes.entry(name) {
            unread.insert(name.map(|name| Home::read(cluster, name)).transpose()?.unwrap_or_default());
        }
        let home = &homes[&name];
        let stops = Vec::from_iter(home.webhooks().filter(|_| leaving.is_some()));
        let mut dead = Vec::new();
        for (position, webhook) in webhooks.iter().enumerate() {
            let has_failed = stops.contains(&(Stop::Unreachable, webhook.name()));
            let mut held = chain.all.iter().filter(|object| !object.finalizers.is_empty());
            if has_failed || held.any(|object| webhook.guards(object, home.labels.as_ref())) {
                if let Entry::Vacant(unasked) = outages.entry(position) {
                    unasked.insert(webhook.outage(cluster)?);
                }
                let outage = outages[&position].or(has_failed.then_some(Outage::Failing));
                dead.extend(outage.map(|outage| Dead { webhook, outage }));
            }
        }
        let stuck = Stuck { cluster, shell, chain, home, leaving, dead };
        let of_servers =
            if leaving.is_some() { api_services::diagnoses(cluster, head, home, shell)? } else { Vec::new() };
        let is_refused = chain.all.iter().any(|object| refusals.iter().any(|it| it.concerns(&object.name)));
        let cannot_finish = is_refused || !stuck.dead.is_empty() || !stops.is_empty() || !of_servers.is_empty();
        if chain.is_recent() && !cannot_finish {
            let is_named = scope.object.is_some() || (leaving.is_some() && scope.namespace.is_some());
            match stuck.under_way() {
                diagnosis if is_named => answer.stuck.push(diagnosis),
                diagnosis => answer.notes.push(diagnosis.cause),
            }
            continue;
        }
        match stuck.diagnosis(&stops, &webhooks)? {
            Some(diagnosis) => answer.stuck.push(diagnosis),
            None if of_servers.is_empty() => answer.stuck.push(stuck.unexplained()),
            None => {}
        }
        answer.stuck.extend(of_servers);
    }
    Ok(())
}

struct Stuck<'s> {
    cluster: &'s Cluster,
    shell: &'s Shell,
    chain: &'s Chain<'s>,
    home: &'s Home,
    /// Its name, if it is a namespace.
    leaving: Option<&'s str>,
    dead: Vec<Dead<'s>>,
}

impl Stuck<'_> {
    fn because(&self, cause: &str) -> Diagnosis {
        self.told(&format!("is stuck deleting, because {cause}"))
    }

    fn told(&self, cause: &str) -> Diagnosis {
        let conditions = self.home.quoted(false).filter(|_| self.leaving.is_some());
        let evidence = conditions.chain(self.chain.evidence()).collect();
        Diagnosis { evidence, ..Diagnosis::new(&self.chain.head.name, Problem::StuckDeleting, cause) }
    }

    /// With no command, since removing a finalizer would cut short a clean-up that is going well.
    fn under_way(&self) -> Diagnosis {
        let holder = self.chain.cause().map(|cause| format!(": {cause}")).unwrap_or_default();
        let cures = vec![Offer::advice("wait a minute, and ask again if it is still there")];
        Diagnosis { cures, ..self.told(&format!("is still being deleted{holder}")) }
    }

    fn unexplained(&self) -> Diagnosis {
        if self.leaving.is_none() {
            return Diagnosis::none_of_ours(
                &self.chain.head.name,
                "is still being deleted, with no finalizer to hold it",
            );
        }
        let mut diagnosis = self.because("its controller has not found it empty yet");
        diagnosis.evidence.extend(self.home.quoted(true));
        diagnosis.cures.push(Offer::advice("wait a minute, after which the controller has tried again"));
        diagnosis
    }

    /// None if nothing that can be seen holds it.
    fn diagnosis(&self, stops: &[(Stop, &str)], webhooks: &[Webhook]) -> Result<Option<Diagnosis>> {
        let (mut causes, mut cures) = (Vec::from_iter(self.chain.cause()), Vec::new());
        causes.extend(self.dead.iter().map(Dead::to_string));
        // Nothing can be started again in a namespace that is being deleted.
        let is_lost = |it: &Dead<'_>| it.webhook.service().is_some_and(|(home, _)| Some(home) == self.leaving);
        cures.extend(self.dead.iter().any(|it| !is_lost(it)).then(|| Offer::advice("bring the webhook's server back")));
        cures.extend(self.past(&Vec::from_iter(&self.dead))?);
        let mut seen = BTreeSet::new();
        for (stop, name) in stops.iter().filter(|(_, name)| seen.insert(name)) {
            let name = Shown(name);
            let (cause, advice) = match stop {
                // Those that can be listed are told above, or have been removed since.
                Stop::Unreachable if !webhooks.is_empty() || self.may_patch_webhooks()? => continue,
                Stop::Unreachable => (
                    format!("the webhook {name} does not answer"),
                    "have a cluster admin bring the webhook's server back, or run `clusterfit why` for the commands",
                ),
                Stop::Denial => (
                    format!("the webhook {name} denies a deletion in it"),
                    "do what the webhook asks for in the condition",
                ),
                Stop::Conversion => (
                    format!("the conversion webhook for {name} does not answer"),
                    "bring back the server that the kind's CRD names in spec.conversion",
                ),
            };
            causes.push(cause);
            cures.push(Offer::advice(advice));
        }
        for Freeing { offer, updates } in self.chain.cures(self.shell) {
            let is_in_the_way =
                |it: &&Dead<'_>| updates.iter().any(|object| it.webhook.guards(object, self.home.labels.as_ref()));
            match &Vec::from_iter(self.dead.iter().filter(is_in_the_way))[..] {
                [] => cures.push(offer),
                in_the_way => cures.extend(self.past(in_the_way)?.map(|first| first.then(offer))),
            }
        }
        Ok((!causes.is_empty()).then(|| Diagnosis { cures, ..self.because(&joined(&causes)) }))
    }

    fn may_patch_webhooks(&self) -> Result<bool> {
        Ok(self.cluster.reviewer.may("patch", webhooks::GROUP, "validatingwebhookconfigurations", "", "")?)
    }

    /// The cure that gets past all of these. None if there are none, or one of them has to come back.
    fn past(&self, dead: &[&Dead<'_>]) -> Result<Option<Offer>> {
        let commands: Option<Vec<_>> = dead.iter().map(|it| it.bypass(self.shell, self.leaving)).collect();
        let Some(commands) = commands.filter(|commands| !commands.is_empty()) else { return Ok(None) };
        let summary = match dead.iter().filter(|it| it.outage == Outage::NoService).count() {
            0 => "have the webhook pass over this namespace",
            gone if gone == dead.len() => "if the webhook has been uninstalled for good, remove it",
            _ => "remove the webhook that has been uninstalled, and have the other pass over this namespace",
        };
        Ok(Some(Offer { needs_admin: !self.may_patch_webhooks()?, ..Offer::new(summary, commands) }))
    }
}
