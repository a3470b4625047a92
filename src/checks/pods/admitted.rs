//! What follows once a profile admits a pod: the match with its images, low ports, and the defaults.

use super::case::Case;
use super::guards::against_move;
use super::image_match::{ImageMatch, Mismatch};
use super::ranges::NamespaceIds;
use super::selection::{Selection, Winner};
use super::trial::{Detail, Writable};
use super::{claims, kubelet, lasting, low_ports};
use crate::decision::Outcome;
use crate::json::Edit;
use crate::lookup::Lookup;
use crate::model::pod::{REQUIRED_SCC_ANNOTATION, SCC_ANNOTATION, SUBJECT_TYPE_ANNOTATION, Scope};
use crate::model::profile::Profile;
use crate::settings::{Action, Phase};
use crate::verdict::listed::Listed;
use crate::verdict::pods::{Admission, ImageFinding, ImageTrouble, MadeRepair, PodMatter, Reason};
use crate::verdict::{Matter, Verdict};

struct Admitted<'a> {
    selection: &'a Selection<'a>,
    /// With the repair, if any, already applied.
    case: Case<'a>,
    winner: Winner<'a>,
    is_moved: bool,
    verdict: Verdict,
}

/// Whether [`finish`] can give another verdict for another winner. If not, any profile that admits the pod will do.
pub(super) fn depends_on_winner(selection: &Selection<'_>, case: Case<'_>) -> bool {
    let options = selection.context.options;
    writes_defaults(selection, case)
        || guards_claims(selection, case)
        || matches_images(selection)
        || opens_low_ports(selection)
        || options.follows_pods_to_the_node
        || options.reports_choices
        || options.proposes_repairs
}

/// The validating phase must accept whatever the mutating one chose.
fn matches_images(Selection { context, images, .. }: &Selection<'_>) -> bool {
    images.has_sources() && (context.settings.phase == Phase::Mutating || context.options.is_object_stored)
}

/// On OpenShift the cluster assigns its IDs whatever we say.
fn guards_claims(Selection { context, .. }: &Selection<'_>, case: Case<'_>) -> bool {
    claims::are_guarded(context, case.pod)
        && !context.cluster_enforces()
        && matches!(case.writable, Writable::Everywhere)
}

fn opens_low_ports(selection: &Selection<'_>) -> bool {
    selection.action == Action::Repair && low_ports::is_switched_on(selection)
}

fn writes_defaults(selection: &Selection<'_>, case: Case<'_>) -> bool {
    !case.is_template() && selection.action.enforces() && selection.context.may_patch()
}

pub(super) fn finish<'a>(selection: &'a Selection<'a>, case: Case<'a>, winner: Winner<'a>) -> Lookup<Verdict> {
    let options = selection.context.options;
    let mut admitted = Admitted { selection, case, winner, is_moved: false, verdict: Verdict::default() };
    if matches_images(selection) && selection.takes_effect(winner.profile) {
        admitted.match_images()?;
    }
    if guards_claims(selection, case) {
        admitted.guard_claims()?;
    }
    if opens_low_ports(selection) {
        admitted.verdict.extend(low_ports::repair(selection, case, admitted.winner).unwrap_or_default());
    }
    if options.follows_pods_to_the_node {
        admitted.warn_of_unknown_images()?;
    }
    if admitted.verdict.is_refused() {
        return Ok(admitted.verdict);
    }
    if options.reports_choices {
        admitted.record_choice();
    } else if writes_defaults(selection, case) {
        admitted.write_defaults();
    }
    if options.follows_pods_to_the_node {
        admitted.verdict.extend(kubelet::once_admitted(selection, case.pod, admitted.winner.profile));
    }
    Ok(admitted.verdict)
}

