//! Whether an admitted pod will also run.

use anyhow::Result;

use crate::engine::Hints;
use crate::judged::{Judged, JudgedObjects};
use crate::options::Options;

/// Judges the object at a position again, with what has been learnt about its images.
pub(crate) type Rejudge<'r, 'm> = &'r (dyn Fn(usize, &Hints) -> Result<Option<Judged<'m>>> + Sync);

pub(crate) fn review<'m>(_: &mut JudgedObjects<'m>, _: &Options, _: Rejudge<'_, 'm>) -> Result<()> {
    Ok(())
}
