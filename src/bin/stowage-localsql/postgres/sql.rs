//! Users' text as SQL that stays text. None of it may hold a NUL.

use std::num::NonZeroU32;

use aws_lc_rs::{digest, hmac, pbkdf2};
use base64::{Engine, prelude::BASE64_STANDARD};

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Also the form of a value in `postgresql.conf`.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

/// The `E` makes backslashes mean the same whatever `standard_conforming_strings` says.
pub fn literal(text: &str) -> String {
    format!("E{}", quoted(text))
}

/// PostgreSQL would store a password that looks like a hash as that hash. Only ASCII can look like one, and
/// ASCII needs no normalising, so that is hashed here.
pub fn password(text: &str) -> String {
    const ITERATIONS: NonZeroU32 = NonZeroU32::new(4096).expect("not zero");
    if !text.is_ascii() {
        return literal(text);
    }
    let (salt, mut salted) = (crate::random_hex(8), [0; 32]);
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ITERATIONS, salt.as_bytes(), text.as_bytes(), &mut salted);
    let key = |purpose: &str| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &salted), purpose.as_bytes());
    let stored_key = digest::digest(&digest::SHA256, key("Client Key").as_ref());
    let [salt, stored_key, server_key] = [salt.as_bytes(), stored_key.as_ref(), key("Server Key").as_ref()]
        .map(|it| BASE64_STANDARD.encode(it));
    literal(&format!("SCRAM-SHA-256${ITERATIONS}:{salt}${stored_key}:{server_key}"))
}
