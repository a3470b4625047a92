//! `--format junit`: a suite for each file and a test for each object.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::diagnostic::{Diagnostic, Severity};
use super::summary::Standing;
use crate::judged::Judged;

pub(super) fn report(objects: &[Judged<'_>], failing: Severity) -> Report {
    let mut report = Report::new("clusterfit");
    for in_file in objects.chunk_by(|a, b| a.place().0.name == b.place().0.name) {
        let mut suite = TestSuite::new(in_file[0].place().0.name.as_str());
        suite.add_test_cases(in_file.iter().map(|object| case(object, failing)));
        report.add_test_suite(suite);
    }
    report
}

fn case(object: &Judged<'_>, failing: Severity) -> TestCase {
    let (failures, others): (Vec<_>, Vec<_>) =
        Diagnostic::of_object(object).partition(|found| found.severity >= failing);
    let describe = |found: &[Diagnostic<'_>]| {
        let entry = |found: &Diagnostic<'_>| {
            format!("{}:{}: [{}] {}\n", found.file(), found.line, found.finding.rule, found.full_text())
        };
        String::from_iter(found.iter().map(entry))
    };
    let is_judged = Standing::of(object) != Standing::NotJudged;
    let mut status = if is_judged { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
    if let Some(first) = failures.first() {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status
            .set_type(first.finding.rule.id())
            .set_message(first.finding.message())
            .set_description(describe(&failures));
    }
    let mut case = TestCase::new(object.manifest.identity.describe(), status);
    case.set_classname(object.place().0.name.as_str());
    if !others.is_empty() {
        case.set_system_out(describe(&others));
    }
    case
}
