//! One rendering of a chart, judged: what the search for values compares.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::json::{Change, Edit, Path};

use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::settings::RepairKind;
use clusterfit_policy::{Allowed, Outcome, Rule};
use k8s_openapi::api::core::v1::PodTemplateSpec;

use super::criteria::Criteria;
use crate::judge::check_with_repairs;
use crate::judge::running::misses_its_uid;
use crate::model::{
    Admission, Chore, Hardening, Ids, InPod, Input, Judged, Manifest, Options, Pod, Repairs, Report, Storage, Verdict,
};
use crate::read::charts::{Field, ObjectKey, Rendering};
use crate::text::tree::last_name;

pub struct JudgedRendering {
    pub rendering: Arc<Rendering>,
    pub workloads: BTreeMap<ObjectKey, Workload>,
}

/// What is left to cure. Less is better, and the first member counts most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    refused: usize,
    errors: usize,
    repairs: usize,
}

pub struct Workload {
    pub name: String,
    pub verdict: Verdict,
    pub errors: usize,
    /// Of all its findings that are not accepted.
    pub rules: Vec<Rule>,
    pub repairs: Vec<Edit>,
    /// For each refused ID whose allowed range is known, the first ID in it.
    pub allowed_ids: BTreeMap<Path, i64>,
    /// How many findings say that an image will not run as it is admitted.
    pub image_findings: usize,
    /// Whether an image is seen to work less well than under its own UID.
    pub misses_its_uid: bool,
    pub profile: Option<String>,
    /// By the path of their pod's spec, and their slot in it.
    pub containers: BTreeMap<(Path, Slot), Container>,
    pub claims: usize,
    pub is_scaled_to_zero: bool,
}

/// Finds the same container in another rendering. Init containers may go, and a test pod's name may be random.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Init(String),
    Main(usize),
}

pub struct Container {
    pub name: String,
    pub path: Path,
    /// Whether it ends before the pod's other containers start.
    pub is_init: bool,
    pub chore: Option<Chore>,
    pub uid: Option<i64>,
    pub uid_need: UidNeed,
    pub written_ids: Ids,
    /// As it is admitted, or else as it is written.
    pub running_ids: Ids,
    /// Whether they must stay: a volume may hold data, or an image could not be read.
    pub keeps_ids: bool,
    pub has_new_claims: bool,
    /// What it asks for in order to work: capabilities, sysctls, or to be privileged.
    pub powers: BTreeSet<String>,
    pub written_hardening: BTreeSet<Hardening>,
    /// With what the SCC fills in.
    pub admitted_hardening: BTreeSet<Hardening>,
}

/// Whether a container needs the UID that it asks for.
#[derive(Clone, Copy)]
pub enum UidNeed {
    /// The engine would drop it.
    None,
    /// The engine leaves it for want of what the chart's authors know.
    Unknown,
    /// The flags, the settings or the image say that it must stay.
    Certain,
}

impl JudgedRendering {
    pub fn judge(rendering: Arc<Rendering>, criteria: &Criteria<'_>, repairs: &Repairs) -> Result<Self> {
        let input = Input::new(criteria.context.iter().chain([&rendering.file]).cloned().collect());
        let mut workloads = BTreeMap::new();
        for object in check_with_repairs(&input, criteria.options, repairs)? {
            if let Some(key) = rendering.key_of(object.manifest) {
                workloads.insert(key.clone(), Workload::new(key, &object, criteria)?);
            }
        }
        Ok(Self { rendering, workloads })
    }

    pub fn score(&self) -> Score {
        let all = || self.workloads.values();
        Score {
            refused: all().filter(|workload| workload.verdict == Verdict::Refused).count(),
            errors: all().map(|workload| workload.errors).sum(),
            repairs: all().map(|workload| workload.repairs.len()).sum(),
        }
    }

    pub fn passes(&self) -> bool {
        self.score() == Score::default()
    }

    pub fn has_repairs(&self) -> bool {
        self.score().repairs > 0
    }

