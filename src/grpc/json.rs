//! `Struct` ⇄ JSON, straight from and to the wire: prost's own tree would be one more to build and drop.
//!
//! A `Struct`'s numbers are all doubles, so whole ones become integers here.

use serde_json::{Map, Value};

use super::wire::{self, Malformed};
use crate::engine::{Invalid, MAX_EXACT_INTEGER, Path};

/// Deeper than any manifest of ours, `managedFields` included.
const MAX_DEPTH: usize = 32;

// The fields of google/protobuf/struct.proto.
const MEMBER: u8 = wire::key(1, wire::DELIMITED);
const MEMBER_NAME: u8 = wire::key(1, wire::DELIMITED);
const MEMBER_VALUE: u8 = wire::key(2, wire::DELIMITED);
const ELEMENT: u8 = wire::key(1, wire::DELIMITED);
const NULL: u8 = wire::key(1, wire::VARINT);
const NUMBER: u8 = wire::key(2, wire::FIXED_64);
const STRING: u8 = wire::key(3, wire::DELIMITED);
const BOOL: u8 = wire::key(4, wire::VARINT);
const STRUCT: u8 = wire::key(5, wire::DELIMITED);
const LIST: u8 = wire::key(6, wire::DELIMITED);

/// `root` is the path by which an error names the whole.
pub fn from_struct(root: &str, message: &[u8]) -> Result<Value, Invalid> {
    read_struct(message, 0).map_err(|fault| fault.under(root))
}

pub fn from_value(root: &str, message: &[u8]) -> Result<Value, Invalid> {
    read_value(message, 0).map_err(|fault| fault.under(root))
}

/// One member of a `Struct`, leaving the others unread.
pub fn member(message: &[u8], name: &str) -> Option<Value> {
    let (_, value) = members(message).flatten().find(|(other, _)| *other == name)?;
    read_value(value, 0).ok()
}

/// Anything but an object gives an empty `Struct`.
pub fn to_struct(value: &Value) -> Vec<u8> {
    let mut message = Vec::new();
    value.as_object().inspect(|members| write_struct(members, &mut message));
    message
}

pub fn to_value(value: &Value) -> Vec<u8> {
    let mut message = Vec::new();
    write_value(value, &mut message);
    message
}

/// Gathers its path on the way out, so that success pays nothing for it.
struct Fault<'a> {
    problem: &'static str,
    steps: Vec<Step<'a>>,
}

enum Step<'a> {
    Field(&'a str),
    Index(usize),
}

impl<'a> Fault<'a> {
    fn new(problem: &'static str) -> Self {
        Self { problem, steps: Vec::new() }
    }

    fn at(mut self, step: Step<'a>) -> Self {
        self.steps.push(step);
        self
    }

    fn under(self, root: &str) -> Invalid {
        let path = self.steps.iter().rev().fold(Path::from(root), |path, step| match step {
            Step::Field(name) => path.field(name),
            Step::Index(index) => path.key(index),
        });
        Invalid { path, problem: self.problem.into() }
    }
}

impl From<Malformed> for Fault<'_> {
    fn from(_: Malformed) -> Self {
        Self::new("is not a well-formed google.protobuf.Struct")
    }
}

fn members(message: &[u8]) -> impl Iterator<Item = Result<(&str, &[u8]), Malformed>> {
    wire::repeated(message, MEMBER).map(|member| {
        let (mut name, mut value) = ("", &[][..]);
        for field in wire::fields(member?) {
            match field? {
                (MEMBER_NAME, bytes) => name = wire::text(bytes)?,
                (MEMBER_VALUE, bytes) => value = bytes,
                _ => {}
            }
        }
        Ok((name, value))
    })
}

fn read_struct(message: &[u8], depth: usize) -> Result<Value, Fault<'_>> {
    let mut object = Map::new();
    for member in members(message) {
        let (name, value) = member?;
        let value = read_value(value, depth + 1).map_err(|fault| fault.at(Step::Field(name)))?;
        object.insert(name.into(), value);
    }
    Ok(object.into())
}

fn read_list(message: &[u8], depth: usize) -> Result<Value, Fault<'_>> {
    let elements = wire::repeated(message, ELEMENT).enumerate();
    elements
        .map(|(index, it)| read_value(it?, depth + 1).map_err(|fault| fault.at(Step::Index(index))))
        .collect()
}

