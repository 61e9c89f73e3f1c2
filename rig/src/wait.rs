//! Waiting for a state instead of sleeping for a time.

use std::{
    fmt::Debug,
    time::{Duration, Instant},
};

/// Far beyond any honest wait, so that a busy machine fails nothing.
fn patience() -> Duration {
    Duration::from_secs(std::env::var("STOWAGE_PATIENCE").map_or(120, |text| text.parse().expect("seconds")))
}

/// Retries until `Ok`, and panics with the last `Err` if that never comes.
#[track_caller]
pub fn eventually<T, E: Debug>(what: &str, attempt: impl FnMut() -> Result<T, E>) -> T {
    eventually_within(patience(), what, attempt)
}

#[track_caller]
pub fn eventually_within<T, E: Debug>(
    patience: Duration,
    what: &str,
    mut attempt: impl FnMut() -> Result<T, E>,
) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(last) if start.elapsed() > patience => panic!("gave up waiting for {what}: {last:?}"),
            Err(_) => std::thread::sleep(
                (start.elapsed() / 5).clamp(Duration::from_millis(20), Duration::from_millis(400)),
            ),
        }
    }
}
