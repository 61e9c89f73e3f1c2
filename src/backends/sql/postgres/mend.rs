//! The order in which a user's rights are changed. All that it is to have is granted before anything is revoked.

use postgres_protocol::escape::escape_identifier;

use super::{CONFINED, FIRST_DATABASE, catalogue::Catalogue, contents::Contents, driver::Session, group};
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
    let catalogue = Catalogue::read(&mut roles).await?;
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
    let databases = Catalogue::read(&mut roles).await?.involving(wish);
    dispossess(roles, wish, &databases).await?;
    // Grants, default privileges and row policies may still name the user, and PostgreSQL would not drop it while they do.
    // `DROP OWNED` would also drop a table, so whatever is left is given away in the same transaction.
    let logins = wish.logins().map(|login| escape_identifier(login)).collect::<Vec<_>>().join(", ");
    for database in &databases {
        let owners = escape_identifier(&group(database, Level::Owner));
        let statements = format!("REASSIGN OWNED BY {logins} TO {owners}; DROP OWNED BY {logins}");
        Session::new(server, database).run(&statements).await?;
    }
    Ok(())
}

struct Mend<'a> {
    /// Roles are the same from every database.
    roles: Session<'a>,
    wish: &'a Wish,
    databases: &'a [String],
}

impl Mend<'_> {
    async fn run(&mut self) -> Result<()> {
        let is_first_time = !Catalogue::read(&mut self.roles).await?.is_member(&self.wish.user, CONFINED);
        let given = self.stage(true).await;
        // Only an app that is yet to be confined is waited for. Any other could put off a revoke by holding a lock.
        if given.as_ref().is_err_and(|error| error.reason == Reason::Busy && is_first_time) {
            return given;
        }
        self.stage(false).await?;
        // A database that has changed hands has lost its old owner's privileges.
        self.mend_roles(&mut Mending::new(), false).await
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
            let mut fixes = Catalogue::read(&mut self.roles).await?.fixes(self.wish, self.databases);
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
