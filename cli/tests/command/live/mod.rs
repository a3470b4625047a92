//! Reading a live cluster, against a stand-in for the API server. `cluster-test/live.bats` uses real ones.

mod check;
mod data;
mod deletion;
mod delivery;
mod denials;
mod discovery;
mod failures;
mod login;
mod objects;
mod refusals;
mod rollout;
mod server;
mod why;
