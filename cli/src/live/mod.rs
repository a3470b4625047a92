//! Reads a live cluster through the user's kubeconfig.
