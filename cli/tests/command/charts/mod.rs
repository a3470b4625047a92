//! Charts, kustomizations and whole repositories.

#[cfg(unix)]
mod confinement;
mod data;
mod keys;
mod overlays;
mod rendering;
mod support;
mod values;
mod without_tools;
