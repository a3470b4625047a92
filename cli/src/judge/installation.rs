//! Judges all that the paths come to, as it would be installed.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use super::check::check;
use super::rounds::{Round, check_all, rounds};
use crate::model::{Input, Judged, Options};
use crate::read::Sources;
use crate::text::{Failure, Failures};

pub struct Installation {
    pub sources: Sources,
    rounds: OnceLock<Vec<Round>>,
    screened: OnceLock<Screened>,
}

/// The input without the files that turned out to be invalid when they were judged.
struct Screened {
    input: Input,
    rounds: Vec<Round>,
    failures: Vec<Failure>,
}

impl Installation {
    pub fn of(sources: Sources) -> Self {
        Self { sources, rounds: OnceLock::new(), screened: OnceLock::new() }
    }

    /// The files that could not be read, and those that [`Self::judge`] has found to be invalid.
    pub fn failures(&self) -> Vec<Failure> {
        self.sources
            .failures
            .iter()
            .chain(self.screened.get().into_iter().flat_map(|it| &it.failures))
            .cloned()
            .collect()
    }

    /// Judges the input. Alternatives, such as two overlays of one base, are judged apart, and a file with an invalid
    /// object does not keep the others from being judged.
    pub fn judge<'s>(&'s self, options: &'s Options) -> Result<Vec<Judged<'s>>> {
        let judge = |input, rounds: &'s [Round]| match rounds {
            [] => check(input, options),
            rounds => check_all(rounds, options),
        };
        let whole = judge(&self.sources.input, self.rounds.get_or_init(|| rounds(&self.sources.input.files, options)));
        let error = match whole {
            // A fault in the existing objects or in the options is no file's fault.
            Err(error) if check(&Input::default(), options).is_ok() => error,
            result => return result,
        };
        let (mut valid, mut failures) = (Vec::new(), Vec::new());
        for file in &self.sources.input.files {
            match check(&Input::new(vec![file.clone()]), options) {
                Ok(_) => valid.push(file.clone()),
                Err(error) => failures.push(Failure::of(Path::new(&file.source.name), &error)),
            }
        }
        if failures.is_empty() {
            return Err(error);
        }
        let is_any_left = valid.iter().any(|file| !file.manifests.is_empty());
        ensure!(is_any_left, Failures([&self.sources.failures[..], &failures].concat()));
        let screened = self.screened.get_or_init(|| Screened {
            rounds: rounds(&valid, options),
            input: Input::new(valid),
            failures,
        });
        judge(&screened.input, &screened.rounds)
    }

    /// The files with which an object has been judged.
    pub fn input_with(&self, object: &Judged<'_>) -> &Input {
        let (whole, rounds) = match self.screened.get() {
            Some(screened) => (&screened.input, Some(&screened.rounds)),
            None => (&self.sources.input, self.rounds.get()),
        };
        rounds.and_then(|rounds| rounds.get(object.round)).map_or(whole, |round| &round.input)
    }

    /// Fails if one of the files could not be read or judged.
    pub fn ensure_complete(&self) -> Result<()> {
        let failures = self.failures();
        ensure!(failures.is_empty(), Failures(failures));
        Ok(())
    }
}
