//! Holding values against a limit.

use std::{
    cmp::Ordering,
    collections::{HashMap, HashSet},
    fmt,
    iter::successors,
};

use ipnet::IpNet;
use serde_json::Value;

use super::{
    range,
    route::{Route, Spot},
};
use crate::engine::{
    Marker, Path, Rule,
    rule::{Scalar, Shape},
};

/// A value is quoted in conditions and events, and may be of any length.
const LONGEST_QUOTE: usize = 100;
const MOST_QUOTED_CHOICES: usize = 20;

pub struct Bound<'a> {
    pub(super) route: Route<'a>,
    pub(super) demands: Vec<Demand>,
    pub default: Option<Value>,
}

pub(super) enum Demand {
    Max(Value),
    /// The choices as they were written, and by their fingerprints.
    OneOf(Vec<Value>, HashMap<u64, Vec<Value>>),
    /// The ranges as they were written, and without their host bits.
    Within(Vec<IpNet>, HashSet<IpNet>),
    Prefix(String),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Breach {
    pub path: Path,
    switch: Option<Path>,
    pub is_unset: bool,
    found: String,
    demand: String,
}

impl Bound<'_> {
    /// Where a change to the limited field would be.
    pub fn path(&self) -> Path {
        self.route.stem()
    }

    /// Whether the field only steers the provider, so that no diff shows it.
    pub fn is_unobserved(&self) -> bool {
        self.route.has(&Marker::Unobserved)
    }

    pub fn is_on_the_name(&self) -> bool {
        self.route.end().has(&Marker::NamesIt)
    }

    /// Whether there is a place for the default in `values`: the field is unset, and would mean something.
    pub fn is_missing_in(&self, values: &Value) -> bool {
        self.route.spots_in(values).iter().all(|spot| spot.value.is_none() && !spot.is_dormant)
    }

    pub fn is_immutable(&self) -> bool {
        self.route.has(&Marker::Immutable)
    }

    /// Whether the field only grows, and `desired` asks for no more than it has in `present`.
    pub fn cannot_shrink_to(&self, desired: &Value, present: &Value) -> bool {
        let [desired, present] = [desired, present].map(|values| self.path().value_in(values));
        let grows = self.route.end().compare(desired, present) == Some(Ordering::Greater);
        present.is_some() && !grows && (self.route.has(&Marker::GrowOnly) || self.route.has(&Marker::Floor))
    }

    /// `values` has the shape of `forProvider`.
    pub fn breaches(&self, values: &Value) -> Vec<Breach> {
        self.route.spots_in(values).into_iter().filter_map(|spot| self.breach_at(spot)).collect()
    }

    /// For the same value in another field.
    pub fn breach_by(&self, path: Path, value: &Value) -> Option<Breach> {
        self.breach_at(Spot {
            path,
            value: Some(value),
            switch: None,
            is_dormant: false,
            is_unbounded: false,
        })
    }

    fn breach_at(&self, Spot { path, value, switch, is_dormant, is_unbounded }: Spot) -> Option<Breach> {
        let demand = match value {
            None if is_dormant => None,
            _ if is_unbounded => self.demands.first(),
            _ => self.unmet_by(value),
        }?;
        let mut found =
            value.map_or("unset".into(), |it| it.to_string().chars().take(LONGEST_QUOTE).collect());
        if is_unbounded || self.means_no_bound(value) {
            found += ", which means no bound";
        }
        Some(Breach { path, switch, is_unset: value.is_none(), found, demand: demand.to_string() })
    }

    pub(super) fn unmet_by(&self, value: Option<&Value>) -> Option<&Demand> {
        let field = self.route.end();
        let value = value.or(self.is_off_when_unset().then_some(&Value::Bool(false)));
        self.demands.iter().find(|demand| match (value, demand) {
            (_, Demand::Max(_)) if self.means_no_bound(value) => true,
            (Some(value), _) => !demand.is_met_by(value, field),
            // The default name is the resource's own.
            (None, _) if self.is_on_the_name() => false,
            // There is then no such text at all.
            (None, Demand::Within(..) | Demand::Prefix(_)) => !field.has(&Marker::Clearable),
            // There is no bound, or the back end chooses.
            (None, Demand::Max(_) | Demand::OneOf(..)) => true,
        })
    }

    fn means_no_bound(&self, value: Option<&Value>) -> bool {
        self.route.end().has(&Marker::EmptyIsUnbounded) && value.is_some_and(|value| value == 0)
    }

    /// Any other switch that is unset is the back end's to choose.
    fn is_off_when_unset(&self) -> bool {
        let field = self.route.end();
        matches!(field.shape, Shape::Scalar(Scalar::Boolean))
            && (field.has(&Marker::Clearable) || field.has(&Marker::Exact) || self.is_unobserved())
    }
}

impl Demand {
    pub(super) fn one_of(choices: Vec<Value>, field: &Rule) -> Self {
        let mut by_fingerprint = HashMap::<_, Vec<_>>::new();
        for choice in &choices {
            by_fingerprint.entry(field.fingerprint(&[], choice)).or_default().push(choice.clone());
        }
        Self::OneOf(choices, by_fingerprint)
    }

    pub(super) fn within(ranges: Vec<IpNet>) -> Self {
        let networks = ranges.iter().map(IpNet::trunc).collect();
        Self::Within(ranges, networks)
    }

    /// The bound stands where a spec does in a diff, so `MYSQL_8_0` is met by `MYSQL_8_0_35`.
    fn is_met_by(&self, value: &Value, field: &Rule) -> bool {
        let compare = |bound| field.compare(Some(bound), Some(value));
        match self {
            Self::Max(max) => compare(max).is_some_and(Ordering::is_ge),
            Self::OneOf(_, by_fingerprint) => {
                let mut near = by_fingerprint.get(&field.fingerprint(&[], value)).into_iter().flatten();
                near.any(|choice| compare(choice) == Some(Ordering::Equal))
            }
            Self::Within(_, networks) => {
                let own = value.as_str().and_then(range).map(|it| it.trunc());
                successors(own, IpNet::supernet).any(|it| networks.contains(&it))
            }
            Self::Prefix(prefix) => value.as_str().is_some_and(|text| text.starts_with(prefix)),
        }
    }
}

impl Breach {
    pub fn new(path: Path, found: String, demand: String) -> Self {
        Self { path, switch: None, is_unset: false, found, demand }
    }

    /// Whether a change at `path` would carry it or bring it about.
    pub fn follows_from(&self, path: &Path) -> bool {
        self.path.is_within(path.as_str()) || self.switch.as_ref() == Some(path)
    }
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(all: &[impl ToString]) -> String {
            let rest = (all.len() > MOST_QUOTED_CHOICES)
                .then(|| format!("{} more", all.len() - MOST_QUOTED_CHOICES));
            all.iter()
                .take(MOST_QUOTED_CHOICES)
                .map(ToString::to_string)
                .chain(rest)
                .collect::<Vec<_>>()
                .join(", ")
        }
        match self {
            Self::Max(max) => write!(f, "at most {max}"),
            Self::OneOf(choices, _) => write!(f, "one of [{}]", list(choices)),
            Self::Within(ranges, _) => write!(f, "within [{}]", list(ranges)),
            Self::Prefix(prefix) => write!(f, "text that starts with {prefix:?}"),
        }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}, and must be {}", self.path, self.found, self.demand)
    }
}
