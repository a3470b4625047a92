//! Tries the cures on a container that has failed. Each failure's log shows what the next attempt needs as well.

use std::collections::BTreeSet;

use clusterfit_policy::json::{Edit, Value};
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::list;
use k8s_openapi::api::core::v1::{EmptyDirVolumeSource, PodSpec, Volume, VolumeMount};

use super::attempt::{Start, Starter, Tried};
use super::clues;
use super::log::Log;
use crate::judge::running::fit::{Fit, Launch, Loss, Obstacle, is_shared_folder};
use crate::judge::running::{Subject, UidCure, cures};
use crate::model::{FIRST_UNPRIVILEGED_PORT, Pod};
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

#[derive(Clone, Default, PartialEq)]
struct Cure {
    removes_group: bool,
    first_port: Option<i32>,
    capabilities: Capabilities,
    /// To be mounted over, or rebuilt.
    places: Vec<Loss>,
}

#[derive(Clone, PartialEq)]
pub enum Effect {
    Starts,
    StillFails,
    /// With the reason.
    NotTried(String),
}

/// Each cure as a sentence, with what came of it.
pub type Outcome = Vec<(String, Effect)>;

pub struct FailedContainer<'p> {
    pub starter: &'p Starter<'p>,
    pub platform: Platform,
    pub pod: &'p Pod,
    pub subject: &'p Subject<'p>,
    pub index: usize,
    pub image: &'p Image,
    pub fit: &'p Fit,
    /// The pod as it is admitted with these edits. None if it is refused.
    pub admit: &'p dyn Fn(&[Edit]) -> Option<PodSpec>,
    pub plain: &'p Start,
}

