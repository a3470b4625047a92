//! What the command has found out about one object.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use clusterfit_policy::json::{Edit, Path};
use clusterfit_policy::{Finding, Outcome};
use rayon::prelude::*;
use serde::Serialize;

use super::child::MadeBy;
use super::cure::Report;
use super::file::File;
use super::manifest::Manifest;
use super::place::Place;
use super::pod::{Confinement, Pod};
use super::trace::Trace;
use crate::text::Source;

/// Each with its position in the inventory, and in that order. A map would take twice the room.
#[derive(Default)]
pub(crate) struct JudgedObjects<'m>(Vec<(usize, Judged<'m>)>);

impl<'m> JudgedObjects<'m> {
    pub fn with_capacity(count: usize) -> Self {
        Self(Vec::with_capacity(count))
    }

    /// These come after all that are here already.
    pub fn append(&mut self, later: impl IntoIterator<Item = (usize, Judged<'m>)>) {
        self.0.extend(later);
    }

    /// `admitted` gives the result for an object that has none yet.
    pub fn add(&mut self, reports: Reports, admitted: impl Fn(usize) -> Judged<'m>) {
        let mut new = BTreeMap::new();
        for (position, report) in reports {
            match self.index_of(position) {
                Some(index) => self.0[index].1.add(report),
                None => new.entry(position).or_insert_with(|| admitted(position)).add(report),
            }
        }
        self.0.extend(new);
        self.0.sort_unstable_by_key(|(position, _)| *position);
    }

    /// Adds reports whose findings are each at a line of some other file than their object's.
    pub fn add_at(&mut self, reports: Vec<(usize, Report, Place)>, admitted: impl Fn(usize) -> Judged<'m>) {
        for (position, mut report, place) in reports {
            let index = self.0.binary_search_by_key(&position, |(own, _)| *own).unwrap_or_else(|index| {
                self.0.insert(index, (position, admitted(position)));
                index
            });
            let object = &mut self.0[index].1;
            report.findings.iter_mut().for_each(|finding| finding.exhibit = Some(object.exhibits.len()));
            object.exhibits.push(Trace::at(place, None));
            object.add(report);
        }
    }

    fn index_of(&self, position: usize) -> Option<usize> {
        self.0.binary_search_by_key(&position, |(own, _)| *own).ok()
    }

    pub fn get(&self, position: usize) -> Option<&Judged<'m>> {
        self.index_of(position).map(|index| &self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(usize, Judged<'m>)> {
        self.0.iter()
    }

    pub fn par_iter_mut(&mut self) -> impl ParallelIterator<Item = (&usize, &mut Judged<'m>)> {
        self.0.par_iter_mut().map(|(position, judged)| (&*position, judged))
    }

    pub fn with_positions(self) -> impl Iterator<Item = (usize, Judged<'m>)> {
        self.0.into_iter()
    }

    pub fn into_objects(self) -> Vec<Judged<'m>> {
        self.0.into_iter().map(|(_, judged)| judged).collect()
    }
}

/// Each report with the position of the object that it is about.
pub(crate) type Reports = Vec<(usize, Report)>;

/// The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Admitted,
    Repairable,
    Refused,
}

pub struct Judged<'m> {
    pub manifest: &'m Manifest,
    pub namespace: Option<String>,
    /// Where the input has alternatives: the position of the round that this result is from.
    pub(crate) round: usize,
    pub verdict: Verdict,
    /// The profile that admits the pod, after the repair if it needs one.
    pub choice: Option<Winner>,
    /// What is wrong with the object as it is written.
    pub reports: Vec<Report>,
    pub repairs: Vec<Edit>,
    pub pods: Vec<Pod>,
    /// For an object that a tool has rendered: the place in the user's own files, by the path of a finding.
    /// The empty path stands for the object itself.
    pub traces: BTreeMap<Path, Trace>,
    /// The lines outside the object that findings are at, by [`Finding::exhibit`].
    pub(crate) exhibits: Vec<Trace>,
    /// Set if the pods were put together from the scattered fields of a custom resource.
    pub assembly: Option<Box<Assembly>>,
    /// Set if a pod is admitted only because its service account has more than most workloads need.
    pub broad_grant: Option<Box<BroadGrant>>,
    /// Set if the object is not in the input, but is the work of one of its operators.
    pub made_by: Option<Box<MadeBy>>,
    /// The findings that the project's exceptions have taken out of `reports`.
    pub accepted: Vec<Accepted>,
}

/// The profile that admits a pod, and why it is that one.
#[derive(Clone, Debug)]
pub struct Winner {
    pub(crate) confinement: Arc<Confinement>,
    pub reason: String,
}

impl Deref for Winner {
    type Target = Confinement;

    fn deref(&self) -> &Confinement {
        &self.confinement
    }
}

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The kind is unknown, and its fields were recognised by their shape alone.
    pub is_guess: bool,
    /// Where each part of the pods is in the resource, by its path in the pods.
    pub(crate) origins: BTreeMap<Path, Origin>,
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub path: Path,
    /// For a value that nobody wrote there, since the operator supplies it: how to stop it from doing so.
    pub operator_default: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BroadGrant {
    pub service_account: String,
    pub scc: String,
    /// The account may use every SCC, as it does with `cluster-admin` or a rule with wildcards.
    pub covers_every_scc: bool,
}

#[derive(Clone, Debug)]
pub struct Accepted {
    pub finding: Finding,
    /// The reason that the exception gives.
    pub reason: String,
}

impl<'m> Judged<'m> {
    pub(crate) fn admitted(manifest: &'m Manifest, namespace: Option<String>) -> Self {
        Self {
            manifest,
            namespace,
            round: 0,
            verdict: Verdict::Admitted,
            choice: None,
            reports: Vec::new(),
            repairs: Vec::new(),
            pods: Vec::new(),
            traces: BTreeMap::new(),
            exhibits: Vec::new(),
            assembly: None,
            broad_grant: None,
            made_by: None,
            accepted: Vec::new(),
        }
    }

    /// Its kind and name, and where it comes from if that is not the input.
    pub fn describe(&self) -> String {
        let name = self.manifest.identity.describe();
        self.made_by.iter().fold(name, |name, made_by| format!("{name}, {}", made_by.describe()))
    }

    pub fn is_from(&self, file: &File) -> bool {
        self.manifest.source().id == file.source.id
    }

    /// Where a finding is, if that is not in the object's own file.
    pub fn trace_of(&self, finding: &Finding) -> Option<&Trace> {
        finding.exhibit.map_or_else(|| self.trace(&finding.path), |exhibit| self.exhibits.get(exhibit))
    }

    /// The trace of this field, or else of the nearest field around it that has one.
    pub fn trace(&self, path: &Path) -> Option<&Trace> {
        if self.traces.is_empty() {
            return None;
        }
        (0..=path.steps().len()).find_map(|levels| self.traces.get(&path.ancestor(levels)))
    }

    /// The file and the line where the user has written the object, or the template that it comes from.
    pub fn place(&self) -> (&Source, usize) {
        match self.trace(&Path::default()) {
            Some(Trace { source, span, .. }) => (source, source.line(span.start)),
            None => (self.manifest.source(), self.manifest.line()),
        }
    }

    /// Adds the report of a later check. No repair cures what that refuses.
    pub fn add(&mut self, report: Report) {
        if report.outcome == Outcome::Refused {
            self.verdict = Verdict::Refused;
        }
        self.reports.push(report);
    }
}
