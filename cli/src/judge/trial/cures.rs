//! Tries the cures on a container that has failed. Each failure's log shows what the next attempt needs as well.

use std::collections::BTreeSet;

use clusterfit_policy::json::Edit;
use k8s_openapi::api::core::v1::PodSpec;

use super::attempt::{Start, Starter, Tried};
use super::log::Log;
use crate::judge::prover::PodProver;
use crate::judge::running::fit::{Fit, Launch, Loss, Obstacle, clues, is_shared_folder};
use crate::judge::running::{Subject, cures};
use crate::model::{Cure, FIRST_UNPRIVILEGED_PORT, Proof, Step};
use crate::text::denials;
use crate::tools::images::{Capabilities, Image};

/// The attempts with each kind of cure.
const ROUNDS: usize = 5;

/// The kinds of cure for files, from the one that asks for least.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Mount,
    Rebuild,
    UserNamespace,
    Grant,
}

impl Way {
    fn keeps_uid(self) -> bool {
        matches!(self, Self::UserNamespace | Self::Grant)
    }
}

/// What the container has shown that it needs so far.
#[derive(Clone, Default, PartialEq)]
struct Needs {
    removes_group: bool,
    sets_home: bool,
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
        for way in [Way::Mount, Way::Rebuild, Way::UserNamespace, Way::Grant] {
            let Some((needs, cure)) = self.search(way, &failure.log) else { continue };
            let has_worked = cure.proof == Proof::Started;
            if cures.iter().all(|earlier| earlier.steps != cure.steps) {
                cures.push(cure);
            }
            // If it was not the files, or the UID is kept, the other ways have nothing to add.
            if has_worked && needs.places.is_empty() {
                break;
            }
        }
        cures
    }

    /// The last cure that was tried.
    fn search(&self, way: Way, log: &Log) -> Option<(Needs, Cure)> {
        let (mut needs, mut last) = (Needs::default(), None);
        if way.keeps_uid() {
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
        wider.sets_home = !way.keeps_uid() && fit.home.is_some();
        wider.removes_group =
            !way.keeps_uid() && fit.lacks_only_group_0 && self.subject.repaired.run_as_group().is_some();
        if (wider.removes_group, wider.sets_home) == (needs.removes_group, needs.sets_home) {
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
        for mut place in places {
            let is_passing = clues::is_passing(&place.path);
            // A program that writes one log or cache file goes on to the next beside it.
            let folder = place.file.and_then(|id| files.ancestors(id).find(|id| files.file(*id).is_folder()));
            if let Some(id) = folder.filter(|id| is_passing && (way == Way::Mount || !is_shared_folder(files, *id))) {
                (place.path, place.file) = (files.path(id), folder);
            }
            let is_curable = match way {
                Way::Mount => is_passing || place.is_empty_folder(files),
                Way::Rebuild => !self.fit.after.is_root_read_only,
                Way::UserNamespace | Way::Grant => false,
            };
            if is_curable && !needs.places.iter().any(|known| known.path == place.path) {
                needs.places.push(place);
            }
        }
    }

    /// None if admission refuses the cure, or it cannot be written down.
    fn attempt(&self, way: Way, needs: &Needs) -> Option<(Cure, Tried)> {
        let of_manifest = self.in_manifest(way, needs);
        let (pod, mut cure) = match way {
            Way::Mount | Way::Rebuild => (self.admit(&of_manifest.edits)?, of_manifest),
            Way::UserNamespace => self.in_user_namespace(of_manifest)?,
            Way::Grant => self.by_grant(of_manifest)?,
        };
        let (starter, mut line) = (self.starter, None);
        if way == Way::Rebuild && !needs.places.is_empty() {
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
        let paths = Vec::from_iter(BTreeSet::from_iter(needs.places.iter().map(|place| place.path.clone())));
        let home = self.fit.home.as_ref().filter(|_| needs.sets_home).and_then(|home| home.instead.as_deref());
        let steps = [
            (needs.removes_group || needs_group_0).then(|| subject.joining_group_0()),
            needs.first_port.map(|first| subject.opening_ports_from(first)),
            (!added.is_empty()).then(|| subject.adding(added, false)),
            (way == Way::Mount && !paths.is_empty()).then(|| subject.mounting_empty_dirs(paths, false)),
            home.map(|folder| subject.setting_home(folder)),
        ];
        steps.into_iter().flatten().fold(Cure::default(), Cure::and)
    }

    fn admit(&self, edits: &[Edit]) -> Option<PodSpec> {
        self.prover.with(edits)?.running().ok()
    }

    fn in_user_namespace(&self, further: Cure) -> Option<(PodSpec, Cure)> {
        let cure = self.subject.keeping_in_user_namespace(self.fit.before.as_ref()?.uid)?.and(further);
        Some((self.admit(&cure.edits)?, cure))
    }

    /// The pod as it is written, with what the least SCC for its UID fills in.
    fn by_grant(&self, further: Cure) -> Option<(PodSpec, Cure)> {
        let uid = self.fit.before.as_ref()?.uid;
        let cure = self.subject.keeping_by_grant(uid).and(further);
        let mut pod = self.prover.pod.written_with(&cure.edits).ok()?.spec?;
        let container = pod.init_containers.iter_mut().flatten().chain(&mut pod.containers).nth(self.index)?;
        let escalates = uid == 0 || self.fit.escalates;
        container.security_context.get_or_insert_default().allow_privilege_escalation.get_or_insert(escalates);
        Some((pod, cure))
    }
}
