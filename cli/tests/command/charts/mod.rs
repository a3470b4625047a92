//! Charts, kustomizations and whole repositories.

mod keys;
mod overlays;
mod rendering;
mod support;
mod values;
mod without_tools;
