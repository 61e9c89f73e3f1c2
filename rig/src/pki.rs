//! Certificates for mutual TLS, laid out as Crossplane mounts them.

use std::{fs, path::PathBuf};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::scratch_dir;

pub struct Pki(CertifiedIssuer<'static, KeyPair>);

impl Pki {
    pub fn generate() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "rig");
        Self(CertifiedIssuer::self_signed(params, new_key()).expect("a CA signs itself"))
    }

    /// A directory with `ca.crt`, and a `tls.crt` and `tls.key` for 127.0.0.1.
    pub fn issue(&self) -> PathBuf {
        let (directory, key) = (scratch_dir("tls"), new_key());
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).expect("a valid name");
        let certificate = params.signed_by(&key, &self.0).expect("the CA signs");
        let files =
            [("ca.crt", self.0.pem()), ("tls.crt", certificate.pem()), ("tls.key", key.serialize_pem())];
        for (name, pem) in files {
            fs::write(directory.join(name), pem).expect("a writable directory");
        }
        directory
    }
}

fn new_key() -> KeyPair {
    KeyPair::generate().expect("a key is generated")
}
