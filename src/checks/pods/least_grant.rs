//! The least that a cluster admin can grant so that a pod is admitted, and works.

use super::case::Case;
use super::catalogue::reads_cluster;
use super::drop_ids::Removals;
use super::guards::{against_removal, regroups_data};
use super::image_match::ImageMatch;
use super::necessities::Necessities;
use super::selection::Selection;
use super::widening::widened;
use crate::cure::NewScc;
use crate::cure::{Cure, FirstStep, OfferedProfile};
use crate::json::{Edit, Value};
use crate::lookup::Lookup;
use crate::model::grant::Subject;
use crate::model::pod::{Pod, REQUIRED_SCC_ANNOTATION};
use crate::model::powers::is_narrow_for;
use crate::model::profile::Profile;
use crate::model::scc::{GroupRule, GroupStrategy, Scc, SccName};
use crate::model::stock;
use crate::settings::Platform;
use crate::text::{name_part, name_suffix};

pub(super) struct LeastGrant<'g> {
    pub selection: &'g Selection<'g>,
    pub case: Case<'g>,
    pub needs: Necessities,
}

impl<'g> LeastGrant<'g> {
    fn is_narrow(&self, profile: &Profile<'_>, pod: Pod<'_>) -> bool {
        profile.scc.is_none_or(|scc| is_narrow_for(scc, pod, self.needs.root))
    }

    /// The best first: a narrow profile, then a written SCC, and a wide profile only as the last resort.
    pub fn cures(&self, has_free_removal: bool) -> Lookup<Vec<Cure>> {
        let (selection, pod) = (self.selection, self.case.pod);
        let as_written = self.smallest_fit(selection.candidates);
        let narrow = as_written.filter(|profile| self.is_narrow(profile, pod));
        let mut cures = Vec::new();
        if !has_free_removal {
            cures.extend(self.after_removal(narrow)?);
        }
        if narrow.is_none() && !selection.is_pinned {
            cures.extend(self.written_scc().map(Box::new).map(Cure::NewScc));
        }
        match as_written {
            Some(profile) => cures.push(self.granting(None, profile)),
            None if selection.is_pinned => cures.push(self.under_another_pin()?),
            None => {}
        }
        Ok(cures)
    }

