//! `clusterfit image`: each image is checked as the only container of a pod that asks for nothing.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use clusterfit_policy::text::Shown;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;
use serde_json::json;

use super::exit::Exit;
use super::flags::ImageFlags;
use crate::judge::check;
use crate::judge::running::misses_its_uid;
use crate::model::{Input, Judged, Options, Severity};
use crate::report::{clause, cost};
use crate::text::{Source, print, say, yaml};
use crate::tools::images::Packaging;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// Images in a registry, or oci:DIR[:TAG], oci-archive:FILE or docker-archive:FILE
    #[arg(required = true, value_name = "REF")]
    references: Vec<String>,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Let warnings fail too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    images: ImageFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// `pods.images`, for the policy's settings
    Settings,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    image: &'a str,
    /// The name by which pods ask for it, which a file may not tell.
    #[serde(skip)]
    name: Option<String>,
    id: String,
    user: String,
    needs_own_uid: bool,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Unread<'a> {
    image: &'a str,
    reason: String,
}

#[derive(Default, Serialize)]
struct Answers<'a> {
    images: Vec<Answer<'a>>,
    unread: Vec<Unread<'a>>,
}

#[derive(Serialize)]
struct Finding {
    rule: &'static str,
    severity: Severity,
    message: String,
    help: Vec<String>,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let mut options = Options::default();
        self.images.apply(&mut options)?;
        // Naming an image in a registry is the request to pull it.
        options.images.pull = true;
        for file in self.references.iter().filter(|reference| Packaging::split(reference).is_some()) {
            options.images.add(file, file.parse()?)?;
        }
        let names = || self.references.iter().map(String::as_str);
        options.images.read_all(names())?;
        options.images.unused().iter().for_each(|unused| say(format_args!("warning: {unused}")));

        let mut all = Answers::default();
        for reference in names() {
            match answer(reference, &options) {
                Ok(answer) => all.images.push(answer),
                Err(error) => {
                    say(format_args!("error: cannot read {}: {error:#}", Shown(reference)));
                    all.unread.push(Unread { image: reference, reason: format!("{error:#}") });
                }
            }
        }
        let (answers, exit) = (&all.images, if all.unread.is_empty() { Exit::Passed } else { Exit::CouldNotRun });
        print(match self.format {
            Format::Text => answers.iter().map(text).collect(),
            Format::Json => serde_json::to_string_pretty(&all)? + "\n",
            // Settings that lack an image would be taken for whole.
            Format::Settings if exit == Exit::CouldNotRun => return Ok(exit),
            Format::Settings => return print(settings(answers)?).map(|()| exit),
        })?;
        let failing = if self.strict { Severity::Warning } else { Severity::Error };
        let mut findings = answers.iter().flat_map(|answer| &answer.findings);
        Ok(exit.max(Exit::failed_if(findings.any(|finding| finding.severity >= failing))))
    }
}

fn answer<'a>(reference: &'a str, options: &Options) -> Result<Answer<'a>> {
    let image = options.images.reading(reference).context("an image needs a name")?.map_err(anyhow::Error::msg)?;
    let container = Container { name: "app".into(), image: Some(reference.into()), ..Container::default() };
    let pod = Pod {
        metadata: ObjectMeta { name: Some("app".into()), ..ObjectMeta::default() },
        spec: Some(PodSpec { containers: vec![container], ..PodSpec::default() }),
        status: None,
    };
    let input = Input::parse([Source::new("<pod>", serde_json::to_string(&pod)?)])?;
    let objects = check(&input, options)?;
    let is_file = Packaging::split(reference).is_some();
    Ok(Answer {
        image: reference,
        name: if is_file { image.own_name() } else { Some(reference) }.map(str::to_owned),
        id: image.id(),
        user: Some(image.user()).filter(|user| !user.is_empty()).unwrap_or("0").to_owned(),
        needs_own_uid: objects.iter().any(|object| misses_its_uid(object, options)),
        findings: objects.iter().flat_map(findings).collect(),
    })
}

fn findings(object: &Judged<'_>) -> impl Iterator<Item = Finding> {
    object.reports.iter().flat_map(|report| {
        let unlisted = (report.unlisted > 0).then(|| format!("{} more places are not shown.", report.unlisted));
        let cures =
            report.cures.iter().map(clause).chain(report.cures.iter().flat_map(|cure| &cure.losses).filter_map(cost));
        let help: Vec<String> = unlisted.into_iter().chain(report.notes.iter().cloned()).chain(cures).collect();
        report.findings.iter().map(move |finding| Finding {
            rule: finding.rule.id(),
            severity: Severity::of(report),
            message: format!("the image {}", finding.problem),
            help: help.clone(),
        })
    })
}

fn text(answer: &Answer<'_>) -> String {
    let verdict = match answer.findings.iter().map(|finding| finding.severity).max() {
        Some(Severity::Error) => "will not start under an assigned UID",
        Some(_) => "may fail under an assigned UID",
        None if matches!(answer.user.split(':').next(), Some("0" | "root")) => {
            "shows no need of root; `clusterfit try` tells for sure"
        }
        None => "loses nothing under an assigned UID",
    };
    let mut out = format!("{} (USER {}) {verdict}\n", Shown(answer.image), Shown(&answer.user));
    for alike in answer.findings.chunk_by(|one, other| one.help == other.help) {
        for Finding { rule, severity, message, .. } in alike {
            let level = if *severity == Severity::Error { "error" } else { "warning" };
            out += &format!("  {level}[{rule}]: {message}\n");
        }
        out.extend(alike[0].help.iter().map(|line| format!("    help: {line}\n")));
    }
    out
}

fn settings(answers: &[Answer<'_>]) -> Result<String> {
    let mut by_name = BTreeMap::new();
    for answer in answers {
        let file = Shown(answer.image);
        let name = answer.name.as_ref().with_context(|| {
            format!("{file} does not tell the image's name; run: clusterfit image NAME --image NAME={file}")
        })?;
        by_name.insert(name, answer);
    }
    let users = BTreeMap::from_iter(by_name.iter().map(|(name, answer)| (name, &answer.user)));
    let need_own_uid = Vec::from_iter(by_name.iter().filter(|(_, answer)| answer.needs_own_uid).map(|(name, _)| name));
    let settings = json!({ "pods": { "images": { "users": users, "needOwnUid": need_own_uid } } });
    Ok(yaml::print::block(&settings, "\n") + "\n")
}
