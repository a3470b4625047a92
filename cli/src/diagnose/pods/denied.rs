//! A container that is denied something: a port, a privilege, or a file of its image or of a volume.

use clusterfit_policy::Rule;
use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::text::Shown;

use super::cases::Denial;
use super::template::Template;
use super::volumes::OnVolume;
use crate::diagnose::answer::{Diagnosis, ObjectName, Offer, Problem};
use crate::diagnose::judge::Ruling;
use crate::judge::running::Subject;
use crate::judge::running::fit::clues;
use crate::model::{Cure, Loss, Step, User};
use crate::text::denials;

const REBUILD: &str = "build the image so that group 0 may write where it writes (chgrp -R 0 DIR && chmod -R g=u DIR); \
                       `clusterfit image` lists those folders";
const AS_ROOT: &str = "only if it cannot do without, let it run as its image's user, which may be root, under the SCC \
                       anyuid; it runs now, so first see what the line costs it, and pass --pull for a smaller cure";

pub struct Denied<'d> {
    denial: &'d Denial<'d>,
    template: &'d Template<'d>,
    as_written: &'d Ruling,
    subject: Option<Subject<'d>>,
    path: Option<&'d str>,
    thing: Thing<'d>,
}

enum Thing<'t> {
    Port(i32),
    Escalation,
    Volume(OnVolume<'t>),
    /// One that the template does not have, such as that of the service account's token.
    AddedVolume,
    ReadOnlyRoot,
    /// It is read-only, though the pod does not ask for that.
    ReadOnlyOtherwise,
    /// A file of the image, or something that the line does not name.
    OfItsUser,
}

impl<'d> Denied<'d> {
    pub fn of(denial: &'d Denial<'d>, template: &'d Template<'d>, as_written: &'d Ruling) -> Self {
        let (line, subject) = (&*denial.line, template.subject(denial.container));
        let named = denials::denied_path(line);
        let path = named.filter(|path| !denials::is_the_kernels(path));
        let written = subject.iter().flat_map(|it| it.written.mounts()).map(|mount| &*mount.mount_path);
        let admitted = denial.pod.mounts.iter().filter(|(name, _)| name == denial.container).map(|(_, path)| &**path);
        let image = subject.as_ref().and_then(|it| it.image.as_deref());
        let mount = path.and_then(|path| clues::mount_at(path, written.chain(admitted), image));
        let on_volume = subject.as_ref().and_then(|subject| OnVolume::of(subject, mount?, denial, path?));
        let has_read_only_root =
            subject.as_ref().is_some_and(|it| it.running().own(|own| own.read_only_root_filesystem) == Some(true));
        let thing = match (template.low_port(line), on_volume) {
            _ if denials::is_about_escalation(line) => Thing::Escalation,
            (Some(port), _) => Thing::Port(port),
            (_, Some(volume)) => Thing::Volume(volume),
            _ if mount.is_some() => Thing::AddedVolume,
            _ if !denials::is_read_only(line) => Thing::OfItsUser,
            _ if has_read_only_root && named == path => Thing::ReadOnlyRoot,
            _ => Thing::ReadOnlyOtherwise,
        };
        Self { denial, template, as_written, subject, path, thing }
    }

    /// The best first.
    pub fn attempts(&self) -> Vec<Cure> {
        let subject = self.subject.as_ref();
        let by_log = match &self.thing {
            Thing::Port(port) => vec![self.template.opening(*port)],
            Thing::Escalation => Vec::from_iter(subject.map(Subject::allowing_escalation)),
            Thing::Volume(volume) if volume.depends_on_the_user() => {
                self.changing_the_user().into_iter().chain(volume.attempt(self.template)).collect()
            }
            Thing::Volume(volume) => Vec::from_iter(volume.attempt(self.template)),
            Thing::ReadOnlyRoot => {
                let field = subject.map(|it| it.path.clone().keys(&["securityContext", "readOnlyRootFilesystem"]));
                let writable = Cure::editing(Step::Edit, field.map(|field| Edit::set(field, Value::Bool(false))));
                self.mounting().into_iter().chain([writable]).collect()
            }
            Thing::AddedVolume | Thing::ReadOnlyOtherwise => Vec::new(),
            Thing::OfItsUser => {
                let in_place = self.setting_home().or_else(|| self.mounting().filter(|cure| cure.losses.is_empty()));
                let mut cures = self.changing_the_user();
                // One that runs lacks little. One that has crashed may fail at the next place.
                let at = if self.denial.has_crashed { cures.len() } else { 0 };
                cures.splice(at..at, in_place);
                cures
            }
        };
        self.repair().into_iter().chain(by_log).collect()
    }

