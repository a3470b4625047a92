//! Helm charts: rendering them, and answering in their values.
