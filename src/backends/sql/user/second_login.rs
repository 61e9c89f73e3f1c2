//! Keeping the second login of a user without `access` like the first. With `access`, that is among its rights.

use std::slice;

use super::{User, rotation::is_second_logins_turn};
use crate::{
    backends::sql::{
        postgres::{FIRST_DATABASE, second_login::Unconfined},
        session::Server,
        sign_in,
    },
    lifecycle::{Borrowed, Call, Result},
};

impl User {
    pub(super) fn must_link_logins(&self, call: &Call<Self>) -> bool {
        is_second_logins_turn(&*self.host, call)
            && (!self.is_second_login_linked || self.has_second_login_drifted)
            && call.parameters.access.is_none()
    }

    /// The Secret works meanwhile, so a server that cannot be asked is no failure.
    pub(super) async fn finds_second_login_drifted(&self, call: &Call<Self>) -> bool {
        let is_in_use = is_second_logins_turn(&*self.host, call)
            && self.is_second_login_linked
            && call.credential.is_trusted;
        let may_ask =
            self.checkup.has_signed_in() || call.is_writing && !matches!(call.borrowed, Borrowed::Forgone);
        if !is_in_use || !may_ask || call.parameters.access.is_some() {
            return false;
        }
        let Some(Ok((server, database))) = self.ways_in(call).into_iter().next() else { return false };
        let mut login = Unconfined::new(&server, &database, &self.user.name);
        matches!(login.is_like_first(&call.client.engines.postgres, call.max_age).await, Ok(false))
    }

    pub(super) async fn link_logins(&mut self, call: &mut Call<Self>) -> Result<()> {
        let mut linked = Ok(());
        for way_in in self.ways_in(call) {
            linked = async { self.link_through(call, way_in?).await }.await;
            if linked.is_ok() {
                break;
            }
        }
        linked.map_err(|error| error.context("cannot make its second login like the first"))
    }

    async fn link_through(
        &mut self,
        call: &mut Call<Self>,
        (server, database): (Server, String),
    ) -> Result<()> {
        let mut login = Unconfined::new(&server, &database, &self.user.name);
        // It is no member of a first login that has been made again.
        if !login.is_member_of_first().await? {
            self.replace_roles(call, &self.login(call), slice::from_ref(&self.user.name)).await?;
        }
        if call.progress.has_succeeded() {
            login.make_like_first().await?;
            (self.is_second_login_linked, self.has_second_login_drifted) = (true, false);
        }
        Ok(())
    }

    /// As the administrator if its password is lent, and then as the second login itself. Each has its database.
    fn ways_in(&self, call: &Call<Self>) -> Vec<Result<(Server, String)>> {
        let as_administrator = sign_in::as_administrator(call, &*self.host)
            .ok()
            .map(|server| Ok((server, FIRST_DATABASE.into())));
        let as_itself = call.credential.value.as_ref().map(|password| {
            let server = sign_in::as_login(call, &*self.host, &self.login(call), password)?;
            Ok((server, self.default_database(call).unwrap_or(FIRST_DATABASE).into()))
        });
        as_administrator.into_iter().chain(as_itself).collect()
    }
}