    /// That of `fix`, if what it has seen may explain the line.
    fn repair(&self) -> Option<Cure> {
        let Ruling { repairs, refusals, .. } = self.as_written;
        // A repair that only opens a port says nothing of the files that the log complains of.
        let opens_only = repairs.iter().all(|edit| edit.path.field() == Path::of(&["sysctls"]));
        let has_image = self.subject.as_ref().is_some_and(|subject| subject.image.is_some());
        let may_be_in_image = matches!(self.thing, Thing::Port(_) | Thing::Escalation | Thing::OfItsUser);
        (!refusals.is_empty() || (has_image && may_be_in_image && !opens_only))
            .then(|| Cure::editing(Step::Edit, repairs.clone()))
    }

    fn changing_the_user(&self) -> Vec<Cure> {
        let (template, pod) = (self.template, self.denial.pod);
        if template.assigned_uid(self.denial).is_none() {
            let usual = template.unasked_scc(pod).map(|_| template.with_assigned_uid(pod));
            return usual.into_iter().chain(template.leaving_user_namespace()).collect();
        }
        let needs_root = denials::is_roots_work(&self.denial.line);
        let non_root =
            Cure::editing(Step::RunAs(User::OfImageButRoot), template.pin(pod, "nonroot-v2").filter(|_| !needs_root));
        // That SCC stops a root image, so it comes first only for one that is known not to be.
        let is_safe = self.subject.as_ref().is_some_and(|it| {
            it.written.must_not_be_root() || it.image.iter().any(|it| it.user_for_kubelet().non_root_uid().is_some())
        });
        match (self.denial.has_crashed, is_safe) {
            (true, true) => vec![non_root, template.allowing_root(pod)],
            (true, false) => vec![template.allowing_root(pod), non_root],
            // One line in the log of a pod that runs is no ground to give it root, or to risk that it stops.
            (false, _) => Vec::from_iter(is_safe.then_some(non_root)),
        }
    }

    /// On the folder that the line names, and on those of a read-only root that the image is seen to write in.
    fn mounting(&self) -> Option<Cure> {
        let subject = self.subject.as_ref()?;
        let image = subject.image.as_deref();
        let seen = subject.fit.iter().flat_map(|fit| &fit.read_only_folders);
        let seen = seen.filter(|folder| image.is_some_and(|image| folder.is_empty_folder(&image.files)));
        let mut paths = Vec::from_iter(seen.map(|folder| folder.path.clone()));
        let unseen = self.path.filter(|path| clues::mount_at(path, paths.iter().map(String::as_str), image).is_none());
        let mut loss = None;
        if let Some(path) = unseen {
            let folder = clues::folder_to_mount(&self.denial.line, path, subject.written, image)?;
            loss = folder.may_hide_files.then_some(Loss::HiddenFiles);
            paths.push(folder.path);
        }
        (!paths.is_empty()).then(|| subject.mounting_empty_dirs(paths, false).losing(loss))
    }

    /// The home of a UID that the image does not know is `/`.
    fn setting_home(&self) -> Option<Cure> {
        let subject =
            self.subject.as_ref().filter(|it| it.running().own(|own| own.read_only_root_filesystem) != Some(true))?;
        self.path?.trim_start_matches('/').starts_with('.').then(|| subject.setting_home("/tmp"))
    }

