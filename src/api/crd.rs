//! The CRDs, made from the same schemas that the engine reads.

use serde_json::{Map, Value, json};

use super::{
    ConfigKind, ConfigStatus, CredentialLock, CredentialRecord, DeletedResource, DeletedSpec, DeletedStatus,
    KindName, OldPlace, Reference, Spec, Status, VERSION,
    cel::{self, RULES},
    sealed,
};
use crate::engine::{Marker, schema};

/// What one kind of managed resource adds to the shape that all share.
pub struct KindShape<'a> {
    pub name: &'a KindName,
    /// The schema of `forProvider`.
    pub parameters: Value,
    /// The schema of what `atProvider` shows besides.
    pub observed: Value,
    pub references: &'a [Reference],
    /// Heading, and path under `atProvider`.
    pub columns: &'a [(&'a str, &'a str)],
    /// The name of its credential.
    pub credential: Option<&'a str>,
    pub may_hold_data: bool,
}

/// For a pipeline step's input. Crossplane never installs these: they are for editors and `crossplane validate`.
pub fn of_input(group: &str, kind: &str, mut schema: Value) -> Value {
    let plural = kind.to_lowercase() + "s";
    schema::visit(&mut schema, &mut |node| _ = node.remove(RULES));
    let version =
        json!({"name": VERSION, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    custom_resource(group, json!({"kind": kind, "plural": plural}), "Namespaced", version)
}

/// The schema of a kind's whole `spec`, still with its markers.
pub fn spec_of(kind: &KindShape) -> Value {
    let (parameters, mut spec) = (&kind.parameters, schema::of::<Spec>());
    lay_over(&mut spec["properties"]["forProvider"], desired(kind, parameters.clone()));
    lay_over(&mut spec["properties"]["initProvider"], initial(kind, parameters.clone()));
    if !kind.may_hold_data {
        without(&mut spec, |name, _| name == "keepDeleted");
    }
    // A default must pass the rules itself.
    if parameters["required"].is_array() || kind.references.iter().any(|it| it.is_required) {
        json_patch::merge(
            &mut spec,
            &json!({"required": ["forProvider"], "properties": {"forProvider": {"default": null}}}),
        );
    } else {
        spec["default"] = json!({});
    }
    spec
}

pub fn of_kind(kind: &KindShape) -> Value {
    let (parameters, spec, mut status) = (&kind.parameters, spec_of(kind), schema::of::<Status>());
    lay_over(&mut status["properties"]["atProvider"], observed(kind, parameters.clone()));
    if let Some(name) = kind.credential {
        status["properties"][name] = schema::of::<CredentialRecord>();
        status["properties"]["credentialLock"] = schema::of::<CredentialLock>();
        if kind.references.iter().any(Reference::is_parent) {
            let description =
                "The instances that it has been cut over from, and in which its login has yet to be locked.";
            status["properties"]["leftBehind"] =
                json!({"type": "array", "description": description, "items": schema::of::<OldPlace>()});
        }
    }
    // Argo CD and Flux call an object with no status healthy. This one answers no generation, so they wait.
    status["default"] = json!({"observedGeneration": -1});
    let own_columns = kind.columns.iter().map(|(heading, path)| {
        let mut column = column(heading, &format!(".status.atProvider.{path}"));
        let pointer = format!("/properties/atProvider/properties/{}/type", path.replace('.', "/properties/"));
        column["type"] = status.pointer(&pointer).cloned().unwrap_or("string".into());
        column
    });
    let name = column("EXTERNAL-NAME", r".metadata.annotations.crossplane\.io/external-name");
    let mut reason = column("REASON", ".status.conditions[?(@.type=='Synced')].reason");
    reason["priority"] = 1.into();
    let columns =
        [condition_column("Ready"), condition_column("Synced"), name].into_iter().chain(own_columns);
    let columns = columns.chain([reason]).collect();
    let names = json!({"kind": kind.name.kind, "plural": kind.name.plural, "shortNames": [kind.name.short], "categories": ["crossplane", "managed", "stowage"]});
    definition(&kind.name.group(), names, "Namespaced", &parameters["description"], spec, status, columns)
}

/// `spec` is the schema of a config with every back end's section. The result is for one kind of config.
pub fn spec_of_config(kind: ConfigKind, mut spec: Value) -> Value {
    let is_namespaced = kind == ConfigKind::ProviderConfig;
    schema::visit(&mut spec, &mut |node| {
        if node.get("properties").is_some_and(|fields| fields.get("credentials").is_some()) {
            push(node, "required", "credentials".into());
        }
        let Some(Value::Object(fields)) = node.get_mut("properties") else { return };
        if is_namespaced {
            fields.retain(|name, _| name != "namespace" && name != "namespaceSelector");
        } else if fields.contains_key("namespace") {
            push(node, "required", "namespace".into());
        }
    });
    spec
}

pub fn of_config(kind: ConfigKind, spec: Value) -> Value {
    let names = json!({"kind": kind.name(), "plural": kind.plural(), "shortNames": [kind.short_name()], "categories": ["crossplane", "provider", "stowage"]});
    let (scope, description) = match kind {
        ConfigKind::ProviderConfig => {
            ("Namespaced", "Back ends and credentials for the resources of one namespace.")
        }
        ConfigKind::ClusterProviderConfig => {
            ("Cluster", "Back ends and credentials for the resources of any namespace.")
        }
    };
    let users = json!({"name": "USERS", "type": "integer", "jsonPath": ".status.users"});
    let columns = vec![condition_column("Healthy"), users];
    definition(
        ConfigKind::GROUP,
        names,
        scope,
        &description.into(),
        spec_of_config(kind, spec),
        schema::of::<ConfigStatus>(),
        columns,
    )
}

/// It is in no category, so that `kubectl delete stowage --all` does not also take away the means to undo that.
pub fn of_deleted_resource() -> Value {
    let names = json!({"kind": DeletedResource::KIND, "plural": DeletedResource::PLURAL});
    let about =
        "A deleted resource whose data is being kept. Deleting this forgets the data, and purges nothing.";
    let columns = [
        ("NAMESPACE", ".spec.resource.metadata.namespace"),
        ("KIND", ".spec.resource.kind"),
        ("RESOURCE", ".spec.resource.metadata.name"),
        ("EXTERNAL-NAME", r".spec.resource.metadata.annotations.crossplane\.io/external-name"),
        ("PURGE-AFTER", ".spec.purgeAfter"),
        ("REASON", ".status.conditions[?(@.type=='Synced')].reason"),
    ];
    let columns = columns.map(|(heading, path)| column(heading, path)).into();
    let (spec, status) = (schema::of::<DeletedSpec>(), schema::of::<DeletedStatus>());
    definition(ConfigKind::GROUP, names, "Cluster", &about.into(), spec, status, columns)
}

fn definition(
    group: &str,
    names: Value,
    scope: &str,
    about: &Value,
    spec: Value,
    status: Value,
    mut columns: Vec<Value>,
) -> Value {
    columns.push(json!({"name": "AGE", "type": "date", "jsonPath": ".metadata.creationTimestamp"}));
    let mut root = json!({"type": "object", "description": about, "required": ["spec"], "properties": {"spec": spec, "status": status}});
    schema::visit(&mut root, &mut |node| _ = node.remove(Marker::KEYWORD));
    sealed::seal(&mut root);
    let version = json!({
        "name": VERSION,
        "served": true,
        "storage": true,
        "subresources": {"status": {}},
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": root},
    });
    custom_resource(group, names, scope, version)
}

fn custom_resource(group: &str, names: Value, scope: &str, version: Value) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{group}", names["plural"].as_str().unwrap_or_default())},
        "spec": {"group": group, "names": names, "scope": scope, "versions": [version]},
    })
}

