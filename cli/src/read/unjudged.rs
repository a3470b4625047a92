//! What is read by installers and overlays that were not judged. An edit there would have effects that nobody has seen.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::model::Place;
use crate::text::real_path;
use crate::text::tree::{descendants, last_name};
use crate::text::yaml::Spot;

#[derive(Default)]
pub struct Unjudged {
    places: Vec<Place>,
    /// The real paths of whole files, or the ends of those.
    files: Vec<PathBuf>,
}

impl Unjudged {
    pub(super) fn add_spots<'s>(&mut self, spots: impl IntoIterator<Item = &'s Spot>) {
        self.places.extend(spots.into_iter().map(Place::of));
    }

    pub(super) fn add_files<'p>(&mut self, files: impl IntoIterator<Item = &'p PathBuf>) {
        self.files.extend(files.into_iter().map(|file| real_path(file)));
    }

    /// The values files of an installer whose chart was not found, so that it is not known where their paths start.
    pub(super) fn add_named_by(&mut self, installer: &Value) {
        let all = descendants(installer).into_iter();
        let names = all.filter(|(key, _)| ["valueFiles", "valuesFiles"].contains(&last_name(key)));
        for name in names.filter_map(|(_, value)| value.as_str()) {
            let is_fixed = |part: &Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().contains(['$', '{', '}']));
            let end = Vec::from_iter(Path::new(name).components().rev().take_while(is_fixed));
            self.files.extend((!end.is_empty()).then(|| end.into_iter().rev().collect()));
        }
    }

    pub fn reads(&self, spot: &Spot) -> bool {
        let Some(file) = spot.source.real_path() else { return false };
        let (span, is_same) = (spot.span(), |place: &Place| place.source.real_path().as_ref() == Some(&file));
        self.files.iter().any(|end| file.ends_with(end))
            || self.places.iter().any(|it| it.span.start <= span.start && span.end <= it.span.end && is_same(it))
    }
}
