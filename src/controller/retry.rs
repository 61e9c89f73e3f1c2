//! Pauses that grow, with jitter. The only module that knows the `backoff` crate, which is unmaintained.

use std::time::Duration;

use backoff::{ExponentialBackoff, ExponentialBackoffBuilder, backoff::Backoff};

/// Boxed and made on first use, since most of the thousands of workers never retry.
#[derive(Default)]
pub struct Retry(Option<Box<ExponentialBackoff>>);

impl Retry {
    pub fn next(&mut self, longest: Duration) -> Duration {
        let backoff = self.0.get_or_insert_with(|| {
            let mut builder = ExponentialBackoffBuilder::new();
            // The crate's default is to give up after 15 minutes.
            builder.with_initial_interval(Duration::from_millis(200)).with_max_elapsed_time(None);
            builder.with_multiplier(1.7).with_randomization_factor(0.2).build().into()
        });
        backoff.max_interval = longest;
        backoff.current_interval = backoff.current_interval.min(longest);
        backoff.next_backoff().unwrap_or(longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_to_the_limit_and_stay_spread_out() {
        let mut retry = Retry::default();
        let pauses: Vec<_> = (0..40).map(|_| retry.next(Duration::from_secs(60)).as_millis()).collect();
        assert!(pauses[0] < 300, "{pauses:?}");
        assert!(pauses[20..].iter().all(|pause| (48_000..=72_001).contains(pause)), "{pauses:?}");
        assert!(pauses[20..].iter().any(|pause| *pause != pauses[20]), "{pauses:?}");
    }
}
