//! Questions that the files do not settle go to a live cluster.

use anyhow::{Result, bail};
use clusterfit::judge::check;
use clusterfit::model::{Authority, Input, Options, Question};
use clusterfit::text::Source;
use clusterfit_policy::Outcome;

use super::objects::*;
use crate::support::{binding, deployment};

type Answerer = fn(Question<'_>) -> Result<Option<bool>>;

struct Answering(Answerer);

impl Authority for Answering {
    fn allows(&self, question: Question<'_>) -> Result<Option<bool>> {
        // The sender may create the workloads.
        if question.resource == "deployments" { Ok(Some(true)) } else { self.0(question) }
    }
}

/// The rules of the errors.
fn ask(stored: &str, input: &str, answerer: Answerer) -> Vec<&'static str> {
    let parse = |text: &str| Input::parse([Source::new("test", text.to_owned())]).unwrap();
    let options = Options {
        existing: parse(stored),
        authority: Some(Box::new(Answering(answerer))),
        user: Some("dana".into()),
        ..Options::default()
    };
    let input = parse(input);
    let reports = check(&input, &options).unwrap().into_iter().flat_map(|judged| judged.reports);
    reports.filter(|report| report.outcome == Outcome::Refused).map(|report| report.findings[0].rule.id()).collect()
}

#[test]
fn a_failure_or_a_question_that_may_not_be_asked_grants_nothing() {
    assert_eq!(ask("", &deployment(ROOT), |_| bail!("timed out")), ["lookup-failed"]);
    assert_eq!(ask("", &binding("anyuid"), |_| bail!("timed out")), ["lookup-failed"]);
    assert_eq!(ask("", &deployment(ROOT), |_| Ok(None)), ["run-as-user"]);
}

#[test]
fn escalation_is_put_to_the_cluster() {
    assert_eq!(ask("", &binding("anyuid"), |question| Ok(Some(question.verb != "bind"))), [""; 0]);
    assert_eq!(ask("", &binding("anyuid"), |question| Ok(Some(question.verb == "create"))), ["rbac-escalation"]);
}

#[test]
fn the_cluster_does_not_vouch_for_a_grant_that_the_input_takes_away() {
    let input = deployment(ROOT) + &binding("anyuid").replace("name: web", "name: other");
    let answerer: Answerer = |question| Ok(Some(question.user.name == "dana" || question.name == "anyuid"));
    assert_eq!(ask(&binding("anyuid"), &input, answerer), ["run-as-user"]);
}
