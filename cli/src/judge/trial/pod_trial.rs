//! The trial of one pod: both starts of each container, and the cures for those that fail.

use clusterfit_policy::text::{Shown, list};

use super::attempt::{Starter, Tried, withheld};
use super::cures::FailedContainer;
use super::verdict::{Verdict, Wording};
use super::volumes::mounts_lasting_volume;
use crate::judge::prover::PodProver;
use crate::judge::running::{Stages, Subject};
use crate::model::{Ids, Report};
use crate::text::say;

pub struct PodTrial<'t> {
    /// Such as `Deployment web`.
    pub name: String,
    pub prover: PodProver<'t>,
    pub starter: Starter<'t>,
}

impl PodTrial<'_> {
    pub fn run(&self, stages: &Stages) -> Vec<Report> {
        let (name, starter) = (&self.name, &self.starter);
        let subjects = stages.subjects(starter.options);
        let Some(admitted) = stages.admitted.as_ref().filter(|_| !subjects.is_empty()) else {
            let cause = if stages.admitted.is_none() { "no SCC admits it" } else { "it is for Windows" };
            say(format_args!("not tried: {name}, since {cause}"));
            return Vec::new();
        };
        let (plain, restricted) = std::thread::scope(|scope| {
            let plain = scope.spawn(|| starter.start_plainly(&stages.written));
            let restricted = starter.start_all(admitted);
            (plain.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), restricted)
        });

        let (mut reports, mut failed_init) = (Vec::new(), None);
        for (index, (subject, starts)) in subjects.iter().zip(plain.iter().zip(&restricted)).enumerate() {
            let (wording, container) = (self.wording(subject), Shown(&subject.written.container.name));
            let (word, report) = match failed_init.clone().map_or(Verdict::of(starts.0, starts.1), Verdict::Blocked) {
                Verdict::Starts if meets_data_with_other_ids(subject) => ("inconclusive", Some(wording.without_data())),
                Verdict::Starts => ("started", None),
                Verdict::Fails { plain, restricted } => {
                    say(format_args!(
                        "failed: {name}, container {container}, {}{}",
                        wording.conditions,
                        wording.once()
                    ));
                    let cures = match (&subject.image, &subject.fit) {
                        (Some(image), Some(fit)) => {
                            FailedContainer { starter, prover: self.prover, subject, index, image, fit, plain }
                                .cures(restricted)
                        }
                        _ => Vec::new(),
                    };
                    failed_init = subject.written.must_finish().then(|| container.to_string());
                    reports.push(wording.failed(plain, restricted, cures, self.withheld(subject)));
                    continue;
                }
                Verdict::Inconclusive { plain, restricted } => {
                    let lacking = self.withheld(subject).into_iter().chain(starter.supplies.missing()).collect();
                    ("inconclusive", Some(wording.inconclusive(plain, restricted, lacking)))
                }
                Verdict::Blocked(init) => ("not tried", Some(wording.blocked(&init))),
                Verdict::NotTried(reason) => ("not tried", Some(wording.not_tried(&reason))),
            };
            say(format_args!("{word}: {name}, container {container}, {}{}", wording.conditions, wording.once()));
            if report.is_none() {
                remark_on(self.withheld(subject), starts.0, starts.1);
            }
            reports.extend(report);
        }
        reports
    }

    fn withheld(&self, subject: &Subject<'_>) -> Vec<String> {
        let data = meets_data_with_other_ids(subject).then(|| "the data that its volumes may hold".to_owned());
        withheld(subject.written).into_iter().chain(data).chain(self.starter.supplies.withheld()).collect()
    }

    fn wording(&self, subject: &Subject<'_>) -> Wording {
        let who = match &subject.fit {
            _ if subject.is_uid_assigned() => "with an assigned UID".to_owned(),
            Some(fit) => format!("as UID {}", fit.after.uid),
            None => "as it is written".to_owned(),
        };
        let profile = self.prover.pod.choice().map(|choice| format!(" under {}", Shown(&choice.profile)));
        Wording {
            object: self.name.clone(),
            path: subject.path.clone(),
            conditions: who + &profile.unwrap_or_default(),
            is_repaired: !self.prover.pod.repairs.is_empty(),
        }
    }
}

/// A trial's volumes are empty, so it cannot show what old owners and modes do to new IDs.
fn meets_data_with_other_ids(subject: &Subject<'_>) -> bool {
    subject.storage.data().is_some()
        && mounts_lasting_volume(subject.written)
        && !Ids::of(subject.written).are_kept_by(&Ids::of(subject.running()))
}

/// Says what a start leaves open.
fn remark_on(withheld: Vec<String>, plain: &Tried, restricted: &Tried) {
    if !withheld.is_empty() {
        say(format_args!("  The trial did not give it: {}.", list(withheld)));
    }
    if let (Ok(plain), Ok(restricted)) = (plain, restricted)
        && !restricted.log.denials_beyond(&plain.log).is_empty()
    {
        let lines = restricted.log.reasons_beyond(&plain.log);
        lines.iter().for_each(|line| say(format_args!("  Only with the restrictions, it says: {line}")));
    }
}
