//! Why a request got no answer, in words for the user.

use std::error::Error;
use std::fmt::{self, Display};

use clusterfit_policy::text::{clip, is_invisible};
use kube::client::{AuthError, RustlsTlsError};

use crate::text::secrets::Secrets;

const QUOTED_BYTES: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Missing,
    Forbidden,
    /// The server has answered with another error, which concerns this request alone.
    Rejected,
    TimedOut,
    /// The connection, the login or the server's patience has failed, so other requests will fail too.
    Broken,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub reason: Reason,
    message: String,
}

impl Failure {
    pub(crate) fn new(reason: Reason, message: impl AsRef<str>) -> Self {
        Self {
            reason,
            message: clip(Secrets::default().hide(message.as_ref()).trim(), QUOTED_BYTES).replace(is_invisible, " "),
        }
    }

    /// Whether there is no such thing, as far as the person logged in can see.
    pub fn is_out_of_sight(&self) -> bool {
        matches!(self.reason, Reason::Missing | Reason::Forbidden)
    }

    /// A failure to log in or to connect.
    pub(crate) fn of_client(server: &str, error: &kube::Error) -> Self {
        let causes = || std::iter::successors(Some(error as &(dyn Error + 'static)), |&error| error.source());
        let root = causes().last().map(ToString::to_string).unwrap_or_default();
        let message = match causes().find_map(|cause| cause.downcast_ref::<AuthError>()) {
            // The error's own text has the plugin's environment and output, which may hold credentials.
            Some(AuthError::AuthExecRun { status, out, .. }) => {
                format!("the kubeconfig's login plugin failed ({status}): {}", String::from_utf8_lossy(&out.stderr))
            }
            Some(AuthError::AuthExecParse(_)) => "the kubeconfig's login plugin printed no credentials".to_owned(),
            Some(AuthError::AuthExecStart(_)) => format!("cannot start the kubeconfig's login plugin: {root}"),
            Some(error) => format!("cannot log in to {server}: {error}"),
            // This comes before any connection, so the server's certificate is not in question.
            None if matches!(error, kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(_))) => format!(
                "cannot use the kubeconfig's client certificate and key: {root}; they must belong together, and the \
                 certificate must be of X.509 version 3. Have it issued again with an extension such as \
                 extendedKeyUsage=clientAuth, or log in with a token"
            ),
            None if root.contains("certificate") => {
                format!("cannot trust {server}: {root}; check the certificate authority in your kubeconfig")
            }
            None => format!(
                "cannot reach {server}: {root}; check that the cluster is up and that this context is the right one"
            ),
        };
        Self::new(Reason::Broken, message)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Failure {}

/// None for what does not exist or may not be read. Any other failure stays one.
pub fn if_visible<T>(result: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match result {
        Err(failure) if failure.is_out_of_sight() => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_certificate_that_cannot_be_used_is_not_blamed_on_the_server() {
        let cause = rustls::Error::InvalidCertificate(rustls::CertificateError::BadEncoding);
        let error = kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(cause));
        let message = Failure::of_client("https://api", &error).to_string();
        assert!(message.contains("client certificate") && !message.contains("authority"), "{message}");
    }
}