impl FailedContainer<'_> {
    pub fn cure(&self, failure: &Start) -> Outcome {
        let mut outcome = Outcome::new();
        for way in [Way::Mount, Way::Rebuild, Way::KeepUid] {
            let Some((cure, sentence, effect)) = self.search(way, &failure.log) else { continue };
            let has_worked = effect == Effect::Starts;
            if outcome.iter().all(|(earlier, _)| *earlier != sentence) {
                outcome.push((sentence, effect));
            }
            // It was not the files, so the other ways have nothing to add.
            if has_worked && cure.places.is_empty() {
                break;
            }
        }
        outcome
    }

    /// The last cure that was tried, its sentence, and what came of it.
    fn search(&self, way: Way, log: &Log) -> Option<(Cure, String, Effect)> {
        let (mut cure, mut last) = (Cure::default(), None);
        if way == Way::KeepUid {
            self.fit.before.as_ref().filter(|before| before.uid != self.fit.after.uid)?;
        } else {
            cure = self.widened(way, &cure, log)?;
        }
        for _ in 0..ROUNDS {
            let Some((sentence, tried)) = self.attempt(way, &cure) else { break };
            let wider = match tried {
                Err(reason) => return Some((cure, sentence, Effect::NotTried(reason))),
                Ok(start) if start.is_as_good_as(self.plain) => return Some((cure, sentence, Effect::Starts)),
                Ok(start) => self.widened(way, &cure, &start.log),
            };
            last = Some((cure, sentence, Effect::StillFails));
            let Some(wider) = wider else { break };
            cure = wider;
        }
        last
    }

    /// The cure with what the log asks for, or else with what reading the image has shown. None if there is no more.
    fn widened(&self, way: Way, cure: &Cure, log: &Log) -> Option<Cure> {
        let (fit, running) = (self.fit, self.subject.running());
        let launch = Launch::new(running, self.image);
        let denials = log.denials_beyond(&self.plain.log);
        let mut wider = cure.clone();

        let about_ports = Vec::from_iter(denials.iter().filter(|line| clues::is_about_a_port(line)));
        let declared = running.container.ports.iter().flatten().map(|port| port.container_port);
        let first_open = cure.first_port.or(running.unprivileged_port_start()).unwrap_or(FIRST_UNPRIVILEGED_PORT);
        let is_closed = |port: &i32| (1..first_open).contains(port);
        let known_port = declared.chain(self.image.ports()).filter(is_closed).min();
        let named_port = about_ports.iter().flat_map(|line| clues::ports(line)).filter(is_closed).min();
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
        if wider.removes_group == cure.removes_group {
            self.add_places(way, &mut wider, places);
        }
        if wider == *cure {
            self.add_places(way, &mut wider, fit.losses.clone());
        }
        if wider == *cure && !denials.is_empty() {
            let working_folder = clues::loss_at(launch.working_folder, true, &launch, &fit.after);
            self.add_places(way, &mut wider, Vec::from_iter(working_folder));
        }
        if wider == *cure {
            wider.first_port = known_port.or(cure.first_port);
        }
        (wider != *cure).then_some(wider)
    }

    fn add_places(&self, way: Way, cure: &mut Cure, places: Vec<Loss>) {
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
            if is_curable && !cure.places.iter().any(|known| known.path == place.path) {
                cure.places.push(place);
            }
        }
    }

    /// None if admission refuses the cure, or it cannot be written down.
    fn attempt(&self, way: Way, cure: &Cure) -> Option<(String, Tried)> {
        let (edits, mut clauses) = self.changes(way, cure);
        let mut pod = if way == Way::KeepUid {
            let (pod, clause) = self.keeping_the_uid(&edits)?;
            clauses.insert(0, clause);
            pod
        } else {
            (self.admit)(&edits)?
        };
        let (starter, mut line) = (self.starter, None);
        if way == Way::Mount && !cure.places.is_empty() {
            let volume = Value::Map(vec![("name", "empty".into()), ("emptyDir", Value::Map(Vec::new()))]);
            (self.admit)(&[Edit::set(self.subject.pod_path().key("volumes"), Value::List(vec![volume]))])?;
            let paths = BTreeSet::from_iter(cure.places.iter().map(|place| place.path.as_str()));
            paths.iter().for_each(|path| mount_empty_dir(&mut pod, self.index, path));
            clauses.push(cures::empty_dirs(paths));
        } else if !cure.places.is_empty() {
            line = Some(cures::run_line(&cure.places)?);
            clauses.extend(cures::containerfile(&cure.places));
        }
        let rebuilt = line.map(|line| starter.rebuild(self.subject.running(), self.image, &line)).transpose();
        let tried = rebuilt.map_err(|error| starter.reason(&error)).and_then(|rebuilt| {
            starter.start_one(&pod, self.platform, self.index, rebuilt.as_ref().map(|image| image.name.as_str()))
        });
        Some((clauses.join(", and "), tried))
    }

    /// The edits that admission has a say in, and a clause for each.
    fn changes(&self, way: Way, cure: &Cure) -> (Vec<Edit>, Vec<String>) {
        let (subject, mut changes) = (self.subject, Vec::new());
        let needs_group_0 = way == Way::Rebuild && !cure.places.is_empty() && !self.fit.after.groups.contains(&0);
        if cure.removes_group || needs_group_0 && subject.repaired.run_as_group().is_some() {
            changes.push((Edit::remove(subject.run_as_group_path()), subject.changing_the_group("remove runAsGroup")));
        } else if needs_group_0 {
            let path = subject.path.clone().keys(&["securityContext", "runAsGroup"]);
            changes.push((Edit::set(path, Value::Int(0)), subject.changing_the_group("set runAsGroup: 0")));
        }
        if let Some(port) = cure.first_port {
            let clause = format!("set the sysctl {LOW_PORT_SYSCTL} to \"{port}\" in the pod's securityContext.sysctls");
            changes.push((subject.opening_ports_from(port), clause));
        }
        if !cure.capabilities.is_empty() {
            let clause = format!("add {} to securityContext.capabilities.add", list(cure.capabilities.names()));
            changes.push((subject.adding(cure.capabilities), clause));
        }
        changes.into_iter().unzip()
    }

    /// In a user namespace if that is admitted, and else as the pod is written, which takes a grant.
    fn keeping_the_uid(&self, edits: &[Edit]) -> Option<(PodSpec, String)> {
        let cure = UidCure { subject: self.subject, uid: self.fit.before.as_ref()?.uid };
        match cure.in_user_namespace().and_then(|own| (self.admit)(&[&own[..], edits].concat())) {
            Some(pod) => Some((pod, cure.by_user_namespace())),
            None => Some((self.pod.written_with(edits).ok()?.spec?, cure.by_grant())),
        }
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
