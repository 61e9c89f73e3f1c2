//! Who can reach an object's data, for `stowage access`. The back end is asked, so what was granted by hand shows too.

use serde_json::Value;

use super::Kind;

#[derive(Default)]
pub struct Reach {
    pub entrants: Vec<Entrant>,
    pub routes: Vec<Route>,
    /// The external names of the objects that have the same data and the same entrants, and routes of their own.
    pub replicas: Vec<String>,
    /// What could not be read, and why. With any of these, the list is not whole.
    pub unread: Vec<String>,
}

/// A key or a login that has a right to the data.
pub struct Entrant {
    pub sort: &'static str,
    /// A login has two if they take turns.
    pub names: Vec<String>,
    /// What people call it, if its name does not say.
    pub label: Option<String>,
    pub right: String,
    /// A resource stands for it if the resource has this kind and this [`super::About::claim`].
    pub claims: Vec<(&'static str, String)>,
    /// Why it cannot sign in, such as `expired`.
    pub ended: Option<&'static str>,
}

/// What lets people get to the data, or to the place where they sign in: a website or a network.
pub struct Route {
    /// A path in `atProvider`.
    pub field: String,
    pub value: Value,
}

impl Kind {
    /// The routes among `fields`, which are known by their markers.
    pub fn routes(&self, fields: &Value) -> Vec<Route> {
        self.rule
            .openings(fields)
            .into_iter()
            .map(|(path, value)| Route { field: path.to_string(), value })
            .collect()
    }

    /// Whether its objects have entrants.
    pub fn can_be_reached(&self) -> bool {
        self.about.data.as_ref().is_some_and(|data| !data.is_snapshot)
    }
}
