//! `--format junit`: a suite for each file and a test for each object. The tests are written as they are worded.

use std::io::{self, Write};

use clusterfit_policy::Rule;
use clusterfit_policy::text::is_invisible;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;

use super::context::Context;
use super::diagnostic::Diagnostic;
use super::summary::Standing;
use crate::model::{Judged, Severity};
use crate::text::Failure;

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Passed,
    Skipped,
    Failed,
}

impl Status {
    fn of(object: &Judged<'_>, failing: Severity) -> Self {
        if object.reports.iter().any(|report| !report.findings.is_empty() && Severity::of(report) >= failing) {
            Self::Failed
        } else if Standing::of(object) == Standing::NotJudged {
            Self::Skipped
        } else {
            Self::Passed
        }
    }
}

pub(super) fn write(objects: &[Judged<'_>], context: &Context, out: &mut impl Write) -> io::Result<()> {
    let (failing, failures) = (context.failing, &context.failures);
    let counted = |objects: &[Judged<'_>], errors: usize, name: &str| {
        let count = |status| objects.iter().filter(|object| Status::of(object, failing) == status).count();
        [
            ("name", name.to_owned()),
            ("tests", (objects.len() + errors).to_string()),
            ("skipped", count(Status::Skipped).to_string()),
            ("failures", count(Status::Failed).to_string()),
            ("errors", errors.to_string()),
        ]
    };
    let mut xml = Writer::new_with_indent(out, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut xml, "testsuites", counted(objects, failures.len(), "clusterfit")).write_inner_content(|xml| {
        for failure in failures {
            element(xml, "testsuite", counted(&[], 1, &failure.file))
                .write_inner_content(|xml| unread(xml, failure))?;
        }
        for in_file in objects.chunk_by(|a, b| a.place().0.name == b.place().0.name) {
            element(xml, "testsuite", counted(in_file, 0, &in_file[0].place().0.name))
                .write_inner_content(|xml| in_file.iter().try_for_each(|object| case(xml, object, failing)))?;
        }
        Ok(())
    })?;
    xml.write_indent()
}

fn unread(xml: &mut Writer<impl Write>, failure: &Failure) -> io::Result<()> {
    let error = [("message", failure.message.clone()), ("type", Rule::NotJudged.to_string())];
    element(xml, "testcase", [("name", "The file can be read".into()), ("classname", failure.file.clone())])
        .write_inner_content(|xml| element(xml, "error", error).write_empty().map(drop))
        .map(drop)
}

fn case(xml: &mut Writer<impl Write>, object: &Judged<'_>, failing: Severity) -> io::Result<()> {
    let (failures, others): (Vec<_>, Vec<_>) =
        Diagnostic::of_object(object).partition(|found| found.severity >= failing);
    let status = Status::of(object, failing);
    let names = [("name", object.manifest.identity.describe()), ("classname", object.place().0.name.clone())];
    let case = element(xml, "testcase", names);
    if status == Status::Passed && others.is_empty() {
        return case.write_empty().map(drop);
    }
    case.write_inner_content(|xml| {
        if let Some(Diagnostic { finding, .. }) = failures.first() {
            element(xml, "failure", [("message", finding.message()), ("type", finding.rule.to_string())])
                .write_text_content(describe(&failures))?;
        }
        if status == Status::Skipped {
            xml.create_element("skipped").write_empty()?;
        }
        if !others.is_empty() {
            xml.create_element("system-out").write_text_content(describe(&others))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn describe(findings: &[Diagnostic<'_>]) -> BytesText<'static> {
    let entry = |found: &Diagnostic<'_>| {
        format!("{}:{}: [{}] {}\n", found.file(), found.line, found.finding.rule, found.full_text())
    };
    BytesText::new(&visible(&String::from_iter(findings.iter().map(entry)))).into_owned()
}

fn element<'x, W: Write>(
    xml: &'x mut Writer<W>,
    name: &'static str,
    attributes: impl IntoIterator<Item = (&'static str, String)>,
) -> ElementWriter<'x, W> {
    let start = xml.create_element(name);
    attributes.into_iter().fold(start, |element, (key, value)| element.with_attribute((key, visible(&value).as_str())))
}

/// XML has no way to write most control characters.
fn visible(text: &str) -> String {
    text.replace(|c| is_invisible(c) && c != '\n', "?")
}
