//! The order in which a user's rights are changed. All that it is to have is granted before anything is revoked.

use postgres_protocol::escape::escape_identifier;

use super::{
    CONFINED, FIRST_DATABASE, catalogue::Catalogue, contents::Contents, driver::Session, group, text_array,
};
use crate::{
    backends::sql::{
        rights::{Aim, Level, Mending, Wish},
        session::Server,
    },
    lifecycle::{Reason, Result},
};

pub async fn mend(server: &Server, wish: &Wish) -> Result<()> {
    let _turn = server.turn().await?;
    let databases: Vec<_> = wish.levels.keys().cloned().collect();
    Mend { roles: Session::new(server, FIRST_DATABASE), wish, databases: &databases }.run().await
}

/// What a confined user owns in a database goes to that database's Owner, or waits in the group for the next.
pub async fn give_away(server: &Server, wish: &Wish) -> Result<()> {
    let _turn = server.turn().await?;
    let mut roles = Session::new(server, FIRST_DATABASE);
    let catalogue = Catalogue::read_for(&mut roles, wish, &[]).await?;
    if !catalogue.is_member(&wish.user, CONFINED) {
        return Ok(());
    }
    dispossess(roles, wish, &catalogue.involving(wish)).await
}

async fn dispossess(roles: Session<'_>, wish: &Wish, databases: &[String]) -> Result<()> {
    Mend { roles, wish: &Wish { levels: [].into(), aim: Aim::Dispossess, ..wish.clone() }, databases }
        .run()
        .await
}

/// Prepares a user for deletion.
pub async fn disown(server: &Server, wish: &Wish) -> Result<()> {
    let _turn = server.turn().await?;
    let mut roles = Session::new(server, FIRST_DATABASE);
    let databases = Catalogue::read_for(&mut roles, wish, &[]).await?.involving(wish);
    dispossess(roles, wish, &databases).await?;
    if !databases.is_empty() {
        check_nothing_outside_share(server, wish).await?;
    }
    // Grants, default privileges and row policies may still name the user, and PostgreSQL would not drop it while they do.
    // `DROP OWNED` would also drop a table, so whatever is left is given away in the same transaction.
    let logins = wish.logins().map(|login| escape_identifier(login)).collect::<Vec<_>>().join(", ");
    for database in &databases {
        let owners = escape_identifier(&group(database, Level::Owner));
        let statements = format!("REASSIGN OWNED BY {logins} TO {owners}; DROP OWNED BY {logins}");
        Session::new(server, database).write(&statements).await?;
    }
    Ok(())
}

/// `REASSIGN OWNED` and `DROP OWNED` also reach the databases themselves, whichever one they are run in.
async fn check_nothing_outside_share(server: &Server, wish: &Wish) -> Result<()> {
    let Some(share) = &wish.share else { return Ok(()) };
    let query = format!(
        "SELECT pg_describe_object(classid, objid, 0) FROM pg_shdepend LEFT JOIN pg_database d ON d.oid = objid \
         WHERE dbid = 0 AND pg_get_userbyid(refobjid) = ANY ({}) AND (datname = ANY ({})) IS NOT TRUE",
        text_array(wish.logins()),
        text_array(&share.databases)
    );
    match Session::new(server, FIRST_DATABASE).value(&query).await?.as_str() {
        "" => Ok(()),
        object => Err(Reason::DeletionBlocked
            .because(format!("it has rights on the {object}, which is not this namespace's"))),
    }
}

struct Mend<'a> {
    /// Roles are the same from every database.
    roles: Session<'a>,
    wish: &'a Wish,
    databases: &'a [String],
}

impl Mend<'_> {
    async fn run(&mut self) -> Result<()> {
        let given = self.stage(true).await;
        // Only an app that is yet to be confined is waited for. Any other could put off a revoke by holding a lock.
        let is_waiting = given.as_ref().is_err_and(|error| error.reason == Reason::Busy);
        if is_waiting && !self.catalogue().await?.is_member(&self.wish.user, CONFINED) {
            return given;
        }
        self.stage(false).await?;
        // A database that has changed hands has lost its old owner's privileges.
        self.mend_roles(&mut Mending::new(), false).await
    }

    async fn catalogue(&mut self) -> Result<Catalogue> {
        Catalogue::read_for(&mut self.roles, self.wish, self.databases).await
    }

    /// Goes on past a failure, and gives the first.
    async fn stage(&mut self, only_giving: bool) -> Result<()> {
        let mending = &mut Mending::new();
        let mut result = self.mend_roles(mending, only_giving).await;
        for database in self.databases {
            result = result.and(self.mend_contents(mending, database, only_giving).await);
        }
        result
    }

    async fn mend_roles(&mut self, mending: &mut Mending, only_giving: bool) -> Result<()> {
        loop {
            let mut fixes = self.catalogue().await?.fixes(self.wish, self.databases);
            fixes.retain(|fix| !(fix.narrows && only_giving));
            if !mending.round(&mut self.roles, fixes).await? {
                return Ok(());
            }
        }
    }

    async fn mend_contents(&self, mending: &mut Mending, database: &str, only_giving: bool) -> Result<()> {
        let session = &mut Session::new(self.roles.server, database);
        mending.start_over();
        loop {
            let contents = Contents::read(session, database, Some(self.wish)).await?;
            if !mending.round(session, contents.fixes(self.wish, database, only_giving)).await? {
                return Ok(());
            }
        }
    }
}
