//! What is known about an image: from the settings, or else from its registry.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::checks::context::Context;
use crate::lookup::{Cause, LookupError, Source};
use crate::model::image::{ImageUser, stated};
use crate::text::Shown;

const STEPS_FOR_A_PATTERN: usize = 2_000;
const STEPS_FOR_A_BYTE: usize = 20;

#[derive(Clone)]
enum Knowledge {
    User(ImageUser),
    NotLookedUp,
    Unknown,
}

/// Matches each image against the patterns once, and asks its registry once.
pub(super) struct ImageFacts<'i> {
    context: &'i Context<'i>,
    users: RefCell<BTreeMap<String, Knowledge>>,
    lookups: Cell<usize>,
    first_failure: RefCell<Option<LookupError>>,
}

impl<'i> ImageFacts<'i> {
    pub fn new(context: &'i Context<'i>) -> Self {
        Self { context, users: RefCell::default(), lookups: Cell::new(0), first_failure: RefCell::default() }
    }

    pub fn has_sources(&self) -> bool {
        let images = &self.context.settings.pods.images;
        images.lookup || !images.users.is_empty()
    }

    fn affords_matching(&self, image: &str, patterns: usize) -> bool {
        self.context
            .budget
            .affords(patterns, image.len().saturating_mul(STEPS_FOR_A_BYTE).saturating_add(STEPS_FOR_A_PATTERN))
    }

    fn knowledge(&self, image: &str) -> Knowledge {
        let images = &self.context.settings.pods.images;
        if let Some(known) = self.users.borrow().get(image) {
            return known.clone();
        }
        if !self.has_sources() || !self.affords_matching(image, images.users.len()) {
            return Knowledge::Unknown;
        }
        let knowledge = match stated(&images.users, image) {
            Some(user) => Knowledge::User(user.clone()),
            None if images.lookup && !image.is_empty() => Knowledge::NotLookedUp,
            None => Knowledge::Unknown,
        };
        self.users.borrow_mut().insert(image.to_owned(), knowledge.clone());
        knowledge
    }

    /// What is known without asking a registry.
    pub fn known(&self, image: &str) -> Option<ImageUser> {
        if let Knowledge::User(user) = self.knowledge(image) { Some(user) } else { None }
    }

    /// Whether [`Self::user`] would ask the registry.
    pub fn would_look_up(&self, image: &str) -> bool {
        matches!(self.knowledge(image), Knowledge::NotLookedUp)
    }

    pub fn user(&self, image: &str) -> Option<ImageUser> {
        if self.would_look_up(image) {
            let most = self.context.options.limits.image_lookups;
            let answer = if self.lookups.replace(self.lookups.get().saturating_add(1)) < most {
                self.context.cluster.image_user(image)
            } else {
                Err(LookupError::new(Source::Registry, Shown(image), Cause::TooMany(most)))
            };
            self.users
                .borrow_mut()
                .insert(image.to_owned(), answer.clone().map_or(Knowledge::Unknown, Knowledge::User));
            self.first_failure.replace_with(|first| first.take().or(answer.err()));
        }
        self.known(image)
    }

    pub fn needs_own_uid(&self, image: &str) -> bool {
        let images = &self.context.settings.pods.images;
        self.affords_matching(image, images.need_own_uid.len()) && images.needs_own_uid(image)
    }

    pub fn take_failure(&self) -> Option<LookupError> {
        self.first_failure.take()
    }
}
