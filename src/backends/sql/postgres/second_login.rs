//! PostgreSQL keeps one password for a login, so a user whose password rotates has two logins that take turns.
//! The second is a member of the first and its sessions act as the first, so what either makes belongs to both. But settings
//! and limits go by the login that signs in, so the second is given a copy of the first's.

use std::time::Duration;

use postgres_protocol::escape::{escape_identifier as name, escape_literal as text};

use super::{
    SharedCatalogues,
    catalogue::{Catalogue, Settings},
    driver::Session,
};
use crate::{
    backends::sql::{
        rights::{Fix, Mending},
        session::Server,
    },
    engine::digest,
    lifecycle::Result,
};

/// The setting that says which role a session begins as.
pub(super) const ROLE: &str = "role";
/// `SET` would take such a value for one element.
const LISTS: [&str; 4] =
    ["search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries"];
const INFIX: &str = "_stowage_";
const DIGEST_LENGTH: usize = 12;

/// A name has at most 63 bytes, so a long user name is cut. The digest tells apart two names that start alike.
pub fn name_for(user: &str) -> String {
    format!("{}{INFIX}{}", &user[..user.floor_char_boundary(40)], digest::short(user, DIGEST_LENGTH))
}

pub fn is_such_a_name(name: &str) -> bool {
    let is_digest = |end: &str| end.len() == DIGEST_LENGTH && end.bytes().all(|it| it.is_ascii_hexdigit());
    name.rsplit_once(INFIX).is_some_and(|(_, end)| is_digest(end))
}

/// The database `""` stands for all.
pub(super) fn alter_settings(login: &str, database: &str, action: &str) -> String {
    let scope = if database.is_empty() { String::new() } else { format!(" IN DATABASE {}", name(database)) };
    format!("ALTER ROLE {}{scope} {action}", name(login))
}

/// What `these` have and `those` lack, as database, name and value.
fn surplus<'a>(
    these: &'a Settings,
    those: &'a Settings,
) -> impl Iterator<Item = (&'a String, &'a String, &'a String)> {
    let all =
        these.iter().flat_map(|(database, its)| its.iter().map(move |(name, value)| (database, name, value)));
    all.filter(|(database, name, value)| those.get(*database).and_then(|it| it.get(*name)) != Some(value))
}

impl Catalogue {
    /// The statements that make `second` like `first`.
    pub(super) fn mirror(&self, first: &str, second: &str) -> Vec<Fix> {
        let Some((model, copy)) = self.roles.get(first).zip(self.roles.get(second)) else {
            return Vec::new();
        };
        let mut wanted = model.settings.clone();
        wanted.entry(String::new()).or_default().entry(ROLE.into()).or_insert(first.into());
        for role in wanted.values_mut().filter_map(|it| it.get_mut(ROLE)).filter(|role| *role == "none") {
            *role = first.into();
        }
        let sets = surplus(&wanted, &copy.settings).map(|(database, setting, value)| {
            match LISTS.contains(&setting.as_str()) {
                true => {
                    let set = alter_settings(second, database, &format!("SET {setting} FROM CURRENT"));
                    format!("SELECT set_config('{setting}', {}, true); {set}", text(value))
                }
                false => {
                    alter_settings(second, database, &format!("SET {} = {}", name(setting), text(value)))
                }
            }
        });
        let resets = surplus(&copy.settings, &wanted)
            .filter(|(database, setting, _)| {
                wanted.get(*database).is_none_or(|it| !it.contains_key(*setting))
            })
            .map(|(database, setting, _)| {
                alter_settings(second, database, &format!("RESET {}", name(setting)))
            });
        let limits = [
            (model.connection_limit != copy.connection_limit)
                .then(|| format!("CONNECTION LIMIT {}", model.connection_limit)),
            (model.valid_until != copy.valid_until)
                .then(|| format!("VALID UNTIL {}", text(&model.valid_until))),
        ];
        // Powers go last, since a login may need its own to alter itself.
        let powers =
            copy.powers.iter().filter(|it| !model.powers.contains(it)).map(|power| format!("NO{power}"));
        let options =
            limits.into_iter().flatten().chain(powers).map(|option| alter_settings(second, "", &option));
        sets.chain(resets).chain(options).map(Fix::widen).collect()
    }
}

/// The second login of a user that is not confined. The session is the administrator's, or else its own, which may change
/// most of its settings.
pub struct Unconfined<'a> {
    session: Session<'a>,
    first: &'a str,
    second: String,
}

impl<'a> Unconfined<'a> {
    pub fn new(server: &'a Server, database: &'a str, first: &'a str) -> Self {
        Self { session: Session::new(server, database), first, second: name_for(first) }
    }

    /// Reuses another resource's read of at most `max_age`, but only if that read shows no difference.
    pub async fn is_like_first(&mut self, shared: &SharedCatalogues, max_age: Duration) -> Result<bool> {
        let is_alike = |it: &Catalogue| it.mirror(self.first, &self.second).is_empty();
        let key = self.session.server.cache_key.clone();
        Ok(is_alike(&*shared.roles.get(key, max_age, is_alike, Catalogue::read(&mut self.session)).await?))
    }

    pub async fn is_member_of_first(&mut self) -> Result<bool> {
        let query = format!("SELECT pg_has_role({}, {}, 'USAGE')", text(&self.second), text(self.first));
        Ok(self.session.value(&query).await? == "t")
    }

    pub async fn make_like_first(mut self) -> Result<()> {
        let (_turn, mut mending) = (self.session.server.turn().await?, Mending::new());
        loop {
            let fixes = Catalogue::read(&mut self.session).await?.mirror(self.first, &self.second);
            if !mending.round(&mut self.session, fixes).await? {
                return Ok(());
            }
        }
    }
}
