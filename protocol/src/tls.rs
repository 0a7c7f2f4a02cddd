//! The certificate authority that vouches for masters.

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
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
        let key = KeyPair::generate()?;
        Ok(Self { certificate: authority_params().self_signed(&key)?.pem(), key: key.serialize_pem() })
    }

    /// Issues a certificate for one master, with a key that never leaves its memory.
    pub fn issue(&self) -> Result<ServerTlsConfig, TlsError> {
        let issuer = Issuer::new(authority_params(), KeyPair::from_pem(&self.key)?);
        let key = KeyPair::generate()?;
        let mut params = CertificateParams::new([SERVER_NAME.to_owned()])?;
        params.distinguished_name.push(DnType::CommonName, SERVER_NAME);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let certificate = params.signed_by(&key, &issuer)?;
        Ok(ServerTlsConfig::new().identity(Identity::from_pem(certificate.pem(), key.serialize_pem())))
    }
}

fn authority_params() -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "firesteel authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}
