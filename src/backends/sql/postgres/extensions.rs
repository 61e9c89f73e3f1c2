//! Reading, installing and dropping a database's extensions.

use std::time::Duration;

use postgres_protocol::escape::escape_identifier;

use super::{SharedCatalogues, contents::Contents, driver::Session, group};
use crate::{
    backends::sql::{
        rights::Level,
        session::{Server, Tenure},
    },
    lifecycle::{Reason, Result},
};

const TRUSTED: &str = "SELECT name FROM pg_available_extensions JOIN pg_available_extension_versions USING (name) \
    WHERE version = default_version AND trusted";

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
    let _turn = server.turn().await?;
    let (mut session, mut result) = (Session::new(server, database), Ok(()));
    let remedy = match server.target.tenure {
        Tenure::Whole(_) => "correct its name, or set the flag that it needs",
        Tenure::Shared { .. } => {
            "an untrusted one must be on the server, and takes an administrator that is a superuser"
        }
    };
    let mut steps = Vec::new();
    for name in wanted.iter().filter(|name| !installed.contains(name)) {
        match preparation(&mut session, database, name).await? {
            // `CASCADE` installs those that it needs. It goes where an app's own would.
            Some(preparation) => steps.push((
                format!(
                    "{preparation}; SET LOCAL search_path = public; CREATE EXTENSION IF NOT EXISTS {} CASCADE",
                    escape_identifier(name)
                ),
                format!("{name} cannot be installed; {remedy}"),
            )),
            None => {
                let problem = "is no trusted extension of this server, and is not in the config's sql.postgres.extensions";
                result = result.and(Err(Reason::Refused.because(format!("{name} {problem}; correct its name, or ask for it to be added"))));
            }
        }
    }
    let drops = installed.iter().rev().filter(|name| !wanted.contains(name)).map(|name| {
        let sql = format!("DROP EXTENSION IF EXISTS {} RESTRICT", escape_identifier(name));
        (sql, format!("{name} stays; drop what depends on it, or list it again"))
    });
    steps.extend(drops);
    for (sql, problem) in steps {
        match session.write(&sql).await {
            Ok(()) => {}
            Err(error) if error.reason == Reason::Refused => {
                result = result.and(Err(error.context(problem)));
            }
            Err(error) => return Err(error),
        }
    }
    result
}

/// What must run first, in the same transaction. `None` if the extension may not be installed.
///
/// On a shared server, the Owners' group installs what an Owner could, so the administrator lends nothing.
async fn preparation(session: &mut Session<'_>, database: &str, name: &str) -> Result<Option<String>> {
    let Tenure::Shared { extensions, .. } = &session.server.target.tenure else {
        return Ok(Some(String::new()));
    };
    if session.query(TRUSTED).await?.concat().iter().any(|it| it == name) {
        return Ok(Some(format!("SET LOCAL ROLE {}", escape_identifier(&group(database, Level::Owner)))));
    }
    Ok(extensions.iter().any(|it| it == name).then(|| include_str!("nothing_planted.sql").into()))
}