    /// With the cures that no command makes.
    pub fn diagnosis(&self, name: &ObjectName, has_cures: bool) -> Diagnosis {
        let mut findings = self.as_written.refusals.iter().flat_map(|report| &report.findings);
        if let Some(finding) = findings.find(|it| it.rule == Rule::WontStart) {
            return Diagnosis::new(name, Problem::WontStart, format!("will not start, because {}", finding.message()));
        }
        let fails = if self.denial.has_crashed { "crashes" } else { "runs but fails" };
        let at = self.path.map(|path| format!(" at {}", Shown(path))).unwrap_or_default();
        let (problem, cause, advice) = match &self.thing {
            Thing::Escalation => (Problem::NoEscalation, "a program of it may not gain privileges".to_owned(), None),
            Thing::Port(port) => (
                Problem::LowPort,
                format!("only root may bind port {port}"),
                Some("make it listen on a port from 1024 up".to_owned()),
            ),
            Thing::ReadOnlyRoot => (
                Problem::ReadOnlyRoot,
                format!("its root file system is read-only, and it writes{at} outside its volumes"),
                Some("configure it to write on a volume".to_owned()),
            ),
            Thing::ReadOnlyOtherwise => {
                return Diagnosis::none_of_ours(name, format!("{fails} on a file system that is read-only{at}"));
            }
            Thing::Volume(volume) => {
                let (cause, advice) = volume.words();
                (Problem::VolumeAccess, cause, Some(advice))
            }
            Thing::AddedVolume => (
                Problem::VolumeAccess,
                format!("it is denied a file{at}, on a volume that admission has added to the pod"),
                Some(
                    "to read there, give the pod an fsGroup or have its injector open the files; write elsewhere"
                        .to_owned(),
                ),
            ),
            Thing::OfItsUser => {
                let place = if self.subject.is_some() && self.path.is_some() { " in its image" } else { "" };
                return self.of_its_user(name, &format!("{fails} on a permission{at}{place}"), has_cures);
            }
        };
        let cures = Vec::from_iter(advice.map(Offer::advice));
        let mut diagnosis = Diagnosis { cures, ..Diagnosis::new(name, problem, format!("{fails}, because {cause}")) };
        diagnosis.notes.extend(self.winner().filter(|_| problem == Problem::VolumeAccess));
        diagnosis
    }

    fn of_its_user(&self, name: &ObjectName, fails: &str, has_cures: bool) -> Diagnosis {
        let uid = self.template.assigned_uid(self.denial);
        let as_root = (uid.is_some() && !self.denial.has_crashed).then(|| Offer::advice(AS_ROOT));
        let has_cures = has_cures || as_root.is_some();
        let (problem, cause) = match (self.template.unasked_scc(self.denial.pod).filter(|_| has_cures), uid) {
            (Some(scc), _) => {
                let user = uid.map_or("the image's user, with no group for its volumes".into(), |uid| {
                    format!("UID {uid}, whatever the image's user is")
                });
                (Problem::TakenOver, format!("because the SCC {} has taken it over and runs it as {user}", Shown(scc)))
            }
            (None, Some(uid)) => (
                Problem::AssignedUid,
                format!("because it runs under the assigned UID {uid} and not as its image's user"),
            ),
            (None, None) if has_cures => (Problem::LikelyRestricted, "though as the user that it asks for".to_owned()),
            (None, None) => return Diagnosis::none_of_ours(name, format!("{fails}, but as the user that it asks for")),
        };
        let mut diagnosis = Diagnosis::new(name, problem, format!("{fails}, {cause}"));
        diagnosis.notes.extend(self.winner().filter(|_| problem == Problem::TakenOver));
        diagnosis.cures.extend(uid.map(|_| Offer::advice(REBUILD)).into_iter().chain(as_root));
        diagnosis
    }

    /// Why it has an SCC that it has not asked for.
    fn winner(&self) -> Option<String> {
        let scc = self.template.unasked_scc(self.denial.pod)?;
        let choice = self.as_written.choice.as_ref().filter(|choice| choice.profile == scc)?;
        Some(format!("{} wins: {}.", Shown(scc), choice.reason))
    }
}
