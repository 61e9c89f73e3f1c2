//! What Google would refuse, often without naming the field.

use super::{normalizers::range, spec::Parameters};
use crate::{
    backends::sql::cloudsql::wire::OWN_LABELS,
    lifecycle::{Error, Result},
};

const ENTERPRISE_TIERS: [&str; 4] = ["db-custom-", "db-f1-", "db-g1-", "db-n1-"];
const PLUS_TIERS: [&str; 3] = ["db-perf-optimized-", "db-memory-optimized-", "db-c4a-"];

/// `None` for a tier that is newer than we are.
pub fn edition_of(tier: &str) -> Option<&'static str> {
    let is_among = |prefixes: &[&str]| prefixes.iter().any(|prefix| tier.starts_with(prefix));
    is_among(&ENTERPRISE_TIERS).then_some("ENTERPRISE").or(is_among(&PLUS_TIERS).then_some("ENTERPRISE_PLUS"))
}

/// The disk that a tier's machines take, apart from an HDD. `None` for a tier that is newer than we are.
pub fn disk_type_of(tier: &str) -> Option<&'static str> {
    let family =
        tier.split('-').map(str::to_lowercase).find(|part| ["n4", "c4", "c4a"].contains(&part.as_str()));
    let is_plain_custom = tier.strip_prefix("db-custom-").is_some_and(|it| it.starts_with(char::is_numeric));
    let takes_ssd = is_plain_custom || tier.starts_with("db-perf-optimized-N-");
    family.map(|_| "HYPERDISK_BALANCED").or(takes_ssd.then_some("PD_SSD"))
}

pub fn check(parameters: &Parameters) -> Result<()> {
    let Some(settings) = &parameters.settings else { return Ok(()) };
    for (key, value) in settings.user_labels.iter().flatten() {
        let is_plain = |text: &str| {
            let is_allowed = |c: char| c.is_alphanumeric() && !c.is_uppercase() || c == '_' || c == '-';
            text.chars().count() <= 63 && text.chars().all(is_allowed)
        };
        let problem = if OWN_LABELS.contains(&key.as_str()) {
            "is the provider's own; remove it"
        } else if !is_plain(key) || !is_plain(value) || !key.starts_with(char::is_alphabetic) {
            "a key and a value have at most 63 lower-case letters, digits, _ and -, and a key starts with a letter"
        } else {
            continue;
        };
        return Err(Error::invalid_field(&format!("settings.userLabels[{key}]"), problem));
    }
    let networks = settings.ip_configuration.iter().flat_map(|ip| ip.authorized_networks.iter().flatten());
    if let Some(network) = networks.into_iter().find(|network| range(&network.value).is_none()) {
        let field = format!("settings.ipConfiguration.authorizedNetworks[{}]", network.value);
        return Err(Error::invalid_field(
            &field,
            "must be an address or a CIDR range, such as 203.0.113.0/24",
        ));
    }
    match settings.tier.as_deref().and_then(edition_of).zip(settings.edition.as_deref()) {
        Some((needed, given)) if needed != given => Err(wrong_edition(needed)),
        _ => Ok(()),
    }
}

/// What only a new instance needs.
pub fn check_new(parameters: &Parameters, has_password: bool) -> Result<()> {
    let required = |field| Error::invalid_field(field, "is required to create an instance");
    let version = parameters.database_version.as_deref().ok_or_else(|| required("databaseVersion"))?;
    let settings = parameters.settings.as_ref();
    let tier = settings.and_then(|it| it.tier.as_deref()).ok_or_else(|| required("settings.tier"))?;
    if version.starts_with("MYSQL") && parameters.master_instance_name.is_none() && !has_password {
        let problem =
            "is required for MySQL, or else spec.writeConnectionSecretToRef: Google would leave root open";
        return Err(Error::invalid_field("rootPasswordSecretRef", problem));
    }
    let is_plus_by_default = defaults_to_plus(version) && settings.is_some_and(|it| it.edition.is_none());
    match edition_of(tier) {
        Some(needed @ "ENTERPRISE") if is_plus_by_default => Err(wrong_edition(needed)),
        _ => Ok(()),
    }
}

/// From PostgreSQL 16 and MySQL 8.4 on.
fn defaults_to_plus(version: &str) -> bool {
    let numbers: Vec<u32> = version.split('_').filter_map(|part| part.parse().ok()).collect();
    numbers >= if version.starts_with("MYSQL") { vec![8, 4] } else { vec![16] }
}

fn wrong_edition(needed: &str) -> Error {
    Error::invalid_field("settings.edition", format!("must be {needed} for this settings.tier"))
}