    pub fn failing(&self) -> impl Iterator<Item = &ObjectKey> {
        let is_failing = |workload: &Workload| workload.errors > 0 || !workload.repairs.is_empty();
        self.workloads.iter().filter(move |(_, workload)| is_failing(workload)).map(|(key, _)| key)
    }

    /// The SCCs that the chart creates, and the RBAC with which it hands out any.
    pub fn grants(&self) -> impl Iterator<Item = (&ObjectKey, &Manifest)> {
        let is_grant = |Manifest { identity, json, .. }: &Manifest| {
            let is_rbac = matches!(identity.group(), RBAC_GROUP | "authorization.openshift.io");
            let names_scc = || json.contains("securitycontextconstraints") || json.contains("system:openshift:scc:");
            identity.kind == "SecurityContextConstraints" || (is_rbac && names_scc())
        };
        let objects = self.rendering.keys().filter_map(|key| Some((key, self.rendering.object(key)?)));
        objects.filter(move |(_, manifest)| is_grant(manifest))
    }
}

impl Workload {
    fn new(key: &ObjectKey, object: &Judged<'_>, criteria: &Criteria<'_>) -> Result<Self> {
        let options = criteria.options;
        let is_open = |path: &Path| !criteria.accepted.contains(&Field { object: key.clone(), path: path.clone() });
        let findings = || object.reports.iter().flat_map(|report| &report.findings).filter(|it| is_open(&it.path));
        let open_in = |report: &Report| report.findings.iter().filter(|it| is_open(&it.path)).count() + report.unlisted;
        let refusals = || object.reports.iter().filter(|report| report.outcome == Outcome::Refused);
        let is_accepted = refusals().next().is_some() && refusals().all(|report| open_in(report) == 0);
        let verdict = if is_accepted { Verdict::Admitted } else { object.verdict };
        let warnings = object.reports.iter().filter(|report| criteria.is_strict && report.outcome != Outcome::Refused);
        // The engine only warns of a group that keeps the assigned UID out of group 0.
        let drops_uid =
            object.repairs.iter().any(|edit| edit.change == Change::Remove && last_name(&edit.path) == "runAsUser");
        let may_regroup = (criteria.is_strict || (drops_uid && options.repairs.follows_evidence))
            && verdict != Verdict::Refused
            && object.pods.iter().all(|pod| pod.hazard().is_none());
        let groups = findings().filter(|it| may_regroup && it.rule == Rule::RunAsGroup);
        let repairs = object.repairs.iter().filter(|edit| !is_accepted && is_open(&edit.path)).cloned();
        let allowed_ids = findings().filter_map(|finding| match &finding.allowed {
            Some(Allowed::Ids(ranges)) => Some((finding.path.clone(), ranges.first()?.min)),
            _ => None,
        });
        let image_rules = [Rule::ImageFiles, Rule::WontStart];
        let spec = |key| object.manifest.node().at(&Path::of(&["spec", key]));
        let mut workload = Self {
            name: object.manifest.identity.describe(),
            verdict,
            rules: findings().map(|finding| finding.rule).collect(),
            errors: refusals().chain(warnings).map(open_in).sum(),
            repairs: repairs.chain(groups.map(|finding| Edit::remove(finding.path.clone()))).collect(),
            allowed_ids: allowed_ids.collect(),
            image_findings: findings().filter(|finding| image_rules.contains(&finding.rule)).count(),
            misses_its_uid: misses_its_uid(object, options),
            profile: object.choice.as_ref().map(|choice| choice.profile.clone()),
            containers: BTreeMap::new(),
            claims: spec("volumeClaimTemplates").map_or(0, |templates| templates.items().len()),
            is_scaled_to_zero: spec("replicas").and_then(|replicas| replicas.text()).is_some_and(|count| count == "0"),
        };
        let keeps_uids = object
            .reports
            .iter()
            .flat_map(|it| &it.findings)
            .any(|it| it.rule == Rule::RunAsUser && !is_open(&it.path));
        object.pods.iter().try_for_each(|pod| workload.add(pod, keeps_uids, options))?;
        Ok(workload)
    }

