//! Tries the cures on a container that has failed. Each failure's log shows what the next attempt needs as well.

use std::collections::BTreeSet;

use clusterfit_policy::json::{Edit, Value};
use k8s_openapi::api::core::v1::{EmptyDirVolumeSource, PodSpec, Volume, VolumeMount};

use super::attempt::{Start, Starter, Tried};
use super::clues;
use super::log::Log;
use crate::judge::prover::PodProver;
use crate::judge::running::fit::{Fit, Launch, Loss, Obstacle, is_shared_folder};
use crate::judge::running::{Subject, UidCure, cures};
use crate::model::{Cure, FIRST_UNPRIVILEGED_PORT, Proof, Step};
use crate::text::denials;
use crate::tools::images::{Capabilities, Image};

/// The attempts with each kind of cure.
const ROUNDS: usize = 5;
/// Nothing depends on what an image has in these, so an empty volume may hide it.
const PASSING_FOLDERS: [&str; 5] = ["/run", "/tmp", "/var/cache", "/var/log", "/var/tmp"];

/// The kinds of cure for files, from the one that asks for least.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Mount,
    Rebuild,
    KeepUid,
}

/// What the container has shown that it needs so far.
#[derive(Clone, Default, PartialEq)]
struct Needs {
    removes_group: bool,
    first_port: Option<i32>,
    capabilities: Capabilities,
    /// To be mounted over, or rebuilt.
    places: Vec<Loss>,
}

pub struct FailedContainer<'p> {
    pub starter: &'p Starter<'p>,
    pub prover: PodProver<'p>,
    pub subject: &'p Subject<'p>,
    pub index: usize,
    pub image: &'p Image,
    pub fit: &'p Fit,
    pub plain: &'p Start,
}

