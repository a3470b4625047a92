//! `.clusterfit.yaml`, and the reports that a team reads.

#[cfg(unix)]
mod confinement;
mod exceptions;
mod flags;
mod project;
mod reading;
