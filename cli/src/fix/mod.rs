//! `clusterfit fix`: the engine's repairs, applied to the text as it was written.

pub mod kustomize;
mod rewrite;

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clusterfit_policy::json::{Edit, Keys, Reader, splice};
use serde_json::Value;

use self::rewrite::Rewrite;
use crate::input::{Document, File, Input};
use crate::judged::Judged;
use crate::source::Source;

/// The edits of each document, with paths from its root.
type Edits = HashMap<*const Document, Vec<Edit>>;

/// The input with every repair made. Each changed file has been read again and compared with what was meant.
pub fn repair(input: &Input, objects: &[Judged<'_>]) -> Result<Input> {
    let mut edits = Edits::new();
    for Judged { manifest, repairs, .. } in objects.iter().filter(|object| !object.repairs.is_empty()) {
        let rooted = |edit: &Edit| Edit { path: manifest.path().join(&edit.path), change: edit.change.clone() };
        edits.entry(Arc::as_ptr(&manifest.document)).or_default().extend(repairs.iter().map(rooted));
    }
    Ok(Input { files: input.files.iter().map(|file| repair_file(file, &edits)).collect::<Result<_>>()? })
}

fn repair_file(file: &File, edits: &Edits) -> Result<File> {
    let edits_of = |document| edits.get(&Arc::as_ptr(document)).map_or(&[][..], Vec::as_slice);
    let Some(first_changed) = file.documents.iter().find(|document| !edits_of(document).is_empty()) else {
        return Ok(file.clone());
    };
    let mut rewrite = Rewrite::new(&file.source);
    for document in &file.documents {
        rewrite.edit(&document.root, edits_of(document));
    }
    let refusal = |document: &Document| {
        let at = edits
            .get(&std::ptr::from_ref(document))
            .map_or(document.root.span.start, |edits| document.root.locate(&edits[0].path).start);
        let problem =
            "cannot repair this without changing other values, which may share its anchor; nothing was written";
        file.source.error(at, format!("{problem}. Edit it by hand, or use --format kustomize"))
    };
    let repaired = File::parse(file.source.with_text(rewrite.finish())).map_err(|_| refusal(first_changed))?;
    ensure!(repaired.documents.len() == file.documents.len(), refusal(first_changed));
    for (before, after) in file.documents.iter().zip(&repaired.documents) {
        ensure!(
            intended(before, edits_of(before))? == serde_json::from_str::<Value>(&after.root.to_json())?,
            refusal(before)
        );
    }
    Ok(repaired)
}

/// The document as the module would patch it.
fn intended(document: &Document, edits: &[Edit]) -> Result<Value> {
    let mut patched = String::new();
    splice(Reader::document(&document.root.to_json(), Keys::SkipUnknown)?, edits, &mut patched)?;
    Ok(serde_json::from_str(&patched)?)
}

/// All files as one stream. A single file comes out exactly as it would be written.
pub fn stream(input: &Input) -> Vec<u8> {
    let mut sources = input.files.iter().filter(|file| !file.manifests.is_empty()).map(|file| &file.source);
    match (sources.next(), sources.clone().next()) {
        (Some(only), None) => only.bytes(),
        (first, _) => {
            let texts =
                first.into_iter().chain(sources).map(|source| source.text.strip_suffix('\n').unwrap_or(&source.text));
            (Vec::from_iter(texts).join("\n---\n") + "\n").into_bytes()
        }
    }
}

/// Replaces the files, each in one step, and only once all their new versions are on disk.
pub fn write(sources: &[&Source]) -> Result<()> {
    let stage = |source: &Source| {
        // Through a link, it is the target that must change.
        let path = source.path.as_ref().context("it is not a file")?.canonicalize()?;
        let permissions = path.metadata()?.permissions();
        ensure!(!permissions.readonly(), "it is read-only");
        let mut staged = tempfile::NamedTempFile::new_in(path.parent().context("it has no folder")?)?;
        staged.write_all(&source.bytes())?;
        staged.as_file().set_permissions(permissions)?;
        staged.as_file().sync_all()?;
        Ok((staged.into_temp_path(), path))
    };
    let staged = sources
        .iter()
        .map(|source| stage(source).with_context(|| format!("cannot write {}; nothing was changed", source.name)));
    for (staged, path) in staged.collect::<Result<Vec<_>>>()? {
        staged.persist(&path).with_context(|| format!("cannot replace {}", path.display()))?;
    }
    Ok(())
}
