//! `.clusterfit.yaml`, and the reports that a team reads.

mod exceptions;
mod flags;
mod project;
mod reading;
