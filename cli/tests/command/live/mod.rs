//! Reading a live cluster, against a stand-in for the API server. `cluster-test/live.bats` uses real ones.

mod check;
mod data;
mod discovery;
mod failures;
mod login;
mod objects;
mod rollout;
mod server;
mod why;
