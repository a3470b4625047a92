//! The cluster in the user's kubeconfig. Nothing here changes it, or asks for a Secret.

mod api;
mod authority;
mod children;
mod cluster;
mod discovery;
mod facts;
mod failure;
mod login;
mod progress;
mod proxy;
mod stored;
mod webhooks;

pub use self::api::Detail;
pub use self::children::add_evidence;
pub use self::cluster::Cluster;
pub use self::discovery::{Discovery, Resource};
pub use self::facts::{Facts, file_of};
pub use self::failure::{Failure, Reason, if_visible};
pub use self::login::Login;
pub use self::stored::add_facts;
