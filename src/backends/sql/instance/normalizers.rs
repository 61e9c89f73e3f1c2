//! The values that Google spells differently from how they were sent, or that have an order.

use std::{cmp::Ordering, net::IpAddr};

use serde_json::Value;

use crate::engine::Normalizer;
pub use crate::engine::instant::NORMALIZER as TIME;

pub const ALL: &[Normalizer] = &[
    VERSION,
    MAJOR_VERSION,
    MAINTENANCE_VERSION,
    NETWORK,
    RANGE,
    TIME,
    DATE,
    DISK_TYPE,
    SWITCH,
    AUTHORITY,
    LENIENCE,
];

/// For `sslMode` and `connectorEnforcement`. A greater value lets more clients connect, and unset is in the middle.
pub const LENIENCE: Normalizer = Normalizer {
    name: "lenience",
    canonical: None,
    compare: |new, old| {
        let rank = |mode: &Value| match mode.as_str() {
            Some("TRUSTED_CLIENT_CERTIFICATE_REQUIRED" | "REQUIRED") => 0,
            Some("ALLOW_UNENCRYPTED_AND_ENCRYPTED") => 2,
            _ => 1,
        };
        Some(rank(new).cmp(&rank(old)))
    },
};

/// `MYSQL_8_0` is met by `MYSQL_8_0_35`, and so is `MYSQL_8_0_31`: Google raises minor versions by itself.
pub const VERSION: Normalizer = Normalizer {
    name: "version",
    canonical: None,
    compare: |desired, observed| {
        let [(engine, desired), (other_engine, observed)] = [version(desired)?, version(observed)?];
        (engine == other_engine)
            .then(|| major(&desired).cmp(major(&observed)).then(desired.cmp(&observed).max(Ordering::Equal)))
    },
};

/// There is no way back from a greater one.
pub const MAJOR_VERSION: Normalizer = Normalizer {
    name: "major version",
    canonical: None,
    compare: |desired, observed| Some(major(&version(desired)?.1).cmp(major(&version(observed)?.1))),
};

fn major(numbers: &[u64]) -> &[u64] {
    numbers.get(..2).unwrap_or(numbers)
}

/// Such as `POSTGRES_15_15.R20260108.01_01`.
pub const MAINTENANCE_VERSION: Normalizer = Normalizer {
    name: "maintenanceVersion",
    canonical: None,
    compare: |desired, observed| Some(version(desired)?.1.cmp(&version(observed)?.1)),
};

fn version(value: &Value) -> Option<(&str, Vec<u64>)> {
    let (engine, rest) = value.as_str()?.split_once('_')?;
    Some((
        engine,
        rest.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect(),
    ))
}

/// A network's full URL comes back as its path.
pub const NETWORK: Normalizer = Normalizer {
    name: "network",
    canonical: Some(|value| network_path(value).map(Into::into)),
    compare: |desired, observed| {
        (network_path(desired)? == network_path(observed)?).then_some(Ordering::Equal)
    },
};

fn network_path(value: &Value) -> Option<&str> {
    value.as_str().map(|text| &text[text.find("projects/").unwrap_or(0)..])
}

/// A bare address is the range that holds it alone.
pub const RANGE: Normalizer = Normalizer {
    name: "range",
    canonical: Some(|value| range(value.as_str()?).map(|(address, length)| format!("{address}/{length}"))),
    compare: |desired, observed| {
        (range(desired.as_str()?)? == range(observed.as_str()?)?).then_some(Ordering::Equal)
    },
};

pub fn range(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) =
        text.split_once('/').map_or((text, None), |(address, length)| (address, Some(length)));
    let address: IpAddr = address.parse().ok()?;
    let longest = if address.is_ipv4() { 32 } else { 128 };
    let length = length.map_or(Some(longest), |digits| digits.parse().ok())?;
    (length <= longest).then_some((address, length))
}

/// With or without leading zeros. A date of every year comes back with the year 0.
pub const DATE: Normalizer = Normalizer {
    name: "date",
    canonical: Some(|value| date_numbers(value).map(|numbers| format!("{numbers:?}"))),
    compare: |desired, observed| {
        (date_numbers(desired)? == date_numbers(observed)?).then_some(Ordering::Equal)
    },
};

