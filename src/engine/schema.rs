//! A Rust type's schema in the one plain form that both field rules and CRDs are read from.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

/// The schema of `T` with no references, no `null` alternatives, and enums as `enum`.
pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    visit(&mut schema, &mut simplify);
    schema
}

/// Calls `edit` on a schema, and then on each one nested in it.
pub fn visit(schema: &mut Value, edit: &mut impl FnMut(&mut Map<String, Value>)) {
    let Some(schema) = schema.as_object_mut() else { return };
    edit(schema);
    for (keyword, nested) in schema {
        match (keyword.as_str(), nested) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(|field| visit(field, edit)),
            ("items" | "additionalProperties", nested) => visit(nested, edit),
            _ => {}
        }
    }
}

fn simplify(schema: &mut Map<String, Value>) {
    // An optional value is "this, or null". Unset is never written as null, so keep only "this".
    if let Some(Value::Array(choices)) = schema.remove("anyOf") {
        let present = choices.into_iter().find(|choice| choice["type"] != "null");
        if let Some(Value::Object(present)) = present {
            present.into_iter().for_each(|(keyword, value)| _ = schema.entry(keyword).or_insert(value));
        }
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let present = types.iter().find(|name| *name != "null").cloned();
        schema.insert("type".into(), present.unwrap_or_default());
    }
    // Documented enum variants arrive as one constant each.
    if let Some(Value::Array(variants)) = schema.remove("oneOf") {
        let names = variants.iter().flat_map(|variant| match &variant["enum"] {
            Value::Array(names) => names.clone(),
            _ => vec![variant["const"].clone()],
        });
        schema.insert("enum".into(), names.collect());
        schema.insert("type".into(), "string".into());
    }
    if let Some(Value::Array(names)) = schema.get_mut("enum") {
        names.retain(|name| !name.is_null());
    }
    // Doc comments are wrapped for the source, not for `kubectl explain`.
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "$schema" | "title" | "uniqueItems" => false,
        "additionalProperties" => value.is_object(),
        "format" => matches!(value.as_str(), Some("int32" | "int64" | "date-time")),
        _ => !value.is_null(),
    });
}
