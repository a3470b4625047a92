//! Makes the repairs in the text of the files.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::json::{Change, Edit};

use super::foreign::Foreign;
use crate::model::{Document, File, Input, Judged};
use crate::text::yaml::{Data, Node, rewrite};
use crate::text::{BATCH, Source, SourceId, edited, map_in_batches};

pub struct Repaired {
    /// The same files, in the same order.
    pub input: Input,
    /// A sentence for each document whose layout could not be kept.
    pub warnings: Vec<String>,
}

/// The first half of [`repair`]. The judged objects can be dropped before the second, which needs their room.
pub struct RepairedTexts<'i> {
    /// Each file, with its new text if it has one.
    files: Vec<(&'i File, Option<Source>)>,
    warnings: Vec<String>,
}

/// The documents of one file that change, by where they start, with the objects to repair in each.
type Changes<'j> = BTreeMap<usize, (&'j Arc<Document>, Vec<&'j Judged<'j>>)>;

/// Withdraws the repairs of an object if one of them is inside a value that a Template's parameter stands for.
pub fn drop_unwritable(objects: &mut [Judged<'_>]) {
    let is_writable = |node: &Node, edit: &Edit| {
        let mut parents = (1..=edit.path.steps().len()).filter_map(|levels| node.at(&edit.path.ancestor(levels)));
        let is_in_text = parents.any(|parent| matches!(parent.resolved().data, Data::Text(_)));
        !is_in_text && (edit.change != Change::Remove || node.at(&edit.path).is_some())
    };
    for Judged { manifest, repairs, .. } in objects.iter_mut().filter(|object| !object.repairs.is_empty()) {
        let is_derived = !manifest.inner_path().steps().is_empty();
        if is_derived && !manifest.with_node(|node| repairs.iter().all(|edit| is_writable(node, edit))) {
            repairs.clear();
        }
    }
}

/// Withdraws the repairs in each file that `objection` has one to. Returns a sentence for each such file.
pub fn withhold(
    input: &Input,
    objects: &mut [Judged<'_>],
    objection: impl Fn(&File) -> Option<Foreign>,
) -> Vec<String> {
    let mut by_file: HashMap<SourceId, Vec<&mut Judged<'_>>> = HashMap::new();
    for object in objects.iter_mut().filter(|object| !object.repairs.is_empty()) {
        by_file.entry(object.manifest.source().id).or_default().push(object);
    }
    let leave = |file: &File| {
        let (objects, objection) = (by_file.remove(&file.source.id)?, objection(file)?);
        objects.into_iter().for_each(|object| object.repairs.clear());
        Some(format!("{} is left as it is, because {objection}", file.source.name))
    };
    input.files.iter().filter_map(leave).collect()
}

/// The input with every repair made. Each changed document has been read again and compared with what was meant.
pub fn repair(input: &Input, objects: &[Judged<'_>]) -> Result<Repaired> {
    RepairedTexts::of(input, objects)?.parse()
}

impl<'i> RepairedTexts<'i> {
    pub fn of(input: &'i Input, objects: &[Judged<'_>]) -> Result<Self> {
        let mut by_file: HashMap<SourceId, Changes<'_>> = HashMap::new();
        for object @ Judged { manifest, .. } in objects.iter().filter(|object| !object.repairs.is_empty()) {
            let (changes, document) = (by_file.entry(manifest.source().id).or_default(), &manifest.document);
            changes.entry(document.piece.span.start).or_insert((document, Vec::new())).1.push(object);
        }
        let mut warnings = Vec::new();
        let files = input.files.iter().map(|file| {
            let changes = by_file.get(&file.source.id);
            Ok((file, changes.map(|changes| repair_file(&file.source, changes, &mut warnings)).transpose()?))
        });
        Ok(Self { files: files.collect::<Result<_>>()?, warnings })
    }

    pub fn parse(self) -> Result<Repaired> {
        let files = self.files.into_iter().map(|(file, new)| match new {
            Some(source) => {
                let mut new = File { role: file.role.clone(), home: file.home.clone(), ..File::parse(source)? };
                new.manifests
                    .iter_mut()
                    .zip(&file.manifests)
                    .for_each(|(new, old)| new.following.clone_from(&old.following));
                Ok(new)
            }
            None => Ok(file.clone()),
        });
        Ok(Repaired { input: Input::new(files.collect::<Result<_>>()?), warnings: self.warnings })
    }
}

/// With paths that lead from the root of the object's document.
fn repairs_from_root(Judged { manifest, repairs, .. }: &Judged<'_>) -> impl Iterator<Item = Edit> {
    repairs.iter().map(|edit| Edit { path: manifest.path().join(&edit.path), change: edit.change.clone() })
}

fn repair_file(source: &Source, changes: &Changes<'_>, warnings: &mut Vec<String>) -> Result<Source> {
    let repair = |(document, objects): &&(&Arc<Document>, Vec<&Judged<'_>>)| {
        let edits = Vec::from_iter(objects.iter().copied().flat_map(repairs_from_root));
        document.with_root(|root| rewrite(source, &document.piece, root, &edited(root.to_value(), &edits)))
    };
    let changes = Vec::from_iter(changes.values());
    let (mut text, mut done) = (String::with_capacity(source.text.len()), 0);
    for ((document, _), rewritten) in changes.iter().zip(map_in_batches(&changes, BATCH, repair)) {
        let (span, rewritten) = (&document.piece.span, rewritten?);
        text.extend([&source.text[done..span.start], &rewritten.text]);
        done = span.end;
        if !rewritten.keeps_layout {
            let problem = "this document could not be edited in place, so it is written anew, below its comments";
            warnings.push(source.error(span.start, problem).to_string());
        }
    }
    Ok(source.with_text(text + &source.text[done..]))
}