fn date_numbers(value: &Value) -> Option<Vec<u32>> {
    let date = without_time(value.as_str()?);
    let date = date
        .split_once('-')
        .filter(|(year, _)| year.bytes().all(|it| it == b'0'))
        .map_or(date, |(_, rest)| rest);
    date.split('-').map(|digits| digits.parse().ok()).collect()
}

/// YAML tools write an unquoted date back as the timestamp of its midnight.
pub fn without_time(date: &str) -> &str {
    date.split(['T', ' ']).next().unwrap_or(date)
}

/// An SSD can become a Hyperdisk. Nothing becomes an HDD, or stops being one.
pub const DISK_TYPE: Normalizer = Normalizer {
    name: "disk type",
    canonical: None,
    compare: |desired, observed| {
        let rank = |value: &Value| ["PD_SSD", "HYPERDISK_BALANCED"].iter().position(|it| value == it);
        Some(rank(desired)?.cmp(&rank(observed)?))
    },
};

/// An instance can leave its own certificate authority, and cannot return to it.
pub const AUTHORITY: Normalizer = Normalizer {
    name: "authority",
    canonical: None,
    compare: |desired, observed| match desired.as_str()? {
        _ if desired == observed => Some(Ordering::Equal),
        "GOOGLE_MANAGED_INTERNAL_CA" => Some(Ordering::Less),
        _ => Some(Ordering::Greater),
    },
};

/// On is greater than off.
pub const SWITCH: Normalizer = Normalizer {
    name: "switch",
    canonical: None,
    compare: |desired, observed| Some(desired.as_bool()?.cmp(&observed.as_bool()?)),
};

#[cfg(test)]
mod tests {
    use std::cmp::Ordering::*;

    use super::*;

    #[test]
    fn each_compares_as_google_means_it() {
        for (normalizer, desired, observed, expected) in [
            (VERSION, "MYSQL_8_0", "MYSQL_8_0_35", Some(Equal)),
            (VERSION, "MYSQL_8_0_31", "MYSQL_8_0_35", Some(Equal)),
            (VERSION, "MYSQL_8_0_40", "MYSQL_8_0_35", Some(Greater)),
            (VERSION, "MYSQL_8_0", "MYSQL_8_4", Some(Less)),
            (VERSION, "POSTGRES_10", "POSTGRES_9_6", Some(Greater)),
            (VERSION, "POSTGRES_17", "MYSQL_8_4", None),
            (MAJOR_VERSION, "MYSQL_8_0_40", "MYSQL_8_0_35", Some(Equal)),
            (MAJOR_VERSION, "MYSQL_8_4", "MYSQL_8_0_35", Some(Greater)),
            (
                MAINTENANCE_VERSION,
                "POSTGRES_15_9.R20241108.01_01",
                "POSTGRES_15_15.R20260108.01_01",
                Some(Less),
            ),
            (
                NETWORK,
                "https://www.googleapis.com/compute/v1/projects/p/global/networks/n",
                "projects/p/global/networks/n",
                Some(Equal),
            ),
            (DATE, "2031-01-15", "2031-1-15", Some(Equal)),
            (DATE, "2031-01-15T00:00:00Z", "2031-1-15", Some(Equal)),
            (DATE, "01-15", "2031-1-15", None),
            (DATE, "12-01", "0-12-1", Some(Equal)),
            (AUTHORITY, "GOOGLE_MANAGED_INTERNAL_CA", "GOOGLE_MANAGED_CAS_CA", Some(Less)),
            (AUTHORITY, "GOOGLE_MANAGED_CAS_CA", "CUSTOMER_MANAGED_CAS_CA", Some(Greater)),
            (DISK_TYPE, "PD_SSD", "HYPERDISK_BALANCED", Some(Less)),
            (DISK_TYPE, "PD_SSD", "PD_HDD", None),
            (RANGE, "203.0.113.7", "203.0.113.7/32", Some(Equal)),
            (RANGE, "203.0.113.0/24", "203.0.113.0/25", None),
            (TIME, "2030-01-01T01:00:00+01:00", "2030-01-01T00:00:00.000Z", Some(Equal)),
        ] {
            assert_eq!(
                (normalizer.compare)(&desired.into(), &observed.into()),
                expected,
                "{desired} {observed}"
            );
            if let Some(canonical) = normalizer.canonical {
                let is_alike = canonical(&desired.into()) == canonical(&observed.into());
                assert_eq!(is_alike, expected == Some(Equal), "{desired} {observed}");
            }
        }
    }
}
