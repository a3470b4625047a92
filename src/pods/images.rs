//! The user that an image runs as: from the settings, or else from its registry.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::admission::Context;
use crate::cluster::{Cause, LookupError, Source};
use crate::text::Shown;

/// A registry is slow and the host's client has no time limit, so one request asks only this often.
const MAX_LOOKUPS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImageUser {
    Uid(i64),
    /// The kubelet cannot tell whether a name is root.
    Name(String),
}

impl ImageUser {
    /// Reads an image's `USER` as the kubelet does: the group is dropped, and none at all is root.
    pub fn parse(user: &str) -> Self {
        match user.split(':').next().unwrap_or_default() {
            "" => Self::Uid(0),
            user => user.parse().map_or_else(|_| Self::Name(user.to_owned()), Self::Uid),
        }
    }

    pub(crate) fn non_root_uid(&self) -> Option<i64> {
        match self {
            Self::Uid(0) | Self::Name(_) => None,
            Self::Uid(uid) => Some(*uid),
        }
    }
}

pub(crate) struct ImageUsers<'i> {
    context: &'i Context<'i>,
    looked_up: RefCell<BTreeMap<String, Option<ImageUser>>>,
    first_failure: RefCell<Option<LookupError>>,
}

impl<'i> ImageUsers<'i> {
    pub fn new(context: &'i Context<'i>) -> Self {
        Self { context, looked_up: RefCell::default(), first_failure: RefCell::default() }
    }

    pub fn has_sources(&self) -> bool {
        let images = &self.context.settings.pods.images;
        images.lookup || !images.users.is_empty()
    }

    /// What is known without asking a registry.
    pub fn known(&self, image: &str) -> Option<ImageUser> {
        let stated = stated(&self.context.settings.pods.images.users, image).cloned();
        stated.or_else(|| self.looked_up.borrow().get(image).cloned().flatten())
    }

    /// Whether [`Self::user`] would ask the registry.
    pub fn would_look_up(&self, image: &str) -> bool {
        self.context.settings.pods.images.lookup
            && !image.is_empty()
            && self.known(image).is_none()
            && !self.looked_up.borrow().contains_key(image)
    }

    pub fn user(&self, image: &str) -> Option<ImageUser> {
        if self.would_look_up(image) {
            let answer = if self.looked_up.borrow().len() < MAX_LOOKUPS {
                self.context.cluster.image_user(image)
            } else {
                Err(LookupError::new(Source::Registry, Shown(image), Cause::TooMany(MAX_LOOKUPS)))
            };
            self.looked_up.borrow_mut().insert(image.to_owned(), answer.clone().ok());
            self.first_failure.replace_with(|first| first.take().or(answer.err()));
        }
        self.known(image)
    }

    pub fn take_failure(&self) -> Option<LookupError> {
        self.first_failure.take()
    }
}

/// The most specific pattern that matches decides.
fn stated<'s>(users: &'s BTreeMap<String, ImageUser>, image: &str) -> Option<&'s ImageUser> {
    let short = spelled_out(image);
    let matching =
        users.iter().filter(|(pattern, _)| matches_glob(pattern, image) || matches_glob(&spelled_out(pattern), &short));
    let specificity =
        |pattern: &str| (pattern == image, !pattern.contains('*'), pattern.split('*').map(str::len).sum::<usize>());
    matching.max_by_key(|(pattern, _)| specificity(pattern)).map(|(_, user)| user)
}

/// One spelling for `nginx`, `nginx:latest` and `docker.io/library/nginx`.
fn spelled_out(reference: &str) -> String {
    let reference = reference.strip_prefix("docker.io/").unwrap_or(reference);
    let reference = reference.strip_prefix("library/").unwrap_or(reference);
    let (name, digest) = reference.split_at_checked(reference.find('@').unwrap_or(reference.len())).unwrap_or_default();
    let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains([':', '*']));
    [name, if has_tag { "" } else { ":latest" }, digest].concat()
}

fn matches_glob(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_are_read_as_the_kubelet_reads_them() {
        assert_eq!(ImageUser::parse(""), ImageUser::Uid(0));
        assert_eq!(ImageUser::parse("1001:0"), ImageUser::Uid(1001));
        assert_eq!(ImageUser::parse("nginx:101"), ImageUser::Name("nginx".into()));
    }

    #[test]
    fn stars_add_no_specificity_and_the_same_spelling_goes_first() {
        for (better, worse, image) in [("a:*", "****", "a:1"), ("nginx", "docker.io/library/nginx:latest", "nginx")] {
            let users = BTreeMap::from([(better.to_owned(), ImageUser::Uid(1)), (worse.to_owned(), ImageUser::Uid(2))]);
            assert_eq!(stated(&users, image), Some(&ImageUser::Uid(1)));
        }
    }

    #[test]
    fn patterns_cover_every_spelling_and_the_most_specific_wins() {
        let patterns = [
            ("nginx:*", 0),
            ("nginx:*-unprivileged", 101),
            ("localhost:5000/op", 7),
            ("example.com/*", 1),
            ("example.com/a:1", 2),
        ];
        let users = patterns.into_iter().map(|(pattern, uid)| (pattern.to_owned(), ImageUser::Uid(uid))).collect();
        let expected = [
            ("nginx", Some(0)),
            ("docker.io/library/nginx:1.27", Some(0)),
            ("nginx@sha256:abc", Some(0)),
            ("nginx:1-unprivileged", Some(101)),
            ("localhost:5000/op:latest", Some(7)),
            ("example.com/a:1", Some(2)),
            ("example.com/a:2", Some(1)),
            ("nginx-exporter:1", None),
            ("quay.io/nginx:1", None),
        ];
        for (image, uid) in expected {
            assert_eq!(stated(&users, image), uid.map(ImageUser::Uid).as_ref(), "{image}");
        }
    }
}
