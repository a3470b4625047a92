//! `clusterfit why`: what is stuck on a live cluster, and the cure.
