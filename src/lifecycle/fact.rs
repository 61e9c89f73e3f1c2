//! What `stowage status` says of an object, beyond its conditions. Each is read from `atProvider`, which a tenant can write.

use jiff::Timestamp;
use serde_json::Value;

use crate::engine::quantity;

pub struct Fact {
    /// In camel case. It reads as the start of a phrase that the reading ends, such as `recoverableTo`.
    pub name: &'static str,
    pub reading: Reading,
}

pub enum Reading {
    Text(String),
    Time(Timestamp),
    Count { used: i64, quota: Option<i64> },
    Bytes { used: i64, quota: Option<i64> },
}

impl Fact {
    pub fn words(name: &'static str, text: impl Into<String>) -> Self {
        Self { name, reading: Reading::Text(text.into()) }
    }

    pub fn text(name: &'static str, value: &Value) -> Option<Self> {
        value.as_str().map(|text| Self::words(name, text))
    }

    pub fn time(name: &'static str, value: &Value) -> Option<Self> {
        Some(Self { name, reading: Reading::Time(value.as_str()?.parse().ok()?) })
    }

    pub fn count(name: &'static str, used: &Value, quota: &Value) -> Option<Self> {
        Some(Self { name, reading: Reading::Count { used: used.as_i64()?, quota: quota.as_i64() } })
    }

    pub fn bytes(name: &'static str, used: &Value, quota: &Value) -> Option<Self> {
        Some(Self { name, reading: Reading::Bytes { used: used.as_i64()?, quota: quantity::bytes(quota) } })
    }
}
