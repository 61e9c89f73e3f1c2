//! Times in RFC 3339, which servers give back in UTC and cut to milliseconds.

use jiff::Timestamp;
use serde_json::Value;

use super::Normalizer;

pub const NORMALIZER: Normalizer = Normalizer {
    name: "instant",
    compare: |desired, observed| {
        let millisecond = |value: &Value| Some(value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond());
        Some(millisecond(desired)?.cmp(&millisecond(observed)?))
    },
};
