//! Repairs as the `patches` of a kustomization, for manifests that are someone else's.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::patch::Patch;
use super::rewrite::rewrite;
use super::write::write;
use crate::judged::Judged;
use crate::source::{Source, shown_path};
use crate::sources::kustomization_in;
use crate::terminal::{self, say};
use crate::yaml::{self, Growth, Node, Piece, Syntax};

const KEY: &str = "patches";

/// The `patches` key, with its value.
pub fn patches(objects: &[Judged<'_>]) -> String {
    as_text(&Patch::all(objects))
}

fn as_text(patches: &[Patch]) -> String {
    yaml::print::block_entry(KEY, &patches.iter().map(Patch::to_value).collect(), "\n") + "\n"
}

/// Prints the patches, unless that would give a kustomization a second `patches` key. kustomize reads only the last.
pub fn print(objects: &[Judged<'_>]) -> Result<()> {
    const ADVICE: &str = "To add to them, use --into kustomization.yaml";
    let patches = Patch::all(objects);
    let Some(earlier) = terminal::text_already_in_output() else {
        say(format_args!("note: if you append this to a kustomization that has patches, it replaces them. {ADVICE}"));
        return terminal::print(as_text(&patches));
    };
    let has_patches = |root: &Node| root.get(KEY).is_some();
    if yaml::parse(&earlier).is_ok_and(|documents| documents.last().is_some_and(has_patches)) {
        ensure!(
            patches.is_empty(),
            "the file that this is appended to already has patches, and a second `patches:` would replace them, \
             so nothing was printed. {ADVICE}"
        );
        return Ok(());
    }
    let is_line_open = !earlier.text.is_empty() && !earlier.text.ends_with('\n');
    terminal::print(format!("{}{}", if is_line_open { "\n" } else { "" }, as_text(&patches)))
}

/// Adds the patches to a kustomization, or to the one in this folder, after those that it has.
pub fn add_to(path: &Path, objects: &[Judged<'_>]) -> Result<()> {
    ensure!(path != Path::new("-"), "--into needs a file, not standard input");
    let file = if path.is_dir() { kustomization_in(path) } else { Some(path.to_owned()) };
    let source = Source::read(&file.with_context(|| format!("there is no kustomization in {}", shown_path(path)))?)?;
    let mut patches = Patch::all(objects);
    let text = match &yaml::split(&source)?[..] {
        [] => [source.text.as_str(), if source.text.lines().next().is_some() { "\n" } else { "" }, &as_text(&patches)]
            .concat(),
        [piece] => merged(&source, piece, &mut patches)?,
        [_, second, ..] => {
            bail!(source.error(second.span.start, "a kustomization is one document, and here is a second"))
        }
    };
    if !patches.is_empty() {
        write(&[(&source, &source.with_text(text))])?;
    }
    match patches.len() {
        0 => say(format_args!("{} needs no new patch", source.name)),
        1 => say(format_args!("added 1 patch to {}", source.name)),
        count => say(format_args!("added {count} patches to {}", source.name)),
    }
    Ok(())
}

/// The text of the kustomization with the patches. What it has already is taken out of them, since to remove a field
/// twice is an error.
fn merged(source: &Source, piece: &Piece, patches: &mut Vec<Patch>) -> Result<String> {
    let root = piece.parse(source, &Growth::allowed_for(source))?;
    let mut kustomization = root.to_value();
    let is_kustomization = root.is_map()
        && root.get("spec").is_none()
        && root.text_at(&["kind"]).is_none_or(|kind| kind == "Kustomization" || kind == "Component");
    ensure!(is_kustomization, source.error(root.span.start, "this is not a kustomization"));
    if let Some(second) = root.own_entries().iter().filter(|entry| entry.key.as_deref() == Some(KEY)).nth(1) {
        let problem = "this is a second `patches:`, so kustomize ignores the first; join the two lists";
        bail!(source.error(second.key_span.start, problem));
    }
    let mut listed = match kustomization[KEY].take() {
        Value::Array(listed) => listed,
        Value::Null => Vec::new(),
        _ => bail!(source.error(root.get(KEY).unwrap_or(&root).span.start, "patches must be a list")),
    };
    patches.retain_mut(|patch| {
        let for_target = listed.iter().filter(|other| other["target"] == patch.target);
        let parsed = for_target.filter_map(|other| Piece::value_of(other["patch"].as_str()?, Syntax::Yaml));
        let present = Vec::from_iter(parsed.flat_map(|operations| operations.as_array().cloned().unwrap_or_default()));
        patch.operations.retain(|operation| !present.contains(&json!(operation)));
        !patch.operations.is_empty()
    });
    listed.extend(patches.iter().map(Patch::to_value));
    kustomization[KEY] = listed.into();
    let rewritten = rewrite(source, piece, &root, &kustomization)?;
    if !rewritten.keeps_layout && !patches.is_empty() {
        say(format_args!(
            "warning: {} could not be edited in place, so it is written anew, below its comments",
            source.name
        ));
    }
    Ok([&source.text[..piece.span.start], &rewritten.text, &source.text[piece.span.end..]].concat())
}
