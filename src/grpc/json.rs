//! `Struct` ⇄ JSON. A `Struct`'s numbers are all doubles, so whole ones become integers here.

use prost_types::{ListValue, Struct, value::Kind};
use serde_json::Value;

use crate::engine::{Invalid, MAX_EXACT_INTEGER, Path};

/// Deeper than any manifest of ours, `managedFields` included.
const MAX_DEPTH: usize = 32;

/// `root` is the path by which an error names the whole.
pub fn from_struct(root: &str, fields: Struct) -> Result<Value, Invalid> {
    from_value(root, prost_types::Value { kind: Some(Kind::StructValue(fields)) })
}

pub fn from_value(root: &str, value: prost_types::Value) -> Result<Value, Invalid> {
    read(value, 0).map_err(|(steps, problem)| {
        let path = steps.iter().rev().fold(Path::from(root), |path, step| match step {
            Step::Field(name) => path.field(name),
            Step::Index(index) => path.key(index),
        });
        Invalid { path, problem: problem.into() }
    })
}

enum Step {
    Field(String),
    Index(usize),
}

/// A failure gathers its path on the way out, so that success pays nothing for it.
fn read(value: prost_types::Value, depth: usize) -> Result<Value, (Vec<Step>, &'static str)> {
    if depth > MAX_DEPTH {
        return Err((Vec::new(), "is nested more than 32 levels deep"));
    }
    let under = |step, (mut steps, problem): (Vec<Step>, _)| {
        steps.push(step);
        (steps, problem)
    };
    Ok(match value.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => flag.into(),
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::NumberValue(number)) if number.is_nan() || number.abs() > MAX_EXACT_INTEGER as f64 => {
            return Err((Vec::new(), "must be a number below 2^53; write a larger size as a string"));
        }
        Some(Kind::NumberValue(number)) if number.fract() == 0.0 => (number as i64).into(),
        Some(Kind::NumberValue(number)) => number.into(),
        Some(Kind::ListValue(list)) => (list.values.into_iter().enumerate())
            .map(|(index, value)| read(value, depth + 1).map_err(|error| under(Step::Index(index), error)))
            .collect::<Result<_, _>>()?,
        Some(Kind::StructValue(object)) => (object.fields.into_iter())
            .map(|(name, value)| match read(value, depth + 1) {
                Ok(value) => Ok((name, value)),
                Err(error) => Err(under(Step::Field(name), error)),
            })
            .collect::<Result<_, _>>()?,
    })
}

/// Anything but an object gives an empty `Struct`.
pub fn to_struct(value: Value) -> Struct {
    let Value::Object(fields) = value else { return Struct::default() };
    Struct { fields: fields.into_iter().map(|(name, value)| (name, to_value(value))).collect() }
}

pub fn to_value(value: Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(flag) => Kind::BoolValue(flag),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or(f64::NAN)),
        Value::String(text) => Kind::StringValue(text),
        Value::Array(values) => {
            Kind::ListValue(ListValue { values: values.into_iter().map(to_value).collect() })
        }
        Value::Object(_) => Kind::StructValue(to_struct(value)),
    };
    prost_types::Value { kind: Some(kind) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whole_numbers_come_back_as_integers() {
        let value = json!({"a": [10, -1, 1.5, MAX_EXACT_INTEGER], "b": {"c": null, "d": true, "e": "10"}});
        assert_eq!(from_struct("", to_struct(value.clone())), Ok(value));
    }

    #[test]
    fn what_a_double_cannot_hold_is_refused_by_its_path() {
        let error =
            from_struct("spec", to_struct(json!({"a": [0, {"b": MAX_EXACT_INTEGER + 2}]}))).unwrap_err();
        assert_eq!(error.path.as_str(), "spec.a[1].b");
        for number in [f64::NAN, f64::INFINITY] {
            assert!(from_value("n", prost_types::Value { kind: Some(Kind::NumberValue(number)) }).is_err());
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let deep = (0..40).fold(json!(1), |inner, _| json!({"a": inner}));
        assert!(from_struct("", to_struct(deep)).unwrap_err().problem.contains("nested"));
    }
}
