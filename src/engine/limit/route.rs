//! A limit's path, followed through a kind's rules and then through a resource's values.

use serde_json::Value;

use crate::engine::{
    Marker, Path, Rule,
    compare::{elements, entries, member},
    rule::Shape,
};

pub(super) struct Route<'a> {
    steps: Vec<(Step, &'a Rule)>,
    end: &'a Rule,
}

enum Step {
    Field(String),
    Entry(String),
    Each,
}

/// Somewhere that a route leads.
#[derive(Clone)]
pub(super) struct Spot<'v> {
    pub path: Path,
    pub value: Option<&'v Value>,
    /// The switch that is on, and without which the value would mean nothing.
    pub switch: Option<Path>,
    /// It means nothing here, so nothing is missing if it is unset.
    pub is_dormant: bool,
    /// It is a list on the way, whose having no elements means no bound at all.
    pub is_unbounded: bool,
}

impl<'a> Route<'a> {
    pub fn read(root: &'a Rule, text: &str) -> Result<Self, String> {
        let (mut route, mut rest) = (Self { steps: Vec::new(), end: root }, text);
        while !rest.is_empty() || route.steps.is_empty() {
            let so_far = Some(&text[..text.len() - rest.len()]).filter(|it| !it.is_empty());
            let so_far = so_far.unwrap_or("forProvider");
            let (step, after) = match rest.strip_prefix('[').and_then(|opened| opened.split_once(']')) {
                Some(("", after)) => (Step::Each, after),
                Some((key, after)) => (Step::Entry(key.into()), after),
                None => {
                    let name = rest.strip_prefix('.').unwrap_or(rest);
                    let (name, after) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
                    (Step::Field(name.into()), after)
                }
            };
            route.end =
                step.rule_under(route.end).map_err(|problem| format!("{text}: {so_far} {problem}"))?;
            route.steps.push((step, route.end));
            rest = after;
        }
        Ok(route)
    }

    pub fn end(&self) -> &'a Rule {
        self.end
    }

    pub fn is_repeated(&self) -> bool {
        self.steps.iter().any(|(step, _)| matches!(step, Step::Each))
    }

    /// Whether the field has the marker, or something that it is in.
    pub fn has(&self, marker: &Marker) -> bool {
        self.steps.iter().any(|(_, rule)| rule.has(marker))
    }

    /// As far as it leads to one place only.
    pub fn stem(&self) -> Path {
        let mut path = Path::default();
        for (step, _) in &self.steps {
            path = match step {
                Step::Field(name) => path.field(name),
                Step::Entry(key) => path.key(key),
                Step::Each => break,
            };
        }
        path
    }

    pub fn spots_in<'v>(&self, values: &'v Value) -> Vec<Spot<'v>> {
        let path = Path::default();
        let mut spots =
            vec![Spot { path, value: Some(values), switch: None, is_dormant: false, is_unbounded: false }];
        for (step, rule) in &self.steps {
            spots = spots.into_iter().flat_map(|spot| spot.follow(step, rule, values)).collect();
        }
        spots
    }
}

impl Step {
    fn rule_under<'a>(&self, parent: &'a Rule) -> Result<&'a Rule, String> {
        match (self, &parent.shape) {
            (Self::Field(name), Shape::Object(fields)) if fields.contains_key(name) => Ok(&fields[name]),
            (Self::Each, Shape::List(inner, _)) | (Self::Each | Self::Entry(_), Shape::Map(inner)) => {
                Ok(inner)
            }
            (_, Shape::Object(fields)) => {
                let known: Vec<_> = fields.keys().map(String::as_str).collect();
                Err(format!("has no such field; its fields are {}", known.join(", ")))
            }
            (_, Shape::List(..)) => Err("is a list; follow it with []".into()),
            (_, Shape::Map(_)) => Err("is a map; follow it with [] or with [a key]".into()),
            (_, Shape::Scalar(_)) => Err("is a single value; end the path there".into()),
        }
    }
}

impl<'v> Spot<'v> {
    fn follow(self, step: &Step, rule: &Rule, top: &Value) -> Vec<Self> {
        let inner = |path, value| Self { path, value, ..self.clone() };
        match step {
            _ if self.is_unbounded => vec![self],
            Step::Field(name) => vec![self.field(name, rule, top)],
            Step::Entry(key) => vec![inner(self.path.key(key), member(self.value, key))],
            Step::Each => {
                let of_list = elements(self.value).iter().enumerate().map(|(at, it)| (self.path.key(at), it));
                let of_map = entries(self.value).map(|(key, it)| (self.path.key(key), it));
                of_list.chain(of_map).map(|(path, value)| inner(path, Some(value))).collect()
            }
        }
    }

    fn field(&self, name: &str, rule: &Rule, top: &Value) -> Self {
        let mut field = Self { path: self.path.field(name), value: member(self.value, name), ..self.clone() };
        for marker in rule.markers() {
            match marker {
                Marker::OnlyWhile(switch) if member(self.value, switch) == Some(&Value::Bool(true)) => {
                    field.switch = Some(self.path.field(switch));
                }
                Marker::OnlyWhile(_) => field.is_dormant = true,
                Marker::IgnoredWhile(name) | Marker::InPlaceOf(name) => {
                    field.is_dormant |= member(Some(top), name).is_some();
                }
                Marker::OnlyFor(name, value) => {
                    field.is_dormant |= member(Some(top), name).is_some_and(|other| other != value.as_ref());
                }
                Marker::EmptyIsUnbounded if matches!(rule.shape, Shape::List(..)) => {
                    field.is_unbounded = elements(field.value).is_empty();
                }
                _ => {}
            }
        }
        field
    }
}