    /// A narrow profile if one fits. An SCC for privileged containers is for nothing else.
    fn smallest_fit(&self, profiles: &'g [Profile<'g>]) -> Option<&'g Profile<'g>> {
        let (selection, pod) = (self.selection, self.case.pod);
        let is_privileged = pod.is_privileged();
        let fitting = profiles.iter().filter(|profile| {
            (is_privileged || !profile.scc.is_some_and(|scc| scc.allow_privileged))
                && self.runs_under(profile)
                && !regroups_data(selection, pod, profile)
        });
        fitting.min_by_key(|profile| (!(selection.affords_pass() && self.is_narrow(profile, pod)), profile.points))
    }

    fn runs_under(&self, profile: &Profile<'_>) -> bool {
        let (selection, pod) = (self.selection, self.case.pod);
        // Whoever pins a profile knows what the pod needs.
        let is_enough = pod.required_scc() == Some(profile.name) || self.needs.are_left_by(profile);
        is_enough && selection.fits(pod, profile) && !ImageMatch { pod, selection }.is_known_not_to_start(profile)
    }

    /// A fixed UID beside host networking fits no narrow stock SCC. Without the UID, it does.
    fn after_removal(&self, as_written: Option<&Profile<'_>>) -> Lookup<Option<Cure>> {
        let (selection, pod) = (self.selection, self.case.pod);
        let smaller =
            selection.candidates.iter().filter(|profile| as_written.is_none_or(|known| profile.points < known.points));
        let repairs = smaller.filter(|profile| self.needs.are_left_by(profile)).filter_map(|profile| {
            let removals = Removals::for_profile(selection, pod, profile)?;
            self.is_narrow(profile, Pod { spec: &removals.apply(pod.spec), ..pod }).then_some((profile, removals))
        });
        let Some((profile, removals)) = repairs.min_by_key(|(profile, _)| profile.points) else { return Ok(None) };
        if against_removal(selection, self.case, &removals).is_some()
            || selection.eligibility.may_use(profile)?.is_some()
        {
            return Ok(None);
        }
        Ok(Some(self.granting(Some(FirstStep::Remove(removals.edits(pod))), profile)))
    }

    fn under_another_pin(&self) -> Lookup<Cure> {
        let (selection, pod) = (self.selection, self.case.pod);
        let annotation = pod.annotation_path(REQUIRED_SCC_ANNOTATION);
        let Some(profile) = self.smallest_fit(selection.profiles).filter(|profile| selection.takes_effect(profile))
        else {
            return Ok(Cure::Unpin(Edit::remove(annotation)));
        };
        Ok(match selection.eligibility.may_use(profile)? {
            Some(_) => Cure::Pin(profile.name.to_owned(), Edit::set(annotation, profile.name.into())),
            None if self.is_narrow(profile, pod) => {
                self.granting(Some(FirstStep::Pin(Edit::set(annotation, profile.name.into()))), profile)
            }
            None => Cure::Unpin(Edit::remove(annotation)),
        })
    }

    fn granting(&self, first: Option<FirstStep>, profile: &Profile<'_>) -> Cure {
        let eligibility = self.selection.eligibility;
        let profile = match profile.scc {
            Some(scc) => OfferedProfile::Scc {
                scc: scc.clone().into(),
                release: self.selection.context.settings.openshift_version,
                grant: eligibility.grant(profile.name),
                is_narrow: is_narrow_for(scc, self.case.pod, self.needs.root),
            },
            None => OfferedProfile::Ids { name: profile.name.to_owned(), user: eligibility.grantee().name.clone() },
        };
        Cure::Grant { first, profile }
    }

    /// `restricted-v2` and exactly what the pod needs, with no priority and for no one but the pod's account.
    fn written_scc(&self) -> Option<NewScc> {
        let (selection, pod, settings) = (self.selection, self.case.pod, self.selection.context.settings);
        // SCCs cannot stand beside ID profiles.
        selection.profiles.first()?.scc?;
        let base = |name| stock::in_release(name, settings.openshift_version);
        // A user namespace does not map the IDs that restricted-v2 assigns.
        let mut base =
            base("restricted-v3").filter(|_| pod.spec.host_users == Some(false)).or_else(|| base("restricted-v2"))?;
        self.needs.allow_in(&mut base);
        let needs_no_group = pod.spec.security.fs_group.is_none() && self.needs.keep_every_uid(pod);
        if needs_no_group || regroups_data(selection, pod, &Profile::of_scc(&base)) {
            base.fs_group = GroupStrategy { rule: GroupRule::RunAsAny, ranges: Vec::new() };
        }
        let mut scc = widened(selection, pod, &base).filter(|scc| self.runs_under(&Profile::of_scc(scc)))?;
        scc.name = SccName(self.name_for(&scc).into());

        Some(NewScc {
            grant: selection.eligibility.grant(scc.name.as_ref()),
            release: settings.openshift_version,
            is_for_settings: settings.platform == Platform::Kubernetes && !reads_cluster(settings),
            scc,
        })
    }

    /// Pods of one account that need the same share an SCC, and others never overwrite it. The name sorts after
    /// `restricted-v2`, which therefore wins a tie.
    fn name_for(&self, scc: &Scc) -> String {
        let (namespace, subject) =
            (&self.selection.context.request.namespace, Subject::of(self.selection.eligibility.grantee()));
        let suffix = name_suffix(&format!("{namespace} {subject} {}", Value::Map(scc.fields())));
        format!("scc-{}-{}-{suffix}", name_part(namespace), name_part(subject.name()))
    }
}
