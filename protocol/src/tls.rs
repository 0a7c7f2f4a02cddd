//! The certificate authority that vouches for masters.

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    PKCS_ECDSA_P256_SHA256,
};
use rustls::{
    NamedGroup,
    crypto::{CryptoProvider, ring},
};
use tonic::transport::{Identity, ServerTlsConfig};

/// The name in every master's certificate. The authority signs nothing else, so addresses need not match.
pub const SERVER_NAME: &str = "firesteel-master";

/// A key or certificate could not be made or read.
#[derive(Debug, thiserror::Error)]
#[error("the certificate authority is unusable: {0}")]
pub struct TlsError(#[from] rcgen::Error);

/// A certificate authority, as PEM.
#[derive(Clone)]
pub struct Authority {
    /// What clients trust.
    pub certificate: String,
    /// The secret that signs masters' certificates.
    pub key: String,
}

impl Authority {
    /// Makes a new authority.
    pub fn generate() -> Result<Self, TlsError> {
        let key = new_key()?;
        Ok(Self { certificate: authority_params().self_signed(&key)?.pem(), key: key.serialize_pem() })
    }

    /// Issues a certificate for one master, with a key that never leaves its memory.
    pub fn issue(&self) -> Result<ServerTlsConfig, TlsError> {
        let issuer = Issuer::new(authority_params(), KeyPair::from_pem(&self.key)?);
        let key = new_key()?;
        let mut params = CertificateParams::new([SERVER_NAME.to_owned()])?;
        params.distinguished_name.push(DnType::CommonName, SERVER_NAME);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let certificate = params.signed_by(&key, &issuer)?;
        Ok(ServerTlsConfig::new().identity(Identity::from_pem(certificate.pem(), key.serialize_pem())))
    }
}

/// The default curve, P-384, has no fast implementation here, and the master signs once for each pod that connects.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
}

/// Has this process offer X25519 first, unless it has made its own choice. P-384 would cost the master a millisecond.
pub(crate) fn prefer_fast_key_exchange() {
    if CryptoProvider::get_default().is_none() {
        #[expect(deprecated, reason = "it is the provider that tonic and kube are built with")]
        let mut provider = ring::default_provider();
        provider.kx_groups.sort_by_key(|group| group.name() != NamedGroup::X25519);
        // It fails only if another thread has just done the same.
        _ = provider.install_default();
    }
}

fn authority_params() -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "firesteel authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}
