//! `.clusterfit.yaml`: a project's flags and its accepted exceptions.
