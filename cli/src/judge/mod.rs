//! The only caller of the engine. It judges objects, and judges them again with a cure.

mod admission;
mod applied;
mod broad_grant;
mod check;
mod children;
mod compactor;
mod custom;
mod engine;
mod installation;
mod objects;
mod pod_security;
mod prover;
pub mod rbac;
mod repair;
mod rounds;
pub mod running;
pub mod trial;

pub use self::applied::Applied;
pub use self::check::{check, check_with_repairs};
pub use self::installation::Installation;
