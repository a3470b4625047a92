//! A namespace that the files describe, in one manifest or in several.

use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::Namespace;

use crate::model::{Labels, Manifest, Metadata, Stage};

const RUN_LEVEL_LABEL: &str = "openshift.io/run-level";
const NO_SCC_LABEL: &str = "security.openshift.io/disable-securitycontextconstraints";

#[derive(Clone)]
pub struct DeclaredNamespace {
    /// Of its last manifest.
    pub(super) json: Arc<str>,
    /// Most namespaces that people write have neither a range nor a label that counts, and need no room for them.
    facts: Option<Box<Namespace>>,
    /// As the cluster holds it, if it does.
    pub stored: Option<Box<Metadata>>,
    /// The labels that the input sets. Applying a manifest keeps the stored labels that it does not mention.
    pub written_labels: Labels,
}

impl DeclaredNamespace {
    pub(super) fn read(manifest: &Manifest, stage: Stage) -> Result<Self> {
        let facts: Namespace = manifest.parse()?;
        let metadata = Metadata::of(manifest)?;
        let is_plain = facts.ranges == Default::default() && facts.run_level.is_empty() && !facts.is_scc_disabled;
        let facts = (!is_plain).then(|| facts.into());
        let (stored, written_labels) = match stage {
            Stage::Existing => (Some(metadata.into()), Labels::new()),
            Stage::Install | Stage::Hook(_) => (None, metadata.labels),
        };
        Ok(Self { json: manifest.json.clone(), facts, stored, written_labels })
    }

    /// The namespace keeps the range and the labels that the later manifest does not mention.
    pub(super) fn apply(&mut self, later: &Self) {
        let (before, mut facts) = (self.facts.take().unwrap_or_default(), later.facts.clone().unwrap_or_default());
        facts.ranges = facts.ranges.or(before.ranges);
        if later.label(RUN_LEVEL_LABEL).is_none() {
            facts.run_level = before.run_level;
        }
        if later.label(NO_SCC_LABEL).is_none() {
            facts.is_scc_disabled = before.is_scc_disabled;
        }
        (self.json, self.facts) = (later.json.clone(), Some(facts));
        if later.stored.is_some() {
            self.stored.clone_from(&later.stored);
        }
        self.written_labels.extend(later.written_labels.clone());
    }

    /// As the policy reads it.
    pub(super) fn named(&self, name: &str) -> Namespace {
        Namespace { name: name.to_owned(), ..self.facts.as_deref().cloned().unwrap_or_default() }
    }

    /// Its value once the input is installed.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.written_labels.get(key).or_else(|| self.stored.as_ref()?.labels.get(key)).map(String::as_str)
    }
}
