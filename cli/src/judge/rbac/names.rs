//! From the name of a kind to its resource, by whatever the input says of it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use clusterfit_policy::model::kinds::regular_plural;

use super::account::Account;
use super::resource::Resource;
use crate::cluster::World;
use crate::model::{Evidence, GoKind, OwnerName};

/// Names that differ in more letters than this are different names.
const TYPOS: usize = 2;

pub(super) struct Names {
    /// The plural of each kind that is built in or has a CRD.
    defined: BTreeMap<OwnerName, String>,
    /// The resources that the accounts' rules spell out.
    in_rules: BTreeSet<Resource>,
}

impl Names {
    pub fn new(world: &World<'_>, accounts: &[Account<'_>], evidence: &Evidence) -> Self {
        let name = |group: &str, kind: &str| OwnerName { kind: kind.to_owned(), group: group.to_owned() };
        let saved = evidence.crds.iter().map(|crd| (name(crd.group(), crd.kind()), crd.plural().to_owned()));
        let known = world.inventory.resources.iter().map(|((group, kind), it)| (name(group, kind), it.plural.clone()));
        let in_rules = accounts.iter().flat_map(Account::named).map(|(named, _)| named);
        let in_rules = in_rules.filter(|named| !named.plural.contains(['/', '*']) && named.group != "*");
        Self { defined: saved.chain(known).collect(), in_rules: in_rules.collect() }
    }

    /// A kind that nothing defines is taken to have a regular plural.
    pub fn resource(&self, name: &OwnerName) -> Resource {
        let exact = self.defined.get(name).map(|plural| Resource::new(&name.group, plural));
        exact.or_else(|| self.named_by_rules(name)).unwrap_or_else(|| regular(name))
    }

    fn named_by_rules(&self, name: &OwnerName) -> Option<Resource> {
        let as_typed = Resource::new(&name.group, &name.kind.to_ascii_lowercase());
        [regular(name), as_typed].into_iter().find(|resource| self.in_rules.contains(resource))
    }

    /// As Go code has it: a type or a name, perhaps with no group. None if the input knows no such kind.
    pub fn in_source(&self, GoKind { name, group, package }: &GoKind) -> Option<Resource> {
        let is_named = |kind: &str, plural: &str| kind.eq_ignore_ascii_case(name) || plural.eq_ignore_ascii_case(name);
        let defined = self.defined.iter().filter(|(known, plural)| is_named(&known.kind, plural));
        let defined = defined.map(|(known, plural)| Resource::new(&known.group, plural));
        let plural = regular_plural(name);
        let in_rules = self.in_rules.iter().filter(|named| named.plural == plural || is_named("", &named.plural));
        let mut namesakes = defined.chain(in_rules.cloned());
        if let Some(group) = group {
            return namesakes.find(|it| it.group == *group).or_else(|| Some(Resource::new(group, &plural)));
        }
        let is_in_path = |it: &Resource| {
            let label = it.group.split('.').next().filter(|label| !label.is_empty()).unwrap_or("core");
            package.split('/').any(|part| part == label)
        };
        let may_be_it = |it: &Resource| package.is_empty() || it.is_custom() || is_in_path(it);
        namesakes.filter(may_be_it).min_by_key(|it| (!is_in_path(it), !self.in_rules.contains(it)))
    }

    /// As a person types it: in any case, or as its plural. A misspelt owner would pass or fail for no reason.
    pub fn typed(&self, name: &OwnerName) -> Result<Resource> {
        let OwnerName { kind, group } = name;
        let mut in_group = self.defined.iter().filter(|(known, _)| known.group == *group).peekable();
        let is_group_defined = in_group.peek().is_some();
        let defined =
            in_group.find(|(known, plural)| known.kind.eq_ignore_ascii_case(kind) || plural.eq_ignore_ascii_case(kind));
        if let Some(found) =
            defined.map(|(_, plural)| Resource::new(group, plural)).or_else(|| self.named_by_rules(name))
        {
            return Ok(found);
        }
        let typed = spelt(kind, group);
        match self.nearest(name) {
            Some(meant) => bail!("--owner {typed} names no kind that the input knows; did you mean {meant}?"),
            None if is_group_defined && !group.ends_with(".openshift.io") => {
                bail!(
                    "--owner {typed} names no kind of that group; write it as KIND.GROUP, and add its CRD to the input"
                )
            }
            None => Ok(regular(name)),
        }
    }

    fn nearest(&self, name: &OwnerName) -> Option<String> {
        let (kind, plural) = (name.kind.to_ascii_lowercase(), regular_plural(&name.kind));
        let defined = self.defined.iter().map(|(known, plural)| (&known.kind, plural, &known.group));
        let in_rules = self.in_rules.iter().map(|named| (&named.plural, &named.plural, &named.group));
        let distance = |(shown, known_plural, group): (&String, &String, &String)| {
            let spellings = [(&kind, &shown.to_ascii_lowercase()), (&kind, known_plural), (&plural, known_plural)];
            let in_kind =
                spellings.map(|(typed, known)| strsim::damerau_levenshtein(typed, known)).into_iter().min()?;
            // People leave the group out, or cut it short.
            let is_cut_short = name.group.is_empty() || group.starts_with(&format!("{}.", name.group));
            let in_group =
                if is_cut_short && name.group != *group { 1 } else { strsim::damerau_levenshtein(&name.group, group) };
            (in_kind <= TYPOS && in_group <= TYPOS).then(|| (in_kind + in_group, spelt(shown, group)))
        };
        defined.chain(in_rules).filter_map(distance).min().map(|(_, meant)| meant)
    }
}

fn regular(name: &OwnerName) -> Resource {
    Resource::new(&name.group, &regular_plural(&name.kind))
}

fn spelt(kind: &str, group: &str) -> String {
    if group.is_empty() { kind.to_owned() } else { format!("{kind}.{group}") }.escape_debug().to_string()
}
