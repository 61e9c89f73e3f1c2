//! PostgreSQL keeps one password for a login, so a user whose password rotates has two logins that take turns.
//! The second is a member of the first and its sessions act as the first, so what either makes belongs to both.

use postgres_protocol::escape::escape_literal;

use super::driver::Session;
use crate::{backends::sql::session::Server, engine::digest, lifecycle::Result};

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

/// A session of the second login. A login may choose what its own sessions act as, so no administrator is needed.
pub struct OwnSession<'a>(Session<'a>);

impl<'a> OwnSession<'a> {
    pub fn new(server: &'a Server, database: &'a str) -> Self {
        Self(Session::new(server, database))
    }

    pub async fn is_member_of(&mut self, first: &str) -> Result<bool> {
        Ok(self.0.value(&format!("SELECT pg_has_role({}, 'USAGE')", escape_literal(first))).await? == "t")
    }

    pub async fn always_act_as(&mut self, first: &str) -> Result<()> {
        self.0.run(&format!("ALTER ROLE SESSION_USER SET role = {}", escape_literal(first))).await.map(drop)
    }
}
