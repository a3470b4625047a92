//! Puts the cures for what is rendered or built into the files that it is made from.
//!
//! Each cure has several ways to be written, the neatest first. A way is given up if it would change something else
//! that reads the same lines, or if the cure has not arrived when the repository is read again.

mod subject;
mod ways;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::{Result, bail};

use self::subject::{State, Subject};
pub use self::subject::{Wish, WishedFor};
use self::ways::Write;
use super::foreign::Foreign;
use crate::model::Judged;
use crate::read::{Sources, Unjudged};
use crate::text::yaml::Spot;
use crate::text::{Drafts, Source};

pub struct Cured<'w> {
    /// As they are read with the new texts. None if there are none.
    pub sources: Option<Sources>,
    /// Each changed file, before and after.
    pub files: Vec<(Source, Source)>,
    pub granted: Vec<&'w Wish<'w>>,
    /// Each with the reason.
    pub refused: Vec<(&'w Wish<'w>, String)>,
}

/// Only files at or below the `named` paths are changed. Nothing is written to disk.
pub fn cure<'w>(
    sources: &Sources,
    objects: &[Judged<'_>],
    wishes: &'w [Wish<'w>],
    named: &[PathBuf],
    read_again: impl Fn(&Drafts) -> Result<Sources>,
) -> Result<Cured<'w>> {
    let mut subjects = if wishes.is_empty() { Vec::new() } else { Subject::all(sources, objects, wishes) };
    leave_foreign_files(&mut subjects, named, &sources.unjudged);
    loop {
        while give_up_clashing_ways(&mut subjects) {}
        let Some(files) = edit(&mut subjects) else { continue };
        let drafts = Drafts::of(files.iter().map(|(_, new)| new));
        let after = (!files.is_empty()).then(|| read_again(&drafts)).transpose()?;
        if let Some(state) = after.as_ref().map(State::of) {
            let (missed, others): (Vec<_>, Vec<_>) =
                subjects.iter_mut().filter(|it| !it.is_as_meant_in(&state)).partition(|it| it.way().is_some());
            match (missed.is_empty(), others.first()) {
                (true, None) => {}
                (true, Some(other)) => bail!("the cures would also change {}, so nothing was written", other.name),
                (false, _) => {
                    missed.into_iter().for_each(|it| it.give_up("no form of it that was tried arrives there".into()));
                    continue;
                }
            }
        }
        let granted = subjects.iter().filter(|it| it.way().is_some()).filter_map(|it| it.wish).collect();
        let refused =
            subjects.iter().filter(|it| it.way().is_none()).filter_map(|it| Some((it.wish?, it.obstacle.clone())));
        return Ok(Cured { sources: after, files, granted, refused: refused.collect() });
    }
}

fn leave_foreign_files(subjects: &mut [Subject<'_>], named: &[PathBuf], unjudged: &Unjudged) {
    let mut objections = HashMap::new();
    let mut objection_to = |Write { spot: spot @ Spot { source, .. }, .. }: &Write| {
        if unjudged.reads(spot) {
            return Some(format!("something that was not judged also reads {}", source.name));
        }
        let find = || {
            let objection = Foreign::of_source(source, named);
            let is_on_disk = source.path.as_ref().is_some_and(|path| path.is_file());
            let objection = objection.map(|it| it.to_string()).or((!is_on_disk).then(|| "it is no file".into()));
            objection.map(|it| format!("{} is left as it is, because {}", source.name, it.trim_end_matches('.')))
        };
        objections.entry(source.name.clone()).or_insert_with(find).clone()
    };
    for Subject { ways, obstacle, .. } in subjects {
        ways.retain(|way| way.iter().find_map(&mut objection_to).map(|objection| *obstacle = objection).is_none());
    }
}

/// A line may change only if all who read it want that same change. Returns whether a way was given up.
fn give_up_clashing_ways(subjects: &mut [Subject<'_>]) -> bool {
    let mut readers = BTreeMap::<_, Vec<usize>>::new();
    for (position, subject) in subjects.iter().enumerate() {
        subject.reads.iter().for_each(|slot| readers.entry(slot).or_default().push(position));
    }
    let dissenter = |write: &Write| {
        let mut others = readers.get(&write.slot).into_iter().flatten().map(|position| &subjects[*position]);
        others.find(|other| !other.way().is_some_and(|way| way.contains(write))).map(|other| other.name.clone())
    };
    let clashes = Vec::from_iter(subjects.iter().map(|subject| subject.way()?.iter().find_map(dissenter)));
    let is_any = clashes.iter().any(Option::is_some);
    for (subject, other) in subjects.iter_mut().zip(clashes) {
        other
            .into_iter()
            .for_each(|other| subject.give_up(format!("it shares its lines with {other}, which needs others")));
    }
    is_any
}

/// Each changed file, before and after. None if one could not be edited, and the ways that need it were given up.
fn edit(subjects: &mut [Subject<'_>]) -> Option<Vec<(Source, Source)>> {
    let file_of = |write: &Write| write.spot.source.real_path();
    let mut by_file = BTreeMap::<_, Vec<Write>>::new();
    for write in subjects.iter().filter_map(Subject::way).flatten() {
        let writes = by_file.entry(file_of(write)).or_default();
        if !writes.contains(write) {
            writes.push(write.clone());
        }
    }
    let mut files = Vec::new();
    for (file, writes) in by_file {
        let old = Source::clone(&writes[0].spot.source);
        match Spot::apply(&old, writes.iter().map(|write| (&write.spot, &write.change))) {
            Ok(new) => files.push((old, new)),
            Err(error) => {
                let needs_it =
                    |it: &&mut Subject<'_>| it.way().is_some_and(|way| way.iter().any(|it| file_of(it) == file));
                subjects.iter_mut().filter(needs_it).for_each(|subject| subject.give_up(format!("{error:#}")));
                return None;
            }
        }
    }
    Some(files)
}
