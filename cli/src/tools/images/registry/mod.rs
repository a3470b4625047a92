//! Images in a registry, reached with the user's own configuration of podman and Docker.

mod configuration;
mod connection;
mod failure;
mod folders;
mod helper;
mod logins;
mod tls;
mod transport;

use std::io::Read;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};

use self::configuration::{Configuration, Endpoint};
use self::connection::Connection;
use self::failure::{Failure, Retry};
use super::store::{Parts, Store};

pub struct Registry {
    endpoints: Vec<Endpoint>,
    /// To the first endpoint that had the image.
    connection: OnceLock<Connection>,
}

impl Registry {
    pub fn new(name: &str) -> Result<Self> {
        Ok(Self { endpoints: Configuration::read()?.endpoints(name)?, connection: OnceLock::new() })
    }
}

impl Store for Registry {
    fn parts(&self) -> Result<Parts> {
        let mut errors = Vec::new();
        for endpoint in &self.endpoints {
            match Connection::open(endpoint).and_then(|connection| Ok((connection.parts()?, connection))) {
                Ok((parts, connection)) => {
                    self.connection.get_or_init(|| connection);
                    return Ok(parts);
                }
                Err(error) => errors.push(error),
            }
        }
        let message = Vec::from_iter(errors.iter().map(|error| format!("{error:#}"))).join("; then ");
        Err(Failure { message, retry: errors.iter().map(Retry::of).max().unwrap_or(Retry::Never) }.into())
    }

    fn open(&self, digest: &str) -> Result<Box<dyn Read + '_>> {
        self.connection.get().context("the registry has not been reached")?.open(digest)
    }

    fn wait_before_retry(&self, error: &anyhow::Error, retries: usize) -> Option<Duration> {
        Retry::of(error).wait(retries)
    }
}
