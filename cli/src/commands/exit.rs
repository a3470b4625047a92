//! The exit codes.

/// Of two, the greater one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    CouldNotRun = 2,
}

impl Exit {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Passed }
    }
}
