//! Chooses the sites to edit by what the engine wants removed, and proves the result by rendering it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::json::{Change, Path};
use clusterfit_policy::settings::RepairKind;
use rayon::prelude::*;
use serde_json::{Map, Value};

use super::sites::{Form, MARK_FIELD, Site, sites_in};
use crate::cure::values::{Criteria, JudgedRendering};
use crate::model::{IdField, Repairs};
use crate::read::charts::{Chart, Prepared, Rendering};
use crate::text::Source;
use crate::text::tree::{descendants, last_name};
use crate::text::yaml::print;

/// Marks count up from here. They pass for IDs, and Helm prints them without an exponent.
const FIRST_MARK: usize = 741_300;
const VALUES_FILE: &str = "values.yaml";
const VALUES_KEY: &str = "ids";
const VALUES_COMMENT: &str = "# The IDs of the pods. They are left out on OpenShift, which assigns its own.";

/// By the position of a site, the fields that it is to leave out.
type Choice = BTreeMap<usize, BTreeSet<IdField>>;

/// One set of values that the chart is installed or tested with.
struct Variant<'v> {
    chart: &'v Chart,
    criteria: &'v Criteria<'v>,
    judged: JudgedRendering,
    /// Two renderings for a cluster that is not OpenShift, which differ where the chart draws at random.
    plain: [Rendering; 2],
}

struct Patcher<'p> {
    prepared: &'p Prepared,
    sites: Vec<Site>,
    variants: Vec<Variant<'p>>,
}

