//! Reading, installing and dropping a database's extensions.

use std::time::Duration;

use postgres_protocol::escape::escape_identifier;

use super::{SharedCatalogues, contents::Contents, driver::Session};
use crate::{
    backends::sql::session::Server,
    lifecycle::{Reason, Result},
};

/// In the order in which they were installed. A shared read of `max_age` serves if it `is_in_order`.
pub async fn installed(
    shared: &SharedCatalogues,
    server: &Server,
    database: &str,
    max_age: Duration,
    is_in_order: impl FnOnce(&[String]) -> bool,
) -> Result<Vec<String>> {
    let session = &mut Session::new(server, database);
    let contents =
        Contents::shared(shared, session, database, max_age, |it| is_in_order(&it.extensions)).await?;
    Ok(contents.extensions.clone())
}

/// Drops those of `installed` that are not `wanted`, and installs the missing ones. A refusal for one extension
/// does not hold up the others.
pub async fn change(server: &Server, database: &str, installed: &[String], wanted: &[String]) -> Result<()> {
    let creations = wanted.iter().filter(|name| !installed.contains(name)).map(|name| {
        // `CASCADE` installs those that it needs. It goes where an app's own would.
        let sql = format!(
            "SET LOCAL search_path = public; CREATE EXTENSION IF NOT EXISTS {} CASCADE",
            escape_identifier(name)
        );
        (sql, format!("{name} cannot be installed; correct its name, or set the flag that it needs"))
    });
    let drops = installed.iter().rev().filter(|name| !wanted.contains(name)).map(|name| {
        let sql = format!("DROP EXTENSION IF EXISTS {} RESTRICT", escape_identifier(name));
        (sql, format!("{name} stays; drop what depends on it, or list it again"))
    });
    let _turn = server.turn().await?;
    let (mut session, mut result) = (Session::new(server, database), Ok(()));
    for (sql, problem) in creations.chain(drops).collect::<Vec<_>>() {
        match session.run(&sql).await {
            Ok(_) => {}
            Err(error) if error.reason == Reason::Refused => {
                result = result.and(Err(error.context(problem)));
            }
            Err(error) => return Err(error),
        }
    }
    result
}
