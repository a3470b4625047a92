//! Whether a pod is admitted only through a broad grant.
