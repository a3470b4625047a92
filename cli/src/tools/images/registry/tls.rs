//! Which certificates a registry may show, and which we show to it: `certs.d`, beside the system's authorities.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};

use super::folders;
use crate::text::shown_path;

pub struct Tls {
    /// With the client certificate, if there is one.
    pub for_registry: ClientConfig,
    /// For the hosts that the registry sends us to.
    pub for_others: ClientConfig,
}

impl Tls {
    pub fn new(registry: &str, is_insecure: bool) -> Result<Self> {
        let system = [folders::PODMAN_SYSTEM, "/etc/docker"].map(PathBuf::from);
        let roots = folders::podman_user().chain(folders::docker_user()).chain(system);
        let own_folders = Vec::from_iter(roots.map(|root| root.join("certs.d").join(registry)));
        let files = |extension| own_folders.iter().flat_map(move |folder| folders::files_in(folder, extension));
        let trusted = files("crt").map(|path| certificates(&path)).collect::<Result<Vec<_>>>()?.concat();

        #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but builds with a C compiler alone")]
        let provider: Arc<CryptoProvider> = rustls::crypto::ring::default_provider().into();
        let platform = rustls_platform_verifier::Verifier::new_with_extra_roots(trusted.clone(), provider.clone());
        let platform = platform.context("cannot load the certificate authorities of this system and of certs.d")?;
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let verifier = Arc::new(Verifier { platform, trusted, is_insecure });
        let builder = builder.dangerous().with_custom_certificate_verifier(verifier);

        let for_others = builder.clone().with_no_client_auth();
        let Some(path) = files("cert").next() else { return Ok(Self { for_registry: for_others.clone(), for_others }) };
        let key = path.with_extension("key");
        // The reader's errors may quote the key.
        let key = PrivateKeyDer::from_pem_file(&key)
            .ok()
            .with_context(|| format!("cannot read a key in {}", shown_path(&key)))?;
        let for_registry = builder.with_client_auth_cert(certificates(&path)?, key).with_context(|| {
            format!("cannot use {}, which must be an X.509 v3 certificate of the key beside it", shown_path(&path))
        })?;
        Ok(Self { for_registry, for_others })
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    all.ok().with_context(|| format!("cannot read the certificates in {}", shown_path(path)))
}

#[derive(Debug)]
struct Verifier {
    platform: rustls_platform_verifier::Verifier,
    /// Those of `certs.d`.
    trusted: Vec<CertificateDer<'static>>,
    is_insecure: bool,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.is_insecure {
            return Ok(ServerCertVerified::assertion());
        }
        let is_trusted =
            || self.trusted.contains(shown) || rustls_native_certs::load_native_certs().certs.contains(shown);
        match self.platform.verify_server_cert(shown, intermediates, name, ocsp_response, now) {
            // `openssl req -x509` marks a certificate as an authority's. webpki refuses that on a server, after it has
            // checked the dates. Go takes it if the user trusts that very certificate.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if is_trusted() => {
                verify_server_name(&ParsedCertificate::try_from(shown)?, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}
