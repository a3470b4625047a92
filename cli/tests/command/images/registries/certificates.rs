//! Registries that speak TLS, and `certs.d`.

use std::sync::Arc;

use rcgen::{BasicConstraints, Certificate, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};

use super::server::*;
use crate::images::made_up::*;
use crate::support::*;

#[allow(deprecated, reason = "it is the one that the command is built with")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

struct Identity {
    parameters: CertificateParams,
    certificate: Certificate,
    key: KeyPair,
}

impl Identity {
    /// As `openssl req -x509` makes one: signed by itself, and marked as an authority.
    fn self_signed(host: &str, last_year: i32) -> Self {
        let (mut parameters, key) = (CertificateParams::new([host.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        parameters.distinguished_name.push(DnType::CommonName, "authority");
        Self { certificate: parameters.self_signed(&key).unwrap(), parameters, key }
    }

    fn authority() -> Self {
        Self::self_signed("127.0.0.1", 4000)
    }

    fn issue(&self) -> Self {
        let (parameters, key) =
            (CertificateParams::new(["127.0.0.1".to_owned()]).unwrap(), KeyPair::generate().unwrap());
        let certificate = parameters.signed_by(&key, &Issuer::from_params(&self.parameters, &self.key)).unwrap();
        Self { parameters, certificate, key }
    }

    fn serve(&self) -> Registry {
        self.serve_to(WebPkiClientVerifier::no_client_auth())
    }

    fn serve_to(&self, clients: Arc<dyn ClientCertVerifier>) -> Registry {
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der()).into();
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
        let builder = builder.with_client_cert_verifier(clients);
        let tls = builder.with_single_cert(vec![self.certificate.der().clone()], key).unwrap();
        Registry::start_with(Some(tls), |_, _| Reply::AsAsked)
    }

    fn trusted_in(&self, folder: &str, host: &str) -> Desk {
        let desk = Desk::new();
        desk.0.file(&format!("{folder}/certs.d/{host}/ca.crt"), self.certificate.pem());
        desk
    }
}

#[test]
fn an_authority_in_certs_d_counts_for_its_registry_alone() {
    let authority = Identity::authority();
    let registry = authority.issue().serve();
    for folder in ["containers", ".config/containers", "docker"] {
        assert_read(pull(&authority.trusted_in(folder, &registry.host), &registry.app()));
    }
    let desk = authority.trusted_in("containers", "127.0.0.1");
    assert_unread(&pull(&desk, &registry.app()), &format!("as ~/.config/containers/certs.d/{}/ca.crt", registry.host));
    desk.0.file(&format!("containers/certs.d/{}/ca.crt", registry.host), "-----BEGIN CERTIFICATE-----\n");
    assert_unread(&pull(&desk, &registry.app()), "cannot read the certificates in");
}

#[test]
fn a_self_signed_certificate_must_be_trusted_in_date_and_for_the_host() {
    let own = Identity::authority();
    let registry = own.serve();
    assert_read(pull(&own.trusted_in("containers", &registry.host), &registry.app()));
    let desk = Desk::new();
    let file = desk.0.file("own.pem", own.certificate.pem());
    assert_unread(&pull(&desk, &registry.app()), "is not trusted");
    if cfg!(target_os = "linux") {
        assert_read(run_command(desk.command().env("SSL_CERT_FILE", file).args(["image", &registry.app()]), ""));
    }
    let lookalike = Identity::authority().trusted_in("containers", &registry.host);
    assert_unread(&pull(&lookalike, &registry.app()), "is not trusted");

    for (unfit, said) in
        [(Identity::self_signed("127.0.0.1", 2001), "expired"), (Identity::self_signed("shop.test", 4000), "name")]
    {
        let registry = unfit.serve();
        let run = pull(&unfit.trusted_in("containers", &registry.host), &registry.app());
        assert_unread(&run, "is not valid");
        assert_unread(&run, said);
    }
}

#[test]
fn an_insecure_registry_may_have_any_certificate() {
    let (registry, desk) = (Identity::self_signed("shop.test", 2001).serve(), Desk::new());
    desk.0.file("containers/registries.conf", format!("[[registry]]\nlocation = '{}'\ninsecure = true", registry.host));
    assert_read(pull(&desk, &registry.app()));
}

#[test]
fn a_client_certificate_is_shown_to_its_registry() {
    let (authority, mut roots) = (Identity::authority(), RootCertStore::empty());
    roots.add(authority.certificate.der().clone()).unwrap();
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build().unwrap();
    let registry = authority.issue().serve_to(clients);
    let (desk, client) = (authority.trusted_in("containers", &registry.host), authority.issue());
    assert_eq!(pull(&desk, &registry.app()).code, 2);
    desk.0.file(&format!("containers/certs.d/{}/client.cert", registry.host), client.certificate.pem());
    assert_unread(&pull(&desk, &registry.app()), "cannot read a key in");
    desk.0.file(&format!("containers/certs.d/{}/client.key", registry.host), client.key.serialize_pem());
    assert_read(pull(&desk, &registry.app()));
}
