//! TLS settings, shared by both ways of sending.

use std::sync::Arc;

use fencepost_specs::Trust;
use tokio_rustls::rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};

pub(super) fn config(trust: &Trust) -> Result<ClientConfig, String> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let pinned: Vec<_> = match trust {
        Trust::Also(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .ok()
            .filter(|found: &Vec<_>| !found.is_empty())
            .ok_or_else(|| format!("{} holds no PEM certificate", file.display()))?,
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
        Policy::Known {
            pinned,
            chains: chains
                .map_err(|_| "this system trusts no certificate; set `ca` under [target]")?,
        }
    };
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions();
    let verifier = Arc::new(Verifier { policy, provider });
    Ok(builder
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth())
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
