//! The API server in the user's kubeconfig. Nothing here changes it, or asks for a Secret.

mod discovery;
mod failure;
mod login;

mod proxy;
mod requests;

pub use self::discovery::{Discovery, Resource};
pub use self::failure::{Failure, Reason, if_visible};
pub use self::login::Login;
pub use self::requests::{Api, Detail, encoded};