/// The chart's changed files, before and after. `releases` are all of one chart.
pub fn patch_chart(releases: &[(&Chart, Criteria<'_>)]) -> Result<Vec<(Arc<Source>, Source)>> {
    let judged = releases
        .par_iter()
        .map(|(chart, criteria)| JudgedRendering::judge(chart.rendering.clone(), criteria, &dropping()));
    let judged = judged.collect::<Result<Vec<_>>>()?;
    let Some((first, _)) = releases.first().filter(|_| judged.iter().any(JudgedRendering::has_repairs)) else {
        return Ok(Vec::new());
    };
    let variants = releases.par_iter().zip(judged).map(|((chart, criteria), judged)| {
        let plain = || chart.render_from(&chart.prepared, false);
        Ok(Variant { chart, criteria, judged, plain: [plain()?, plain()?] })
    });
    let sites = first.package.templates.iter().flat_map(|(file, source)| sites_in(file, source)).collect();
    let patcher = Patcher { prepared: &first.prepared, sites, variants: variants.collect::<Result<_>>()? };
    let wanted = patcher.wanted()?;
    let is_proven = |choice: &Choice, has_keys| patcher.is_proven(&patcher.files(choice, has_keys));
    // A schema, or a checksum of all values, may forbid new keys.
    for has_keys in [true, false] {
        if is_proven(&wanted, has_keys) {
            return Ok(patcher.files(&wanted, has_keys).into_values().collect());
        }
    }
    let mut choice = Choice::new();
    for (site, fields) in wanted {
        choice.insert(site, fields);
        if !is_proven(&choice, false) {
            choice.remove(&site);
        }
    }
    Ok(patcher.files(&choice, is_proven(&choice, true)).into_values().collect())
}

fn dropping() -> Repairs {
    Repairs::only(vec![RepairKind::DropIds])
}

type Files = BTreeMap<String, (Arc<Source>, Source)>;

impl Patcher<'_> {
    /// The sites whose IDs are to go wherever they end up. Root's stays, and so does one beside data.
    fn wanted(&self) -> Result<Choice> {
        let marks = self
            .sites
            .iter()
            .enumerate()
            .map(|(at, site)| (site, site.marked(&self.source(site).text, FIRST_MARK + at)));
        let marked = self.with(&self.spliced(marks))?;
        let uses = self.variants.par_iter().map(|it| Ok(self.uses(it, &it.chart.render_from(&marked, true)?)));
        let uses = uses.collect::<Result<Vec<_>>>()?.concat();
        let mut choice = Choice::new();
        for (site, field, _) in uses.iter().filter(|(site, field, _)| !uses.contains(&(*site, *field, false))) {
            choice.entry(*site).or_default().insert(*field);
        }
        Ok(choice)
    }

    /// For each ID that a site writes: the site, the field, and whether it is to go.
    fn uses(&self, Variant { judged, .. }: &Variant<'_>, marked: &Rendering) -> Vec<(usize, IdField, bool)> {
        let mut uses = Vec::new();
        for key in marked.keys() {
            let repairs = judged.workloads.get(key).map_or(&[][..], |workload| &workload.repairs);
            let is_removed = |path: &Path| {
                repairs.iter().any(|it| it.change == Change::Remove && it.path.steps().starts_with(path.steps()))
            };
            // With the UID goes the group that would keep the new one out of group 0.
            let drops_uid = repairs.iter().any(|edit| last_name(&edit.path) == "runAsUser");
            let object = marked.value(key, &Path::default()).unwrap_or_default();
            for (path, value) in descendants(&object) {
                let position = value.as_u64().and_then(|mark| usize::try_from(mark).ok()?.checked_sub(FIRST_MARK));
                let Some((position, site)) = position.and_then(|at| Some((at, self.sites.get(at)?))) else { continue };
                let (fields, map) = match &site.form {
                    Form::Copy if last_name(&path) == MARK_FIELD => (&IdField::ALL[..], path.ancestor(1)),
                    Form::Line { field, .. } => (
                        std::slice::from_ref(field),
                        path.ancestor(if *field == IdField::SupplementalGroups { 2 } else { 1 }),
                    ),
                    Form::Copy => continue,
                };
                for field in fields {
                    let path = map.clone().key(field.key());
                    if let Some(id) = judged.rendering.value(key, &path) {
                        uses.push((
                            position,
                            *field,
                            is_removed(&path) || (*field == IdField::RunAsGroup && drops_uid && id != 0),
                        ));
                    }
                }
            }
        }
        uses
    }

    fn source(&self, site: &Site) -> &Arc<Source> {
        &self.prepared.package.templates[&site.file]
    }

    /// The sites come in the order of their text.
    fn spliced<'s>(&self, texts: impl Iterator<Item = (&'s Site, String)>) -> Files {
        let file = |own: &[(&Site, String)]| {
            let (first, parts) = (own[0].0, own.iter().map(|(site, text)| (site.span.clone(), text.clone())));
            (first.file.clone(), (self.source(first).clone(), self.source(first).replacing(parts)))
        };
        Vec::from_iter(texts).chunk_by(|one, other| one.0.file == other.0.file).map(file).collect()
    }

    /// With `has_keys`, each literal ID moves into the values.
    fn files(&self, choice: &Choice, has_keys: bool) -> Files {
        let values = self
            .prepared
            .package
            .values
            .as_ref()
            .filter(|_| has_keys && !self.variants[0].chart.values().is_set(&Path::of(&[VALUES_KEY])));
        let mut keys = Map::new();
        let guard = |(position, fields): (&usize, _)| {
            let site = &self.sites[*position];
            let key = site.literal(&self.source(site).text).filter(|_| values.is_some()).and_then(|(field, id)| {
                let name = [field.to_owned(), format!("{field}{id}")]
                    .into_iter()
                    .find(|it| keys.get(it).is_none_or(|own| *own == id))?;
                keys.insert(name.clone(), id.into());
                Some(format!("{VALUES_KEY}.{name}"))
            });
            (site, site.guarded(self.source(site), fields, key.as_deref()))
        };
        let mut files = self.spliced(choice.iter().map(guard));
        if let Some(old) = values.filter(|_| !keys.is_empty()) {
            let line_end = if old.text.contains("\r\n") { "\r\n" } else { "\n" };
            let entry = print::block_entry(VALUES_KEY, &Value::Object(keys), line_end);
            let kept = old.text.trim_end().trim_end_matches(|c| old.text.trim() == "{}" && "{}".contains(c));
            let text = format!("{kept}{line_end}{line_end}{VALUES_COMMENT}{line_end}{entry}{line_end}");
            files
                .insert(VALUES_FILE.into(), (old.clone(), old.with_text(text.trim_start_matches(['\r', '\n']).into())));
        }
        files
    }

    fn with(&self, files: &Files) -> Result<Prepared> {
        self.prepared.with_files(files.iter().map(|(path, (_, new))| (path.clone(), new.bytes())))
    }

    /// Whether each variant renders as before without OpenShift, and fares no worse with it.
    fn is_proven(&self, files: &Files) -> bool {
        let Ok(patched) = self.with(files) else { return false };
        let holds = |Variant { chart, criteria, judged, plain }: &Variant<'_>| {
            let is_same = is_same_text(plain, &chart.render_from(&patched, false)?);
            let after = JudgedRendering::judge(chart.render_from(&patched, true)?.into(), criteria, &dropping())?;
            anyhow::Ok(is_same && after.workloads.len() == judged.workloads.len() && after.score() <= judged.score())
        };
        self.variants.par_iter().all(|variant| holds(variant).unwrap_or(false))
    }
}

/// Byte for byte, but for the lines that differ between any two renderings.
fn is_same_text([first, second]: &[Rendering; 2], after: &Rendering) -> bool {
    let [first, second, after] =
        [first, second, after].map(|it| Vec::from_iter(it.file.source.text.split_inclusive('\n')));
    first.len() == after.len()
        && first.iter().zip(&second).zip(&after).all(|((one, two), new)| one == new || one != two)
}
