//! Holds a container's two starts against each other, and words what follows.

use clusterfit_policy::json::Path;
use clusterfit_policy::text::list;
use clusterfit_policy::{Finding, Outcome, Rule};

use super::attempt::{Ending, Start, Tried};
use crate::model::{Cure, Report};

pub enum Verdict<'v> {
    Starts,
    /// The restrictions have made the difference.
    Fails {
        plain: &'v Start,
        restricted: &'v Start,
    },
    Inconclusive {
        plain: &'v Start,
        restricted: &'v Start,
    },
    /// An init container fails before it. That one has the report which counts.
    Blocked(String),
    /// With the reason.
    NotTried(String),
}

impl<'v> Verdict<'v> {
    pub fn of(plain: &'v Tried, restricted: &'v Tried) -> Self {
        match (plain, restricted) {
            (Err(_), Ok(restricted)) if restricted.ending == Ending::Started && restricted.is_still_running => {
                Self::Starts
            }
            (_, Err(reason)) | (Err(reason), _) => Self::NotTried(reason.clone()),
            (Ok(plain), Ok(restricted)) if restricted.is_as_good_as(plain) => Self::Starts,
            (Ok(plain), Ok(restricted @ Start { ending: Ending::NotCreated(_), .. })) => {
                Self::Fails { plain, restricted }
            }
            (Ok(Start { ending: Ending::NotExecuted(_), log, .. }), _) => {
                Self::NotTried(format!("the engine could not start it at all: {}", log.last_lines().join(" ")))
            }
            (Ok(plain), Ok(restricted)) => {
                // With a little more time, the two might have ended alike.
                let is_close = match restricted.ending {
                    Ending::Unfinished => plain.was_slow,
                    _ => {
                        restricted.was_slow
                            && plain.is_still_running
                            && restricted.log.denials_beyond(&plain.log).is_empty()
                    }
                };
                if plain.ending == Ending::Started && !is_close {
                    Self::Fails { plain, restricted }
                } else {
                    Self::Inconclusive { plain, restricted }
                }
            }
        }
    }
}

/// The words for one container's reports.
pub struct Wording {
    /// Such as `Deployment web`.
    pub object: String,
    pub path: Path,
    /// Such as `with an assigned UID under restricted-v2`.
    pub conditions: String,
    pub is_repaired: bool,
}

impl Wording {
    pub fn once(&self) -> &'static str {
        if self.is_repaired { " once it is repaired" } else { "" }
    }

    /// `withheld` is what the container asks for, and the trials of its cures did not give it.
    pub fn failed(&self, plain: &Start, restricted: &Start, cures: Vec<Cure>, withheld: Vec<String>) -> Report {
        let refusal = if let Ending::NotCreated(reason) = restricted.ending { Some(reason) } else { None };
        let problem = match refusal {
            Some(reason) => format!("{} {}, since {reason}", ending(restricted), self.conditions),
            None => format!("starts as on plain Kubernetes, but {} {}", ending(restricted), self.conditions),
        };
        let headline = format!("{} does not start under OpenShift's restrictions{}", self.object, self.once());
        let mut report = Report::new(Outcome::Refused, headline, self.finding(Rule::TrialFailed, problem));
        report.notes = quoted("Its log says", restricted.log.reasons_beyond(&plain.log));
        if report.notes.is_empty() && refusal.is_none() {
            report.notes.push("Its log does not say why.".to_owned());
        }
        report = match cures.iter().filter(|cure| cure.is_offered()).count() {
            0 if refusal.is_some() => report.advice("change the pod, so that these settings no longer meet"),
            0 => report.advice("change the image or its configuration, so that it needs nothing that is denied"),
            1 => report.note("The cure below made it start in a further trial."),
            _ => report.note("Each cure below made it start in a further trial."),
        };
        if !withheld.is_empty() {
            report = report.note(format!("No trial gave it: {}.", list(withheld)));
        }
        report.cures.extend(cures);
        report.cures.sort_by_key(|cure| !cure.is_offered());
        report
    }

    /// `lacking` is what the trial could not give the container.
    pub fn inconclusive(&self, plain: &Start, restricted: &Start, lacking: Vec<String>) -> Report {
        let is_close = plain.ending == Ending::Started;
        let problem = if is_close {
            format!("{} {}, but so late that time may have made the difference", ending(restricted), self.conditions)
        } else {
            format!("{} without OpenShift's restrictions too", ending(plain))
        };
        let mut report = self.undecided(Outcome::Warned, problem);
        report.notes = quoted("Its log says", if is_close { restricted } else { plain }.log.last_lines());
        if !restricted.log.denials_beyond(&plain.log).is_empty() {
            report
                .notes
                .extend(quoted("Only with the restrictions, it says", restricted.log.reasons_beyond(&plain.log)));
        }
        if is_close {
            return report.advice("give it more time with --seconds");
        }
        let lacking = list(["a network".to_owned()].into_iter().chain(lacking));
        report.note(format!("The trial could not give it: {lacking}."))
    }

    pub fn without_data(&self) -> Report {
        let problem = format!("starts {} on empty volumes, but its own may hold data of other IDs", self.conditions);
        self.undecided(Outcome::Warned, problem)
            .note("Such data keeps its owner, and an fsGroup changes its modes. A trial shows neither.")
            .advice("keep the IDs that wrote the data; if the claim is new, put it in the input")
    }

    pub fn not_tried(&self, reason: &str) -> Report {
        self.undecided(Outcome::Unanswered, format!("was not tried, since {reason}"))
    }

    pub fn blocked(&self, init: &str) -> Report {
        self.undecided(Outcome::Warned, format!("was not tried, since the init container {init} fails before it"))
    }

    fn undecided(&self, outcome: Outcome, problem: String) -> Report {
        let headline = format!("the trial cannot tell whether {} starts", self.object);
        Report::new(outcome, headline, self.finding(Rule::TrialInconclusive, problem))
    }

    fn finding(&self, rule: Rule, problem: String) -> Vec<Finding> {
        vec![Finding::new(rule, self.path.clone(), problem)]
    }
}

fn ending(start: &Start) -> String {
    match start.ending {
        Ending::Started => "ends at once".to_owned(),
        Ending::Exited(code) | Ending::NotExecuted(code) => format!("exits with code {code}"),
        Ending::NotCreated(_) => "cannot be created".to_owned(),
        Ending::Unfinished => "does not finish in time".to_owned(),
    }
}

fn quoted(label: &str, lines: Vec<String>) -> Vec<String> {
    lines.iter().map(|line| format!("{label}: {line}")).collect()
}
