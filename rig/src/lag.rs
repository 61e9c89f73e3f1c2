//! A slow and uneven network, on request. It shows which tests, and what in the product, lean on timing.

use std::{sync::LazyLock, time::Duration};

static LONGEST: LazyLock<Option<Duration>> = LazyLock::new(|| {
    std::env::var("STOWAGE_LAG").ok().map(|text| Duration::from_millis(text.parse().expect("milliseconds")))
});

/// Stalls one caller in eight, for up to `STOWAGE_LAG`. If all were slow, none would overtake another.
pub async fn lag() {
    if let Some(longest) = LONGEST.filter(|_| fastrand::u8(..8) == 0) {
        tokio::time::sleep(longest.mul_f64(fastrand::f64())).await;
    }
}
