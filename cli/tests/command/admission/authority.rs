//! Questions that the files do not settle go to a live cluster.

use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use clusterfit::judge::check;
use clusterfit::model::{Authority, Input, Options, Question};
use clusterfit::text::Source;
use clusterfit_policy::Outcome;

use super::objects::*;
use crate::support::{binding, deployment};

type Answerer = fn(Question<'_>) -> Result<Option<bool>>;

struct Recording(Answerer, Arc<Mutex<Vec<String>>>);

impl Authority for Recording {
    fn allows(&self, question: Question<'_>) -> Result<Option<bool>> {
        let Question { user, verb, resource, name, .. } = question;
        self.1.lock().unwrap().push(format!("{} {verb} {resource} {name}", user.name));
        // The sender may create the workloads.
        if resource == "deployments" { Ok(Some(true)) } else { self.0(question) }
    }
}

/// The rules of the errors, and the questions that were asked.
fn ask(stored: &str, input: &str, answerer: Answerer) -> (Vec<&'static str>, Vec<String>) {
    let parse = |text: &str| Input::parse([Source::new("test", text.to_owned())]).unwrap();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let options = Options {
        existing: parse(stored),
        authority: Some(Box::new(Recording(answerer, asked.clone()))),
        user: Some("dana".into()),
        ..Options::default()
    };
    let input = parse(input);
    let reports = check(&input, &options).unwrap().into_iter().flat_map(|judged| judged.reports);
    let errors = reports.filter(|report| report.outcome == Outcome::Refused).map(|report| report.findings[0].rule.id());
    (errors.collect(), asked.lock().unwrap().clone())
}

#[test]
fn each_distinct_question_is_asked_once() {
    let many: String = (0..20).map(|_| format!("---\n{}", deployment(ROOT))).collect();
    let (errors, asked) = ask("", &many, |question| Ok(Some(question.name == "anyuid")));
    assert_eq!(errors, [""; 0]);
    assert_eq!(
        asked.iter().filter(|question| question.ends_with(":web use securitycontextconstraints anyuid")).count(),
        1
    );
}

#[test]
fn a_failure_or_a_question_that_may_not_be_asked_grants_nothing() {
    assert_eq!(ask("", &deployment(ROOT), |_| bail!("timed out")).0, ["lookup-failed"]);
    assert_eq!(ask("", &binding("anyuid"), |_| bail!("timed out")).0, ["lookup-failed"]);
    assert_eq!(ask("", &deployment(ROOT), |_| Ok(None)).0, ["run-as-user"]);
}

#[test]
fn escalation_is_put_to_the_cluster() {
    assert_eq!(ask("", &binding("anyuid"), |question| Ok(Some(question.verb != "bind"))).0, [""; 0]);
    assert_eq!(ask("", &binding("anyuid"), |question| Ok(Some(question.verb == "create"))).0, ["rbac-escalation"]);
}

#[test]
fn the_cluster_does_not_vouch_for_a_grant_that_the_input_takes_away() {
    let input = deployment(ROOT) + &binding("anyuid").replace("name: web", "name: other");
    let answerer: Answerer = |question| Ok(Some(question.user.name == "dana" || question.name == "anyuid"));
    assert_eq!(ask(&binding("anyuid"), &input, answerer).0, ["run-as-user"]);
}
