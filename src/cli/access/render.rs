//! Who can reach some data, for people and for programs.

use serde_json::{Value, json};

use super::Answer;
use crate::{
    cli::{on_one_line, table::section},
    cluster::Key,
    lifecycle::{Entrant, Route},
};

pub fn text(answer: &Answer) -> String {
    let entrant = |(it, resources): &(Entrant, Vec<Key>)| {
        let label = it.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
        let resources: Vec<_> = resources.iter().map(Key::to_string).collect();
        let source = if resources.is_empty() { "no resource".into() } else { resources.join(", ") };
        [
            format!("{} {}{label}", it.sort, it.names.join(" or ")),
            it.right.clone(),
            source,
            it.ended.unwrap_or_default().into(),
        ]
    };
    let having_ended =
        |has_ended| answer.entrants.iter().filter(move |(it, _)| it.ended.is_some() == has_ended);
    let route =
        |(Route { field, value }, key): &(Route, Key)| [field.clone(), value.to_string(), key.to_string()];
    let consent = |(namespace, key): &(String, Key)| [namespace.clone(), key.to_string()];
    let lines = |all: &[String]| all.iter().map(|it| [it.clone()]).collect::<Vec<_>>();
    let verdict = match answer.unread.is_empty() {
        true => format!("Keys and logins that can reach {}: {}.", answer.key, having_ended(false).count()),
        false => format!("This is only a part of who can reach {}.", answer.key),
    };
    [
        section("Can reach it", having_ended(false).map(entrant)),
        section("Is open through", answer.routes.iter().map(route)),
        section("Other namespaces that may give themselves access", answer.consents.iter().map(consent)),
        section("Have a right, and cannot sign in", having_ended(true).map(entrant)),
        section("Notes", lines(&answer.notes)),
        section("Could not read", lines(&answer.unread)),
        on_one_line(&verdict) + "\n",
    ]
    .concat()
}

pub fn json(answer: &Answer) -> String {
    let key = |it: &Key| json!({"kind": it.collection.api_resource().kind, "namespace": it.namespace(), "name": it.name()});
    let entrant = |(it, resources): &(Entrant, Vec<Key>)| {
        let resources: Value = resources.iter().map(key).collect();
        json!({"type": it.sort, "names": it.names, "label": it.label, "right": it.right, "resources": resources, "ended": it.ended})
    };
    let having_ended =
        |has_ended| answer.entrants.iter().filter(move |(it, _)| it.ended.is_some() == has_ended);
    let route = |(it, resource): &(Route, Key)| json!({"field": it.field, "value": it.value, "resource": key(resource)});
    let consent =
        |(namespace, resource): &(String, Key)| json!({"namespace": namespace, "resource": key(resource)});
    let all = json!({
        "resource": key(&answer.key),
        "complete": answer.unread.is_empty(),
        "unread": answer.unread,
        "credentials": having_ended(false).map(entrant).collect::<Value>(),
        "ended": having_ended(true).map(entrant).collect::<Value>(),
        "routes": answer.routes.iter().map(route).collect::<Value>(),
        "consents": answer.consents.iter().map(consent).collect::<Value>(),
        "notes": answer.notes,
    });
    format!("{all:#}\n")
}
