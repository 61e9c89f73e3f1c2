//! Field rules: a kind's schema, read once into the tree that the rest of the engine walks.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Marker, Normalizer, Path, check::Constraints, duration};

#[derive(Debug)]
pub struct Rule {
    pub(super) shape: Shape,
    pub(super) constraints: Constraints,
    pub(super) normalizer: Option<Normalizer>,
    pub(super) danger: Option<Normalizer>,
    pub(super) breadth: Option<Normalizer>,
    markers: Vec<Marker>,
}

#[derive(Debug)]
pub(super) enum Shape {
    Scalar(Scalar),
    Object(BTreeMap<String, Rule>),
    Map(Box<Rule>),
    List(Box<Rule>, Order),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar {
    Boolean,
    Integer,
    String,
    IntegerOrString,
    /// The engine does not look into it.
    Any,
}

#[derive(Debug)]
pub(super) enum Order {
    Significant,
    Set,
    /// Elements are told apart by these fields.
    Keyed(Vec<String>),
}

/// A mistake in a kind's own types, never in a user's input.
#[derive(Debug, thiserror::Error)]
#[error("the schema of `{0}` cannot be used: {1}")]
pub struct BadSchema(Path, String);

impl Rule {
    /// Reads a schema in the form that [`super::schema::of`] gives.
    pub fn read(schema: &Value, normalizers: &[Normalizer]) -> Result<Self, BadSchema> {
        Self::read_at(&Path::default(), schema, normalizers)
    }

    fn read_at(path: &Path, schema: &Value, normalizers: &[Normalizer]) -> Result<Self, BadSchema> {
        let bad = |problem: &dyn ToString| BadSchema(path.clone(), problem.to_string());
        let markers = Option::<Vec<Marker>>::deserialize(&schema[Marker::KEYWORD]);
        let markers = markers.map_err(|error| bad(&error))?.unwrap_or_default();
        let named = |name: &str| {
            let known = normalizers.iter().find(|normalizer| normalizer.name == name);
            known.copied().ok_or_else(|| bad(&format!("no normaliser is named {name}")))
        };
        let mut normalizer = (schema["pattern"] == duration::PATTERN).then_some(duration::NORMALIZER);
        let (mut danger, mut breadth) = (None, None);
        for marker in &markers {
            match marker {
                Marker::ComparedAs(name) => normalizer = Some(named(name)?),
                Marker::DestructiveBy(name) => danger = Some(named(name)?),
                Marker::GrantsBy(name) => breadth = Some(named(name)?),
                _ => {}
            }
        }
        let nested = |keyword| Self::read_at(&path.key("*"), &schema[keyword], normalizers).map(Box::new);
        let shape = match schema["type"].as_str() {
            None if schema["x-kubernetes-int-or-string"] == true => Shape::Scalar(Scalar::IntegerOrString),
            None if schema["x-kubernetes-preserve-unknown-fields"] == true => Shape::Scalar(Scalar::Any),
            Some("boolean") => Shape::Scalar(Scalar::Boolean),
            Some("integer") => Shape::Scalar(Scalar::Integer),
            Some("string") => Shape::Scalar(Scalar::String),
            Some("array") => Shape::List(nested("items")?, Order::read(schema)),
            Some("object") if schema["additionalProperties"].is_object() => {
                Shape::Map(nested("additionalProperties")?)
            }
            Some("object") => {
                let fields = schema["properties"].as_object().into_iter().flatten().map(|(name, field)| {
                    Ok((name.clone(), Self::read_at(&path.field(name), field, normalizers)?))
                });
                Shape::Object(fields.collect::<Result<_, _>>()?)
            }
            other => return Err(bad(&format!("the type {other:?} is not supported"))),
        };
        let constraints = Constraints::deserialize(schema).map_err(|error| bad(&error))?;
        Ok(Self { shape, constraints, normalizer, danger, breadth, markers })
    }

    pub fn has(&self, marker: &Marker) -> bool {
        self.markers.contains(marker)
    }

    /// The names of an object's own fields that have the marker.
    pub fn fields_with(&self, marker: &Marker) -> impl Iterator<Item = &str> {
        let fields = if let Shape::Object(fields) = &self.shape { Some(fields) } else { None };
        fields.into_iter().flatten().filter(|(_, rule)| rule.has(marker)).map(|(name, _)| name.as_str())
    }

    pub(super) fn markers(&self) -> &[Marker] {
        &self.markers
    }

    /// Whether leaving the spec means "remove it", as it does for lists and clearable scalars.
    pub(super) fn is_removable(&self) -> bool {
        matches!(self.shape, Shape::List(..)) || self.has(&Marker::Clearable)
    }

    /// Every field that is compared as a whole, with its own markers and those that it inherits.
    pub fn leaves(&self) -> Vec<Leaf> {
        let Shape::Object(fields) = &self.shape else {
            let is_list = matches!(self.shape, Shape::List(..));
            return vec![Leaf { path: Path::default(), is_list, markers: self.markers.clone() }];
        };
        let of_field = |(name, field): (&String, &Self)| {
            let parent = Path::from(name);
            field.leaves().into_iter().map(move |mut leaf| {
                let is_field = leaf.path.as_str().is_empty();
                leaf.path = if is_field { parent.clone() } else { parent.field(leaf.path.as_str()) };
                leaf.markers.extend_from_slice(&self.markers);
                leaf
            })
        };
        fields.iter().flat_map(of_field).collect()
    }
}

pub struct Leaf {
    pub path: Path,
    pub is_list: bool,
    pub markers: Vec<Marker>,
}

impl Order {
    pub(super) fn keys(&self) -> &[String] {
        match self {
            Self::Keyed(keys) => keys,
            Self::Significant | Self::Set => &[],
        }
    }

    fn read(schema: &Value) -> Self {
        match schema["x-kubernetes-list-type"].as_str() {
            Some("set") => Self::Set,
            Some("map") => {
                Self::Keyed(Vec::deserialize(&schema["x-kubernetes-list-map-keys"]).unwrap_or_default())
            }
            _ => Self::Significant,
        }
    }
}
