//! What the namespace controller says of a namespace that it cannot empty.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use clusterfit_policy::text::Shown;
use k8s_openapi::api::core::v1::{Namespace, NamespaceCondition};
use regex::Regex;

use crate::cluster::live::Cluster;
use crate::diagnose::answer::evidence;
use crate::text::pattern;

#[derive(Default)]
pub struct Home {
    /// None if the namespace may not be read.
    pub labels: Option<BTreeMap<String, String>>,
    /// Those that hold.
    conditions: Vec<NamespaceCondition>,
}

/// How a webhook has stopped the controller.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Unreachable,
    Denial,
    /// The name is that of the kind which it converts.
    Conversion,
}

impl Home {
    pub fn read(cluster: &Cluster, name: &str) -> Result<Self> {
        let Some(found) = cluster.object("", "Namespace", None, name)? else { return Ok(Self::default()) };
        let Namespace { metadata, status, .. } = serde_json::from_value(found)?;
        let conditions = status.and_then(|status| status.conditions).into_iter().flatten();
        let conditions = conditions.filter(|condition| condition.status == "True").collect();
        Ok(Self { labels: Some(metadata.labels.unwrap_or_default()), conditions })
    }

    fn messages(&self, is_of_discovery: bool) -> impl Iterator<Item = (&str, &str)> {
        let all = self.conditions.iter().map(|it| (&*it.type_, it.message.as_deref().unwrap_or_default()));
        all.filter(move |(kind, _)| (*kind == "NamespaceDeletionDiscoveryFailure") == is_of_discovery)
    }

    /// Either the condition on discovery, or the others.
    pub fn quoted(&self, is_of_discovery: bool) -> impl Iterator<Item = String> {
        self.messages(is_of_discovery).map(|(kind, text)| evidence(format!("its condition {}", Shown(kind)), text))
    }

    /// The groups and versions whose discovery has failed.
    pub fn undiscovered(&self) -> BTreeSet<(String, String)> {
        static FAILED: LazyLock<Regex> = LazyLock::new(|| pattern(r" ([a-z0-9][a-z0-9.-]*)/(v[a-z0-9]+): "));
        let found = self.messages(true).flat_map(|(_, text)| FAILED.captures_iter(text));
        found.map(|found| (found[1].to_owned(), found[2].to_owned())).collect()
    }

    /// Each with its name.
    pub fn webhooks(&self) -> impl Iterator<Item = (Stop, &str)> {
        const FORMS: [(Stop, &str, &str); 3] = [
            (Stop::Unreachable, "failed calling webhook \"", "\""),
            (Stop::Denial, "admission webhook \"", "\" denied"),
            (Stop::Conversion, "conversion webhook for ", " failed"),
        ];
        self.messages(false).flat_map(|(_, text)| {
            FORMS.into_iter().flat_map(move |(stop, start, end)| {
                text.split(start).skip(1).filter_map(move |rest| Some((stop, rest.split_once(end)?.0)))
            })
        })
    }
}