impl<'a> Admitted<'a> {
    fn images(&self) -> ImageMatch<'a> {
        ImageMatch { pod: self.case.pod, selection: self.selection }
    }

    fn trouble(&self, containers: Listed<ImageFinding>, better: Option<&Profile<'_>>) -> Box<ImageTrouble> {
        Box::new(ImageTrouble {
            profile: self.winner.profile.name.to_owned(),
            reason: self.selection.reason(self.winner),
            containers,
            better: better.filter(|better| self.selection.takes_effect(better)).map(|better| {
                (
                    better.name.to_owned(),
                    Edit::set(self.case.pod.annotation_path(REQUIRED_SCC_ANNOTATION), better.name.into()),
                )
            }),
            is_pinned: self.selection.is_pinned,
            obstacle: None,
        })
    }

    /// Reports or replaces a winner that does not suit the images.
    fn match_images(&mut self) -> Lookup<()> {
        let Some(mismatch) = self.images().mismatch(self.winner.profile)? else { return Ok(()) };
        let best = self.images().best()?;
        let better = best
            .filter(|best| best.profile.name != self.winner.profile.name && self.selection.takes_effect(best.profile));
        let (containers, outcome, kept_by) = match mismatch {
            Mismatch::WontStart(containers) => (containers, self.selection.action.on_violation(), None),
            Mismatch::UidReplaced { containers, kept_by } => (containers, Outcome::Warned, Some(kept_by)),
        };
        let mut trouble = self.trouble(containers, better.map(|better| better.profile).or(kept_by));
        trouble.obstacle = better.and_then(|better| against_move(self.selection, self.case, better.profile));
        match better.filter(|_| trouble.obstacle.is_none() && self.selection.action == Action::Repair) {
            Some(better) => self.move_to(better, trouble),
            None => self.verdict.object(outcome, Matter::Pod(PodMatter::Images(trouble))),
        }
        Ok(())
    }

    fn move_to(&mut self, better: Winner<'a>, from: Box<ImageTrouble>) {
        let name = better.profile.name;
        let pin = self.case.is_template().then(|| self.case.pod.annotation_path(REQUIRED_SCC_ANNOTATION));
        let edits = pin.iter().map(|path| Edit::set(path.clone(), name.into())).collect();
        let matter = PodMatter::Repaired { profile: name.to_owned(), repair: MadeRepair::Moved { from, pin } };
        self.verdict.object(Outcome::Repaired(edits), Matter::Pod(matter));
        (self.winner, self.is_moved) = (better, true);
    }

    /// Keeps the namespace's IDs off the data of others, and with the data that they write.
    fn guard_claims(&mut self) -> Lookup<()> {
        let (selection, case, profile) = (self.selection, self.case, self.winner.profile);
        if !claims::gets_namespace_ids(selection, case.pod, profile) {
            return Ok(());
        }
        if let Some(claim) = claims::first_unmarked(selection, case)? {
            let (path, profile) = (case.pod.security_path(Scope::Pod, &[]), profile.name.to_owned());
            self.verdict.object(
                selection.action.on_violation(),
                Matter::Pod(PodMatter::UnmarkedClaim { path, profile, claim }),
            );
        } else if selection.action == Action::Repair {
            self.verdict.extend(lasting::beside_claim(selection, case, profile));
        }
        Ok(())
    }

    fn warn_of_unknown_images(&mut self) -> Lookup<()> {
        let containers = self.images().unverified(self.winner.profile);
        if !containers.is_empty() {
            let trouble = self.trouble(containers, self.images().first_assigning()?.map(|other| other.profile));
            self.verdict.object(Outcome::Warned, Matter::Pod(PodMatter::Images(trouble)));
        }
        Ok(())
    }

    fn record_choice(&mut self) {
        let (pod, profile, example) = (self.case.pod, self.winner.profile, NamespaceIds::example());
        let is_range_known = self.selection.namespace.level().is_some();
        let namespace = if is_range_known { self.selection.namespace } else { &example };
        self.verdict.admissions.push(Admission {
            profile: profile.name.to_owned(),
            reason: if self.is_moved { Reason::SuitsImages } else { self.selection.reason(self.winner) },
            spec: pod.paths.spec.clone(),
            defaults: Selection { namespace, ..*self.selection }.trial(pod, profile, Detail::Defaults).defaults,
            is_range_known,
        });
    }

    fn write_defaults(&mut self) {
        let (pod, Winner { profile, via }) = (self.case.pod, self.winner);
        self.verdict.defaults = self.selection.trial(pod, profile, Detail::Defaults).defaults;
        let annotations = [(SCC_ANNOTATION, profile.name), (SUBJECT_TYPE_ANNOTATION, via.subject_type())];
        for (key, value) in annotations.into_iter().filter(|_| profile.scc.is_some()) {
            if pod.annotations.get(key) != Some(value) {
                self.verdict.defaults.push(Edit::set(pod.annotation_path(key), value.into()));
            }
        }
    }
}
