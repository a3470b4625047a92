//! What refuses a pod besides its SCC, on each release.