    fn add(&mut self, pod: &Pod, keeps_uids: bool, options: &Options) -> Result<()> {
        let spec = |template: PodTemplateSpec| template.spec.unwrap_or_default();
        let (written, repaired) = (spec(pod.written()?), spec(pod.repaired()?));
        let admitted = pod.running()?;
        let pods = &options.settings.pods;
        let may_drop = options.repairs.kinds.contains(&RepairKind::DropIds);
        let volumes = written.volumes.iter().flatten();
        self.claims += volumes.filter(|volume| volume.persistent_volume_claim.is_some()).count();
        // A refused pod that names no IDs gets assigned ones under any cure.
        let keeps_ids = pod.hazard().is_some() && !(pod.admission == Admission::Refused && Ids::are_left_open(pod));
        for ((own, after_repair), running) in InPod::all(&written).zip(InPod::all(&repaired)).zip(InPod::all(&admitted))
        {
            let uid_need = match after_repair.run_as_user() {
                _ if keeps_uids => UidNeed::Certain,
                None => UidNeed::None,
                // A repair that keeps the UID was preferred.
                Some(_) if !may_drop || self.verdict == Verdict::Repairable => UidNeed::Certain,
                Some(_) if pods.images.needs_own_uid(own.image()) => UidNeed::Certain,
                Some(_) => UidNeed::Unknown,
            };
            let name = own.container.name.clone();
            let slot = if own.is_init { Slot::Init(name.clone()) } else { Slot::Main(own.index) };
            let container = Container {
                name,
                path: own.path(&pod.spec),
                is_init: own.must_finish(),
                chore: chore(own),
                uid: own.run_as_user(),
                uid_need,
                written_ids: Ids::of(own),
                running_ids: Ids::of(running),
                keeps_ids,
                has_new_claims: pod.storage == Storage::New,
                powers: powers(own),
                written_hardening: hardening(own),
                admitted_hardening: hardening(running),
            };
            self.containers.insert((pod.spec.clone(), slot), container);
        }
        Ok(())
    }
}

fn chore(it: InPod<'_>) -> Option<Chore> {
    let words = || it.container.command.iter().chain(&it.container.args).flatten().map(String::as_str);
    let raises_map_count = it.is_privileged() && words().any(|word| word.contains("max_map_count"));
    let chore =
        if raises_map_count { Some(Chore::RaisesMapCount) } else { it.sets_owners().then_some(Chore::SetsOwners) };
    chore.filter(|_| it.must_finish())
}

fn powers(it: InPod<'_>) -> BTreeSet<String> {
    let added = it.own(|own| own.capabilities.as_ref()?.add.clone()).into_iter().flatten();
    let sysctls = it.of_pod(|pod| pod.sysctls.as_ref()).into_iter().flatten().map(|sysctl| sysctl.name.clone());
    added.chain(sysctls).chain(it.is_privileged().then(|| "privileged: true".into())).collect()
}

fn hardening(it: InPod<'_>) -> BTreeSet<Hardening> {
    let mut dropped = it.own(|own| own.capabilities.as_ref()?.drop.as_ref()).into_iter().flatten();
    let seccomp = it.own(|own| own.seccomp_profile.as_ref()).or(it.of_pod(|pod| pod.seccomp_profile.as_ref()));
    let kinds = [
        (Hardening::ReadOnlyRoot, it.own(|own| own.read_only_root_filesystem) == Some(true)),
        (Hardening::NoEscalation, it.own(|own| own.allow_privilege_escalation) == Some(false)),
        (Hardening::NoCapabilities, dropped.any(|name| name == "ALL")),
        (Hardening::NonRoot, it.must_not_be_root() || it.run_as_user().is_some_and(|uid| uid != 0)),
        (Hardening::Seccomp, seccomp.is_some_and(|profile| profile.type_ != "Unconfined")),
    ];
    kinds.into_iter().filter(|(_, is_set)| *is_set).map(|(kind, _)| kind).collect()
}
