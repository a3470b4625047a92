//! A stuck workload's pod template, and the changes that `why` may make to it.

use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::stock;
use k8s_openapi::api::core::v1::PodSpec;

use super::cases::{Case, Denial};
use crate::diagnose::judge::Ruling;
use crate::diagnose::pod::PodState;
use crate::judge::running::{Stages, Subject};
use crate::model::{Cure, FIRST_UNPRIVILEGED_PORT, InPod, Options, Pod, Step, User};
use crate::text::denials;

pub struct Template<'t> {
    pub spec: PodSpec,
    pub spec_path: Path,
    pub is_pinned: bool,
    /// Without the repairs of `fix`, since the cluster runs it without them.
    judged: Option<(Pod, Stages)>,
    options: &'t Options,
}

impl<'t> Template<'t> {
    pub fn of(case: &Case<'_>, as_written: &Ruling, options: &'t Options) -> Self {
        let template = case.workload.template();
        let is_pinned =
            template.metadata.and_then(|it| it.annotations).is_some_and(|it| it.contains_key(REQUIRED_SCC_ANNOTATION));
        let judged = as_written.pod.clone().and_then(|mut pod| {
            pod.repairs.clear();
            Stages::of(&pod).ok().map(|stages| (pod, stages))
        });
        let spec_path = case.workload.template_path().key("spec");
        Self { spec: template.spec.unwrap_or_default(), spec_path, is_pinned, judged, options }
    }

    /// None for a container that a webhook has added.
    pub fn subject(&self, container: &str) -> Option<Subject<'_>> {
        let subjects = self.judged.as_ref()?.1.subjects(self.options);
        subjects.into_iter().find(|subject| subject.written.container.name == container)
    }

    /// The UID that admission has given the container, if the template names none.
    pub fn assigned_uid(&self, denial: &Denial<'_>) -> Option<i64> {
        // A webhook may have added the container, and then it has only what the pod says.
        let of_pod = self.spec.security_context.as_ref().and_then(|context| context.run_as_user);
        denial.uid.filter(|_| InPod::named(&self.spec, denial.container).map_or(of_pod, InPod::run_as_user).is_none())
    }

    /// The pod's SCC, if it has got that one without asking for it, in place of the usual one.
    pub fn unasked_scc<'p>(&self, pod: &'p PodState) -> Option<&'p str> {
        pod.scc.as_deref().filter(|scc| !self.is_pinned && !stock::FOR_ALL.contains(scc))
    }

    /// Asks for this SCC, where there are SCCs.
    pub fn pin(&self, pod: &PodState, scc: &str) -> Option<Edit> {
        pod.scc.as_ref().and(self.judged.as_ref()).map(|(judged, _)| judged.pinning(scc))
    }

    pub fn unpinning(&self) -> Cure {
        Cure::editing(Step::Edit, self.judged.iter().map(|(judged, _)| Edit::remove(judged.pin_path())))
    }

    pub fn with_assigned_uid(&self, pod: &PodState) -> Cure {
        Cure::editing(Step::RunAs(User::Assigned), self.pin(pod, "restricted-v2"))
    }

    /// Lets the containers run as root. `anyuid` allows no seccomp profile, so under an SCC that goes too.
    pub fn allowing_root(&self, pod: &PodState) -> Cure {
        let of_pod = self
            .spec
            .security_context
            .iter()
            .map(|it| (self.spec_path.clone(), it.run_as_non_root, &it.seccomp_profile));
        let of_containers = InPod::all(&self.spec)
            .filter_map(|it| it.own(|own| Some((it.path(&self.spec_path), own.run_as_non_root, &own.seccomp_profile))));
        let mut edits = Vec::from_iter(self.pin(pod, "anyuid"));
        for (owner, non_root, seccomp) in of_pod.chain(of_containers) {
            let removal = |key| Edit::remove(owner.clone().keys(&["securityContext", key]));
            edits.extend((non_root == Some(true)).then(|| removal("runAsNonRoot")));
            edits.extend((seccomp.is_some() && pod.scc.is_some()).then(|| removal("seccompProfile")));
        }
        Cure::editing(Step::RunAs(User::OfImage), edits)
    }

    /// Sets a field in the pod's `securityContext`.
    pub fn setting(&self, keys: &[&'static str], value: Value) -> Cure {
        Cure::editing(Step::Edit, [Edit::set(self.spec_path.clone().key("securityContext").keys(keys), value)])
    }

    /// What the runtime makes for a pod may belong to nobody in its user namespace.
    pub fn leaving_user_namespace(&self) -> Option<Cure> {
        (self.spec.host_users == Some(false))
            .then(|| Cure::editing(Step::Edit, [Edit::remove(self.spec_path.clone().key("hostUsers"))]))
    }

    pub fn opening(&self, first: i32) -> Cure {
        let edit = InPod::all(&self.spec).next().map(|any| any.opening_ports_from(&self.spec_path, first));
        Cure::editing(Step::OpenPorts(first), edit)
    }

    /// The port below 1024 that this line has failed to bind: the one that it names, or else the lowest declared.
    pub fn low_port(&self, line: &str) -> Option<i32> {
        let declared = self.spec.containers.iter().flat_map(|container| container.ports.iter().flatten());
        let port = denials::ports(line).pop().or(declared.map(|port| port.container_port).min());
        port.filter(|port| (1..FIRST_UNPRIVILEGED_PORT).contains(port) && denials::is_about_a_port(line))
    }
}