fn column(heading: &str, path: &str) -> Value {
    json!({"name": heading, "type": "string", "jsonPath": path})
}

fn condition_column(name: &str) -> Value {
    column(&name.to_uppercase(), &format!(".status.conditions[?(@.type=='{name}')].status"))
}

fn push(node: &mut Map<String, Value>, keyword: &str, value: Value) {
    if let Value::Array(values) = node.entry(keyword).or_insert(json!([])) {
        values.push(value);
    }
}

/// Gives a free-form field its schema, and keeps what it says of itself.
fn lay_over(field: &mut Value, mut schema: Value) {
    json_patch::merge(&mut schema, field);
    *field = schema;
}

/// Most references are fixed, since re-pointing one would leave behind what was made at the old target.
fn desired(kind: &KindShape, mut schema: Value) -> Value {
    allow_null_groups(&mut schema);
    for reference in kind.references {
        let (field, by_ref) = (reference.field, reference.ref_field());
        let mut rules = Vec::new();
        if !reference.may_change {
            rules.push(cel::stays(field, &by_ref, reference.is_required));
        }
        let forms = [field, &by_ref, &reference.selector_field()];
        if reference.is_required {
            rules.push(cel::any_of(&forms, &format!("one of {} is required", forms.join(", "))));
        } else if reference.is_parent() {
            // Nothing would lead to the object any more, and so its deletion would leave it behind.
            rules.push(cel::keeps_any_of(
                &forms,
                &format!("one of {} must stay; make a new resource", forms.join(", ")),
            ));
        }
        if let Some(node) = schema.as_object_mut() {
            rules.into_iter().for_each(|rule| push(node, RULES, rule));
        }
    }
    schema
}

/// When a server-side apply takes the last field out of a group that late-init once made, the API server
/// leaves `null` in its place, and would then refuse the apply. `null` counts as unset.
fn allow_null_groups(schema: &mut Value) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (name, field) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if field["type"] == "object" && !is_unobserved(field) && !required.contains(&name.as_str().into()) {
            allow_null_groups(field);
            field["nullable"] = true.into();
        }
    }
}

fn without(schema: &mut Value, is_left_out: impl Fn(&str, &Value) -> bool) {
    if let Some(fields) = schema["properties"].as_object_mut() {
        fields.retain(|name, field| !is_left_out(name, field));
    }
}

fn is_unobserved(field: &Value) -> bool {
    field[Marker::KEYWORD].as_array().is_some_and(|markers| markers.contains(&json!(Marker::Unobserved)))
}

/// Only values go in `initProvider`: nothing that steers the provider or says which object is meant.
fn initial(kind: &KindShape, mut schema: Value) -> Value {
    without(&mut schema, |name, field| {
        is_unobserved(field) || kind.references.iter().any(|it| it.field == name)
    });
    if let Some(node) = schema.as_object_mut() {
        node.retain(|keyword, _| keyword != RULES && keyword != "required");
    }
    schema
}

/// Whatever a server says must be storable, so `atProvider` has types and no limits.
fn observed(kind: &KindShape, mut schema: Value) -> Value {
    without(&mut schema, |_, field| is_unobserved(field));
    json_patch::merge(&mut schema, &kind.observed);
    schema::visit(&mut schema, &mut |node| {
        let kept = [
            "type",
            "description",
            "properties",
            "items",
            "additionalProperties",
            "x-kubernetes-int-or-string",
        ];
        node.retain(|keyword, _| kept.contains(&keyword.as_str()));
    });
    schema
}