fn read_value(message: &[u8], depth: usize) -> Result<Value, Fault<'_>> {
    if depth > MAX_DEPTH {
        return Err(Fault::new("is nested more than 32 levels deep"));
    }
    wire::fields(message).try_fold(Value::Null, |earlier, field| {
        Ok(match field? {
            (NULL, _) => Value::Null,
            (NUMBER, bytes) => number(f64::from_le_bytes(bytes.try_into().map_err(|_| Malformed)?))?,
            (STRING, bytes) => wire::text(bytes)?.into(),
            (BOOL, varint) => varint.iter().any(|byte| byte & 0x7f != 0).into(),
            (STRUCT, bytes) => read_struct(bytes, depth)?,
            (LIST, bytes) => read_list(bytes, depth)?,
            _ => earlier,
        })
    })
}

fn number(double: f64) -> Result<Value, Fault<'static>> {
    if double.is_nan() || double.abs() > MAX_EXACT_INTEGER as f64 {
        return Err(Fault::new("must be a number below 2^53; write a larger size as a string"));
    }
    Ok(if double.fract() == 0.0 { (double as i64).into() } else { double.into() })
}

fn write_struct(members: &Map<String, Value>, out: &mut Vec<u8>) {
    for (name, value) in members {
        wire::delimit(MEMBER, out, |out| {
            wire::delimit(MEMBER_NAME, out, |out| out.extend(name.as_bytes()));
            wire::delimit(MEMBER_VALUE, out, |out| write_value(value, out));
        });
    }
}

fn write_value(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend([NULL, 0]),
        Value::Bool(flag) => out.extend([BOOL, u8::from(*flag)]),
        Value::Number(number) => {
            out.push(NUMBER);
            out.extend(number.as_f64().unwrap_or(f64::NAN).to_le_bytes());
        }
        Value::String(text) => wire::delimit(STRING, out, |out| out.extend(text.as_bytes())),
        Value::Array(elements) => wire::delimit(LIST, out, |out| {
            elements.iter().for_each(|it| wire::delimit(ELEMENT, out, |out| write_value(it, out)));
        }),
        Value::Object(members) => wire::delimit(STRUCT, out, |out| write_struct(members, out)),
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use prost_types::value::Kind;
    use serde_json::json;

    use super::*;

    fn encoded(kind: Kind) -> Vec<u8> {
        prost_types::Value { kind: Some(kind) }.encode_to_vec()
    }

    #[test]
    fn each_scalar_has_the_bytes_that_prost_gives_it() {
        for (value, kind) in [
            (json!(null), Kind::NullValue(0)),
            (json!(true), Kind::BoolValue(true)),
            (json!(false), Kind::BoolValue(false)),
            (json!(-1.5), Kind::NumberValue(-1.5)),
            (json!("é".repeat(9000)), Kind::StringValue("é".repeat(9000))),
        ] {
            let message = encoded(kind);
            assert_eq!(to_value(&value), message);
            assert_eq!(from_value("", &message), Ok(value));
        }
    }

    #[test]
    fn whole_numbers_come_back_as_integers() {
        let value = json!({"a": [10, -1, 1.5, MAX_EXACT_INTEGER], "b": {"c": null, "d": true, "e": "10"}});
        assert_eq!(from_struct("", &to_struct(&value)), Ok(value));
    }

    #[test]
    fn what_a_double_cannot_hold_is_refused_by_its_path() {
        let message = to_struct(&json!({"a": [0, {"b": MAX_EXACT_INTEGER + 2}], "kind": "Other"}));
        assert_eq!(from_struct("spec", &message).unwrap_err().path.as_str(), "spec.a[1].b");
        assert_eq!(member(&message, "kind"), Some(json!("Other")));
        for number in [f64::NAN, f64::INFINITY] {
            assert!(from_value("n", &encoded(Kind::NumberValue(number))).is_err());
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let deep = (0..40).fold(json!(1), |inner, _| json!({"a": inner}));
        assert!(from_struct("", &to_struct(&deep)).unwrap_err().problem.contains("nested"));
    }

    #[test]
    fn a_message_cut_short_is_refused_and_an_unknown_field_is_skipped() {
        let value = json!({"a": [1, "two", {"b": true}]});
        let message = to_struct(&value);
        for length in 1..message.len() {
            assert!(from_struct("", &message[..length]).is_err(), "{length}");
        }
        // The number 33 would pass for 1, a member, if its key were cut to a byte.
        let unknown = [0x8a, 0x02, 1, 0xff];
        assert_eq!(from_struct("", &[&message[..], &unknown].concat()), Ok(value));
    }
}
