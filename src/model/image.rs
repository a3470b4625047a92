//! The user that an image runs as, and the patterns that name images.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::json::{Read, ReadError, Reader, Shape};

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

    pub fn is_root(&self) -> bool {
        match self {
            Self::Uid(uid) => *uid == 0,
            Self::Name(name) => name == "root",
        }
    }

    pub fn non_root_uid(&self) -> Option<i64> {
        match self {
            Self::Uid(0) | Self::Name(_) => None,
            Self::Uid(uid) => Some(*uid),
        }
    }
}

impl<'a> Read<'a> for ImageUser {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        match reader.shape()? {
            Shape::String => reader.string().map(|user| Self::parse(&user)),
            Shape::Number => reader.integer().map(Self::Uid),
            _ => Err(reader.unexpected("the image's USER: a UID or a name")),
        }
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for ImageUser {
    fn schema_name() -> Cow<'static, str> {
        "ImageUser".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "integer"] })
    }
}

/// An image's reference, ready to be compared with patterns.
pub(crate) struct ImageName<'i> {
    written: &'i str,
    spelled_out: Cow<'i, str>,
}

impl<'i> ImageName<'i> {
    pub fn new(written: &'i str) -> Self {
        Self { written, spelled_out: spelled_out(written) }
    }

    pub fn matches(&self, pattern: &str) -> bool {
        matches_glob(pattern, self.written) || matches_glob(&spelled_out(pattern), &self.spelled_out)
    }
}

/// The most specific pattern that matches decides.
pub(crate) fn stated<'s>(users: &'s BTreeMap<String, ImageUser>, image: &str) -> Option<&'s ImageUser> {
    let name = ImageName::new(image);
    let specificity =
        |pattern: &str| (pattern == image, !pattern.contains('*'), pattern.split('*').map(str::len).sum::<usize>());
    let matching = users.iter().filter(|(pattern, _)| name.matches(pattern));
    matching.max_by_key(|(pattern, _)| specificity(pattern)).map(|(_, user)| user)
}

/// One spelling for `nginx`, `nginx:latest` and `docker.io/library/nginx`.
fn spelled_out(reference: &str) -> Cow<'_, str> {
    const DOCKER_HUB: [&str; 3] = ["docker.io/", "index.docker.io/", "registry-1.docker.io/"];
    let reference = DOCKER_HUB.iter().find_map(|host| reference.strip_prefix(host)).unwrap_or(reference);
    let reference = reference.strip_prefix("library/").unwrap_or(reference);
    let (name, digest) = reference.split_at_checked(reference.find('@').unwrap_or(reference.len())).unwrap_or_default();
    let has_tag = name.bytes().rev().take_while(|byte| *byte != b'/').any(|byte| matches!(byte, b':' | b'*'));
    if has_tag { reference.into() } else { [name, ":latest", digest].concat().into() }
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
            ("index.docker.io/library/nginx:1.27", Some(0)),
            ("registry-1.docker.io/nginx:1.27", Some(0)),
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
