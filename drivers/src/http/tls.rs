//! TLS settings: whom to trust, and which certificate to present.

use std::{cell::RefCell, collections::HashMap, path::Path, rc::Rc, sync::Arc};

use fencepost_specs::{HttpVersion, Identity, TargetConfig, Trust};
use tokio_rustls::rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
};

use super::failure::Failure;

/// TLS settings, which are slow to build and so are shared by all testers.
#[derive(Clone, Debug, Default)]
pub struct Clients(Rc<RefCell<HashMap<Choices, Built>>>);

type Choices = (Trust, Option<Identity>, HttpVersion);
type Built = Result<Arc<ClientConfig>, Failure>;

impl Clients {
    pub(super) fn tls(&self, setting: &TargetConfig, version: HttpVersion) -> Built {
        let choices = (setting.trust.clone(), setting.identity.clone(), version);
        let mut built = self.0.borrow_mut();
        built.entry(choices).or_insert_with_key(config).clone()
    }
}

fn config((trust, identity, version): &Choices) -> Built {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but it builds far sooner"
    )]
    let provider = Arc::new(crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| Failure::NotSent(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier(trust, provider)?));
    let mut config = match identity {
        None => builder.with_no_client_auth(),
        Some(Identity { cert, key, .. }) => {
            let unusable = |why: &str| Failure::NotSent(format!("{} {why}", key.display()));
            let chain = certificates(cert)?;
            let private = PrivateKeyDer::from_pem_file(key)
                .map_err(|_| unusable("holds no PEM private key, or one with a passphrase"))?;
            builder
                .with_client_auth_cert(chain, private)
                .map_err(|error| {
                    unusable(&format!(
                        "does not work as the key of the certificate {}: {error}",
                        cert.display()
                    ))
                })?
        }
    };
    if *version == HttpVersion::Two {
        config.alpn_protocols = vec![b"h2".to_vec()];
    }
    Ok(Arc::new(config))
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Failure> {
    CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .ok()
        .filter(|found: &Vec<_>| !found.is_empty())
        .ok_or_else(|| Failure::NotSent(format!("{} holds no PEM certificate", file.display())))
}

fn verifier(trust: &Trust, provider: Arc<CryptoProvider>) -> Result<Verifier, Failure> {
    let pinned = match trust {
        Trust::Also(file) => certificates(file)?,
        Trust::System | Trust::Anyone => Vec::new(),
    };
    let policy = if *trust == Trust::Anyone {
        Policy::Anyone
    } else {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(
            rustls_native_certs::load_native_certs()
                .certs
                .into_iter()
                .chain(pinned.clone()),
        );
        let chains =
            WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(&provider))
                .build();
        let none = "this system trusts no certificate; set `ca` under [target]";
        let chains = chains.map_err(|_| Failure::NotSent(none.to_owned()))?;
        Policy::Known { pinned, chains }
    };
    Ok(Verifier { policy, provider })
}

#[derive(Debug)]
struct Verifier {
    policy: Policy,
    provider: Arc<CryptoProvider>,
}

#[derive(Debug)]
enum Policy {
    Anyone,
    Known {
        pinned: Vec<CertificateDer<'static>>,
        chains: Arc<WebPkiServerVerifier>,
    },
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match &self.policy {
            // What `openssl req -x509` makes is its own authority, which no chain may end in.
            Policy::Known { pinned, chains } if !pinned.contains(certificate) => {
                chains.verify_server_cert(certificate, intermediates, name, ocsp, now)
            }
            Policy::Known { .. } | Policy::Anyone => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self.policy {
            Policy::Anyone => Ok(HandshakeSignatureValid::assertion()),
            Policy::Known { .. } => crypto::verify_tls12_signature(
                message,
                certificate,
                signed,
                &self.provider.signature_verification_algorithms,
            ),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self.policy {
            Policy::Anyone => Ok(HandshakeSignatureValid::assertion()),
            Policy::Known { .. } => crypto::verify_tls13_signature(
                message,
                certificate,
                signed,
                &self.provider.signature_verification_algorithms,
            ),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
