//! Charts, kustomizations and whole repositories.

#[cfg(unix)]
mod confinement;
mod data;
mod gitops;
mod keys;
mod overlays;
mod patches;
mod rendering;
mod support;
mod values;
mod without_tools;
