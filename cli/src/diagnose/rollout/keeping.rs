//! Finds the grant and the pin under which each workload keeps today's IDs, and proves them by judging again.

use anyhow::Result;
use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::settings::Platform;
use clusterfit_policy::{self as engine, DataVolume};
use k8s_openapi::api::core::v1::PodSpec;

use super::ids::PodIds;
use super::plan::{Fate, Forecast, Keeping};
use crate::diagnose::judge::{Granting, Ruling, Variant, judge};
use crate::diagnose::survey::Family;
use crate::diagnose::workload::Kind;
use crate::model::{Cure, InPod, Options, Pod, Repairs, STAND_IN_UID, Storage};
use crate::text::json_patch::difference;
use crate::text::spliced;

const NEEDED_BY_THE_CLUSTER: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

struct Subject<'s> {
    position: usize,
    family: &'s Family,
    spec: PodSpec,
    pod: Option<Pod>,
    today: PodIds,
}

pub(super) fn forecasts(
    families: &[Family],
    options: &mut Options,
    unchecked: &mut Vec<String>,
) -> Result<Vec<Forecast>> {
    let as_written = Vec::from_iter(families.iter().map(|it| Variant { json: it.head.json.clone(), granting: None }));
    let (mut forecasts, mut at_risk, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (family, mut ruling) in families.iter().zip(judge(&as_written, options)?) {
        let spec = family.head.template().spec.unwrap_or_default();
        let (position, today) = (forecasts.len(), PodIds::today(family, &spec, &options.images));
        let subject = Subject { position, family, today, spec, pod: ruling.pod.clone() };
        let mut forecast = subject.forecast(&ruling);
        unchecked.append(&mut ruling.unanswered);
        if subject.spec.priority_class_name.as_deref().is_some_and(|name| NEEDED_BY_THE_CLUSTER.contains(&name)) {
            forecast.keeping = Keeping::Exemption;
        } else if options.platform == Platform::OpenShift {
            // OpenShift has judged these pods all along, so the label changes none of them.
        } else if subject.is_unharmed(&ruling, options) {
            others.push((subject, scc_of(&ruling)));
        } else {
            at_risk.push(subject);
        }
        forecasts.push(forecast);
    }
    let repairs = std::mem::replace(&mut options.repairs, Repairs::only(Vec::new()));
    for (subject, keeping) in at_risk.iter().zip(keep(&at_risk, options)?) {
        forecasts[subject.position].keeping = keeping;
    }
    options.repairs = repairs;
    shield_from_grants(others, &mut forecasts, options)?;
    Ok(forecasts)
}

/// A grant reaches every pod of its account, and `anyuid` would take them from the SCC that each comes with here.
fn shield_from_grants(others: Vec<(Subject<'_>, String)>, forecasts: &mut [Forecast], options: &Options) -> Result<()> {
    let grants = forecasts.iter().filter_map(|it| it.keeping.granting());
    let all = Granting { cures: Vec::new(), warnings: Vec::new(), yaml: grants.map(|it| it.yaml.as_str()).collect() };
    let (subjects, sccs): (Vec<_>, Vec<_>) = others.into_iter().filter(|_| !all.yaml.is_empty()).unzip();
    let rulings = judge_with(&subjects, &[], &vec![Some(all); subjects.len()], options)?;
    for ((subject, scc), ruling) in subjects.iter().zip(sccs).zip(rulings) {
        let forecast = &mut forecasts[subject.position];
        let is_taken = scc_of(&ruling) != scc && subject.without_uid().any(|it| subject.has_assigned_uid(it));
        if is_taken {
            forecast.keeping = subject.pinned(&subject.asking_for(&scc), scc, None)?;
        }
    }
    Ok(())
}

fn scc_of(ruling: &Ruling) -> String {
    ruling.choice.as_ref().map(|choice| choice.profile.clone()).unwrap_or_default()
}

/// Judges each subject with its edits, and with all of these grants in place.
fn judge_with(
    subjects: &[Subject<'_>],
    edits: &[Vec<Edit>],
    grants: &[Option<Granting>],
    options: &Options,
) -> Result<Vec<Ruling>> {
    let variant = |(position, subject): (usize, &Subject<'_>)| {
        let json = spliced(&subject.family.head.json, edits.get(position).map_or(&[], Vec::as_slice))?;
        Ok(Variant { json, granting: grants.get(position).cloned().flatten() })
    };
    judge(&subjects.iter().enumerate().map(variant).collect::<Result<Vec<_>>>()?, options)
}

fn keep(subjects: &[Subject<'_>], options: &Options) -> Result<Vec<Keeping>> {
    let wishes = Vec::from_iter(subjects.iter().map(Subject::asking_for_todays_ids));
    let refused = judge_with(subjects, &wishes, &[], options)?;
    let grants = Vec::from_iter(refused.iter().map(best_grant));
    let granted = judge_with(subjects, &wishes, &grants, options)?;

    let pins = Vec::from_iter(subjects.iter().zip(&granted).map(|(subject, ruling)| subject.pin(&scc_of(ruling))));
    let (unpinned, pinned) =
        (judge_with(subjects, &[], &grants, options)?, judge_with(subjects, &pins, &grants, options)?);

    let keeping = |(position, subject): (usize, &Subject<'_>)| {
        let granting = grants[position].clone();
        Ok(if subject.keeps_ids(&unpinned[position]) {
            Keeping::Grant { scc: scc_of(&unpinned[position]), granting, pin: Vec::new() }
        } else if !subject.keeps_ids(&pinned[position]) {
            let cures = refused[position].refusals.iter().flat_map(|report| &report.cures);
            Keeping::NoGrant { cure: cures.into_iter().find(|cure| cure.needs_admin()).cloned() }
        } else {
            subject.pinned(&pins[position], scc_of(&pinned[position]), granting)?
        })
    };
    subjects.iter().enumerate().map(keeping).collect()
}

/// An SCC for the policy's settings is nothing that kubectl could apply, so a stock one stands in for it.
fn best_grant(ruling: &Ruling) -> Option<Granting> {
    let is_stock =
        |cure: &&Cure| cure.needs_no_edit() && matches!(cure.of_admission(), Some(engine::Cure::Grant { .. }));
    ruling.granting.clone().or_else(|| {
        let cure = ruling.refusals.iter().flat_map(|report| &report.cures).find(is_stock)?;
        let yaml = cure.grants().iter().map(|grant| grant.manifests(&[])).collect();
        Some(Granting { cures: vec![cure.clone()], warnings: Vec::new(), yaml })
    })
}

impl Subject<'_> {
    fn forecast(&self, ruling: &Ruling) -> Forecast {
        let (head, after) = (&self.family.head, self.after(ruling));
        let mut claims = Vec::from_iter(self.family.pods.iter().flat_map(|pod| pod.claims.iter().cloned()));
        let mut others = Vec::new();
        match ruling.pod.as_ref().and_then(|pod| pod.storage.data()) {
            Some(DataVolume::ExistingClaim(name) | DataVolume::OutsideClaim(name)) => claims.push(name.clone()),
            Some(DataVolume::Direct { name, kind }) => others.push(format!("{kind} {name}")),
            Some(_) if claims.is_empty() => others.push("claims".to_owned()),
            _ => {}
        }
        claims.sort();
        claims.dedup();
        let volumes = claims.iter().map(|name| format!("claim {name}")).chain(others).collect();
        let verdict = match after {
            None => Fate::Refused,
            Some(_) if ruling.repairs.is_empty() => Fate::Admitted,
            Some(_) => Fate::Repaired,
        };
        let (object, today, installer) = (head.name.clone(), self.today.clone(), head.installer);
        let has_pods = !self.family.pods.is_empty();
        Forecast { object, today, after, volumes, verdict, keeping: Keeping::Nothing, installer, claims, has_pods }
    }

    fn after(&self, ruling: &Ruling) -> Option<PodIds> {
        let pod = ruling.pod.as_ref()?;
        let is_range_known = pod.choice().is_none_or(|choice| choice.is_range_known);
        Some(self.today.once_admitted(&pod.admitted().ok()??.spec?, is_range_known))
    }

    fn keeps_ids(&self, ruling: &Ruling) -> bool {
        ruling.refusals.is_empty() && self.after(ruling).as_ref() == Some(&self.today)
    }

    fn is_unharmed(&self, ruling: &Ruling, options: &Options) -> bool {
        let has_no_data = ruling.pod.as_ref().is_some_and(|pod| pod.storage == Storage::Passing);
        let is_seen_to_run =
            InPod::all(&self.spec).all(|it| options.images.image(it.image()).is_some()) && ruling.warnings.is_empty();
        let after = self.after(ruling);
        // A new `fsGroup` takes nothing from a pod with no data.
        let keeps_users =
            after.as_ref().is_some_and(|after| after.users == self.today.users) && ruling.warnings.is_empty();
        after.as_ref() == Some(&self.today) || (after.is_some() && has_no_data && (is_seen_to_run || keeps_users))
    }

    fn can_be_pinned(&self) -> bool {
        !matches!(self.family.head.kind, Kind::Job | Kind::Pod) && self.family.head.operator().is_none()
    }

    fn pinned(&self, edits: &[Edit], scc: String, granting: Option<Granting>) -> Result<Keeping> {
        let json = &self.family.head.json;
        let pin = difference(&serde_json::from_str(json)?, &serde_json::from_str(&spliced(json, edits)?)?);
        Ok(if self.can_be_pinned() { Keeping::Grant { scc, granting, pin } } else { Keeping::CannotChange })
    }

    /// Only admission writes an SCC into a Pod, so its UID is then not the image's.
    fn has_assigned_uid(&self, container: InPod<'_>) -> bool {
        self.family.pods.first().is_some_and(|pod| pod.scc.is_some()) && self.today.user(container).is_some()
    }

    fn asking_for(&self, scc: &str) -> Vec<Edit> {
        self.pod.iter().map(|pod| pod.pinning(scc)).collect()
    }

    fn setting(&self, container: InPod<'_>, key: &'static str, id: i64) -> Edit {
        let spec: Path = self.family.head.template_path().key("spec");
        Edit::set(container.path(&spec).keys(&["securityContext", key]), Value::Int(id))
    }

    fn without_uid(&self) -> impl Iterator<Item = InPod<'_>> {
        InPod::all(&self.spec).filter(|it| it.run_as_user().is_none())
    }

    /// Only for choosing the SCC. An unknown user may be root, and one that cannot be pinned needs the SCC that goes first.
    fn asking_for_todays_ids(&self) -> Vec<Edit> {
        let uid = |it: InPod<'_>| match self.today.user(it).filter(|_| self.can_be_pinned()) {
            None if it.must_not_be_root() => STAND_IN_UID,
            known => known.unwrap_or(0),
        };
        self.without_uid().map(|it| self.setting(it, "runAsUser", uid(it))).collect()
    }

    /// An SCC for non-root users stops an image whose user is a name, so the IDs that the node reports are written too.
    fn pin(&self, scc: &str) -> Vec<Edit> {
        let mut edits = self.asking_for(scc);
        for container in self.without_uid() {
            let mut running = self.family.pods.iter().take(1).flat_map(|pod| &pod.users);
            if let Some((_, user)) = running.find(|(name, user)| *name == container.container.name && user.uid != 0) {
                edits.push(self.setting(container, "runAsUser", user.uid));
                let group = user.gid.filter(|_| container.run_as_group().is_none());
                edits.extend(group.map(|gid| self.setting(container, "runAsGroup", gid)));
            }
        }
        edits
    }
}
