//! Charts, kustomizations and whole repositories.