impl FailedContainer<'_> {
    /// Each cure that was tried, with what came of it as its proof.
    pub fn cures(&self, failure: &Start) -> Vec<Cure> {
        let mut cures = Vec::<Cure>::new();
        for way in [Way::Mount, Way::Rebuild, Way::KeepUid] {
            let Some((needs, cure)) = self.search(way, &failure.log) else { continue };
            let has_worked = cure.proof == Proof::Started;
            if cures.iter().all(|earlier| earlier.steps != cure.steps) {
                cures.push(cure);
            }
            // It was not the files, so the other ways have nothing to add.
            if has_worked && needs.places.is_empty() {
                break;
            }
        }
        cures
    }

    /// The last cure that was tried.
    fn search(&self, way: Way, log: &Log) -> Option<(Needs, Cure)> {
        let (mut needs, mut last) = (Needs::default(), None);
        if way == Way::KeepUid {
            self.fit.before.as_ref().filter(|before| before.uid != self.fit.after.uid)?;
        } else {
            needs = self.widened(way, &needs, log)?;
        }
        for _ in 0..ROUNDS {
            let Some((cure, tried)) = self.attempt(way, &needs) else { break };
            let wider = match tried {
                Err(reason) => return Some((needs, cure.proven(Proof::Untried(reason)))),
                Ok(start) if start.is_as_good_as(self.plain) => return Some((needs, cure.proven(Proof::Started))),
                Ok(start) => self.widened(way, &needs, &start.log),
            };
            last = Some((needs, cure.proven(Proof::Refuted)));
            let Some(wider) = wider else { break };
            needs = wider;
        }
        last
    }

    /// With what the log asks for, or else with what reading the image has shown. None if there is no more.
    fn widened(&self, way: Way, needs: &Needs, log: &Log) -> Option<Needs> {
        let (fit, running) = (self.fit, self.subject.running());
        let launch = Launch::new(running, self.image);
        let denials = log.denials_beyond(&self.plain.log);
        let mut wider = needs.clone();

        let about_ports = Vec::from_iter(denials.iter().filter(|line| denials::may_be_about_a_port(line)));
        let declared = running.container.ports.iter().flatten().map(|port| port.container_port);
        let first_open = needs.first_port.or(running.unprivileged_port_start()).unwrap_or(FIRST_UNPRIVILEGED_PORT);
        let is_closed = |port: &i32| (1..first_open).contains(port);
        let known_port = declared.chain(self.image.ports()).filter(is_closed).min();
        let named_port = about_ports.iter().flat_map(|line| denials::ports(line)).filter(is_closed).min();
        let places = Vec::from_iter(denials.iter().flat_map(|line| clues::losses(line, &launch, &fit.after)));
        if !about_ports.is_empty() && (named_port.is_some() || places.is_empty()) {
            // Port 1 opens them all, for a program that does not say which it wanted.
            wider.first_port = named_port.or(known_port).or(Some(1));
        }
        let blocked = match fit.obstacle {
            Some(Obstacle::Capabilities(_, lacking)) => Some(lacking),
            _ => fit.blocked_programs.first().map(|(_, lacking)| *lacking),
        };
        wider.capabilities = blocked.unwrap_or_default();
        wider.removes_group =
            way != Way::KeepUid && fit.lacks_only_group_0 && self.subject.repaired.run_as_group().is_some();
        if wider.removes_group == needs.removes_group {
            self.add_places(way, &mut wider, places);
        }
        if wider == *needs {
            self.add_places(way, &mut wider, fit.losses.clone());
        }
        if wider == *needs && !denials.is_empty() {
            let working_folder = clues::loss_at(launch.working_folder, true, &launch, &fit.after);
            self.add_places(way, &mut wider, Vec::from_iter(working_folder));
        }
        if wider == *needs {
            wider.first_port = known_port.or(needs.first_port);
        }
        (wider != *needs).then_some(wider)
    }

    fn add_places(&self, way: Way, needs: &mut Needs, places: Vec<Loss>) {
        let files = &self.image.files;
        let is_in = |path: &str, folder: &str| std::path::Path::new(path).starts_with(folder);
        for mut place in places {
            let is_passing = PASSING_FOLDERS.iter().any(|folder| is_in(&place.path, folder));
            // A program that writes one log or cache file goes on to the next beside it.
            let folder = place.file.and_then(|id| files.ancestors(id).find(|id| files.file(*id).is_folder()));
            if let Some(id) = folder.filter(|id| is_passing && (way == Way::Mount || !is_shared_folder(files, *id))) {
                (place.path, place.file) = (files.path(id), folder);
            }
            let is_curable = match way {
                Way::Mount => is_passing || place.is_empty_folder(files),
                Way::Rebuild => !self.fit.after.is_root_read_only,
                Way::KeepUid => false,
            };
            if is_curable && !needs.places.iter().any(|known| known.path == place.path) {
                needs.places.push(place);
            }
        }
    }

    /// None if admission refuses the cure, or it cannot be written down.
    fn attempt(&self, way: Way, needs: &Needs) -> Option<(Cure, Tried)> {
        let of_manifest = self.in_manifest(way, needs);
        let (mut pod, mut cure) = if way == Way::KeepUid {
            self.keeping_the_uid(of_manifest)?
        } else {
            (self.admit(&of_manifest.edits)?, of_manifest)
        };
        let (starter, mut line) = (self.starter, None);
        if way == Way::Mount && !needs.places.is_empty() {
            let volume = Value::Map(vec![("name", "empty".into()), ("emptyDir", Value::Map(Vec::new()))]);
            self.admit(&[Edit::set(self.subject.pod_path().key("volumes"), Value::List(vec![volume]))])?;
            let paths = BTreeSet::from_iter(needs.places.iter().map(|place| place.path.clone()));
            paths.iter().for_each(|path| mount_empty_dir(&mut pod, self.index, path));
            cure.steps.push(Step::MountEmptyDirs { paths: paths.into_iter().collect(), others_hold_files: false });
        } else if !needs.places.is_empty() {
            line = Some(cures::run_line(&needs.places)?);
            cure.steps.extend(line.clone().map(Step::Rebuild));
        }
        let rebuilt = line.map(|line| starter.rebuild(self.subject.running(), self.image, &line)).transpose();
        let tried = rebuilt
            .map_err(|error| starter.reason(&error))
            .and_then(|rebuilt| starter.start_one(&pod, self.index, rebuilt.as_ref().map(|image| image.name.as_str())));
        Some((cure, tried))
    }

    /// The steps that admission has a say in.
    fn in_manifest(&self, way: Way, needs: &Needs) -> Cure {
        let (subject, added) = (self.subject, needs.capabilities);
        let needs_group_0 = way == Way::Rebuild && !needs.places.is_empty() && !self.fit.after.groups.contains(&0);
        let steps = [
            (needs.removes_group || needs_group_0).then(|| subject.joining_group_0()),
            needs.first_port.map(|first| subject.opening_ports_from(first, false)),
            (!added.is_empty()).then(|| subject.adding(added, false)),
        ];
        steps.into_iter().flatten().fold(Cure::default(), Cure::and)
    }

    fn admit(&self, edits: &[Edit]) -> Option<PodSpec> {
        self.prover.with(edits)?.running().ok()
    }

    /// In a user namespace if that is admitted, and else as the pod is written, which takes a grant.
    fn keeping_the_uid(&self, further: Cure) -> Option<(PodSpec, Cure)> {
        let keeping = UidCure { subject: self.subject, uid: self.fit.before.as_ref()?.uid };
        let without_grant = keeping.in_user_namespace().map(|cure| cure.and(further.clone()));
        if let Some(admitted) = without_grant.and_then(|cure| Some((self.admit(&cure.edits)?, cure))) {
            return Some(admitted);
        }
        let cure = keeping.by_grant().and(further);
        let mut pod = self.prover.pod.written_with(&cure.edits).ok()?.spec?;
        let container = pod.init_containers.iter_mut().flatten().chain(&mut pod.containers).nth(self.index)?;
        // The least SCC for a user other than root fills this in.
        container.security_context.get_or_insert_default().allow_privilege_escalation.get_or_insert(keeping.uid == 0);
        Some((pod, cure))
    }
}

fn mount_empty_dir(pod: &mut PodSpec, index: usize, path: &str) {
    let volumes = pod.volumes.get_or_insert_default();
    let name = format!("clusterfit-cure-{}", volumes.len());
    volumes.push(Volume { name: name.clone(), empty_dir: Some(EmptyDirVolumeSource::default()), ..Volume::default() });
    if let Some(container) = pod.init_containers.iter_mut().flatten().chain(&mut pod.containers).nth(index) {
        let mount = VolumeMount { name, mount_path: path.to_owned(), ..VolumeMount::default() };
        container.volume_mounts.get_or_insert_default().push(mount);
    }
}
