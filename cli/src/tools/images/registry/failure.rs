//! Failures of a registry or of the way to it, and when to try again.

use std::time::{Duration, SystemTime};
use std::{fmt, io};

use clusterfit_policy::text::{Shown, list};
use reqwest::blocking::Response;
use reqwest::header::RETRY_AFTER;
use serde::Deserialize;

use crate::tools::images::store::document;

const SHORT_WAITS: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1500)];
/// podman's limits for a server that is busy.
const BUSY_RETRIES: usize = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// From the least patient to the most.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Retry {
    Never,
    Soon,
    Slowly,
    After(Duration),
}

impl Retry {
    pub fn of(error: &anyhow::Error) -> Self {
        let of_stream = || error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<Failure>();
        error.downcast_ref::<Failure>().or_else(of_stream).map_or(Self::Never, |failure| failure.retry)
    }

    pub fn wait(self, retries: usize) -> Option<Duration> {
        match self {
            Self::Soon => SHORT_WAITS.get(retries).copied(),
            Self::Slowly if retries < BUSY_RETRIES => Some(Duration::from_secs(1 << retries)),
            Self::After(wait) if retries < BUSY_RETRIES => Some(wait),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub retry: Retry,
}

#[derive(Deserialize)]
struct ErrorBody {
    errors: Vec<ErrorItem>,
}

#[derive(Deserialize)]
struct ErrorItem {
    message: String,
}

impl Failure {
    /// Of an answer that is no success.
    pub fn answered(server: impl fmt::Display, response: Response) -> Self {
        let (status, asked_wait) = (response.status().as_u16(), asked_wait(&response));
        let mut message = format!("{server} answered with HTTP status {status}");
        let body = document(response).ok().and_then(|body| serde_json::from_slice::<ErrorBody>(&body).ok());
        if let Some(ErrorBody { errors }) = body.filter(|body| !body.errors.is_empty()) {
            message += &format!(" ({})", list(errors.iter().map(|error| Shown(&error.message))));
        }
        let retry = match (status, asked_wait) {
            (408 | 429 | 500.., Some(wait)) if wait > LONGEST_WAIT => {
                message += &format!(", and asks to come back in {} seconds", wait.as_secs());
                Retry::Never
            }
            (408 | 429 | 500.., Some(wait)) => Retry::After(wait),
            (429, None) => Retry::Slowly,
            (408 | 500.., None) => Retry::Soon,
            _ => Retry::Never,
        };
        Self { message, retry }
    }
}

fn asked_wait(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    text.parse().ok().map(Duration::from_secs).or_else(until_date)
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_server_sets_the_wait_or_gets_a_growing_one() {
        let waits = |header, value| {
            let response = http::Response::builder().status(429).header(header, value).body("").unwrap();
            let retry = Failure::answered("it", response.into()).retry;
            Vec::from_iter((0..).map_while(|retries| Some(retry.wait(retries)?.as_secs())))
        };
        assert_eq!(waits("retry-after", "3"), [3, 3, 3, 3]);
        assert_eq!(waits("retry-after", "soon"), [1, 2, 4, 8]);
        assert_eq!(waits("other", "3"), [1, 2, 4, 8]);
    }
}
