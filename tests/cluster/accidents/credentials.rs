//! Random edits, cut-overs, restores and changes by hand. After each, every credential that was ever published is tried,
//! both where it led and on the instance that is in use:
//!
//! 6. One that is in a green Secret works.
//! 7. One that was deleted, withdrawn or rotated out does not.
//! 8. No login can do more than its spec allows.

use std::collections::BTreeSet;

use rig::eventually;
use serde_json::{Value, json};
use strum::VariantArray;

use crate::{
    access::{ALLOWED, at, is_refused, look_at, of},
    database_users::{Secret, Site, access, is_denied, run},
    keys::ROTATE,
    recovery::{backup_of, copy},
    support::{Object, condition},
    sweep::{MISHAPS, is_whole, seed, with_mishap},
};

crate::on_both_engines!(only_the_credentials_in_green_secrets_work);

const LEVELS: [&str; 3] = ["ReadOnly", "ReadWrite", "Owner"];
/// What each level is the first to allow, and then what none does.
const STATEMENTS: [&str; 4] = [
    "TABLE data",
    "INSERT INTO data VALUES (1)",
    "CREATE TABLE scratch (n int); DROP TABLE scratch",
    "CREATE ROLE mine",
];

#[derive(Clone, Copy, Debug, VariantArray)]
enum Accident {
    Rotate,
    ChangeLevel,
    RemoveAccess,
    DeleteOrApply,
    ToggleConsent,
    CutOver,
    RestoreInPlace,
    PasswordByHand,
    GrantByHand,
}

#[derive(Clone, Copy, PartialEq)]
enum Rights {
    Unconfined,
    /// So many of [`STATEMENTS`].
    Confined(usize),
}

struct Login {
    user: Object,
    /// `None` while it has no resource.
    rights: Option<Rights>,
    first_rights: Rights,
}

struct Trial<'a> {
    site: &'a Site,
    random: fastrand::Rng,
    /// The last is in use.
    instances: Vec<Object>,
    backup: Object,
    logins: Vec<Login>,
    has_consent: bool,
    published: BTreeSet<Secret>,
    refusals: usize,
}

fn only_the_credentials_in_green_secrets_work(version: &str) {
    let site = &Site::unpolled(version);
    let (world, instance) = (&site.world, site.instance.annotate(ALLOWED, "*"));
    site.as_root("orders", "CREATE TABLE data (n int)");
    let logins = [
        (&world.home, "owner", Rights::Confined(3)),
        (&world.home, "plain", Rights::Unconfined),
        (&world.away, "guest", Rights::Confined(2)),
    ];
    let logins = logins.map(|(namespace, name, rights)| Login {
        user: namespace.sibling("User", name),
        rights: None,
        first_rights: rights,
    });
    let mut trial = Trial {
        site,
        random: fastrand::Rng::with_seed(seed()),
        instances: vec![instance.clone()],
        backup: world.home.sibling("Backup", "first"),
        logins: logins.into(),
        has_consent: true,
        published: BTreeSet::new(),
        refusals: 0,
    };
    (0..trial.logins.len()).for_each(|index| trial.apply(index));
    trial.check();
    backup_of(world, "first", instance).ready();

    let mut accidents = Accident::VARIANTS.to_vec();
    for _ in 0..if is_whole() { 4 } else { 1 } {
        trial.random.shuffle(&mut accidents);
        for &accident in &accidents {
            let index = trial.random.usize(..trial.logins.len());
            let mishap =
                trial.random.bool().then(|| (trial.random.usize(..16), MISHAPS[trial.random.usize(..3)]));
            println!("{accident:?} for {}, with {mishap:?}", trial.logins[index].user.name);
            with_mishap(world, mishap, || {
                trial.meet(accident, index);
                trial.settle();
            });
            trial.check();
        }
    }
    println!("{} credentials were published, and {} tries refused", trial.published.len(), trial.refusals);
    assert!(trial.refusals > 0, "the run proves little");
}

impl Trial<'_> {
    fn instance(&self) -> &Object {
        self.instances.last().unwrap()
    }

    fn is_admitted(&self, login: &Login) -> bool {
        login.rights.is_some() && (self.has_consent || login.user.namespace == self.instance().namespace)
    }

    fn apply(&mut self, index: usize) {
        let mut fields = of(self.instance());
        let Login { user, rights, first_rights } = &mut self.logins[index];
        json_patch::merge(&mut fields, &json!({"rotation": {"overlap": "0s"}}));
        if let Rights::Confined(count) = *first_rights {
            json_patch::merge(&mut fields, &access(&[("orders", LEVELS[count - 1])]));
        }
        user.apply(self.site.world.body(&user.name, fields, json!({})));
        *rights = Some(*first_rights);
    }

    fn meet(&mut self, accident: Accident, index: usize) {
        let (world, token) = (&self.site.world, self.random.u32(..).to_string());
        let (is_admitted, Login { user, rights, .. }) =
            (self.is_admitted(&self.logins[index]), &self.logins[index]);
        let (user, rights) = (user.clone(), *rights);
        match (accident, rights) {
            (Accident::ToggleConsent, _) => {
                self.has_consent = !self.has_consent;
                self.instance().annotate(ALLOWED, self.has_consent.then_some("*"));
            }
            (Accident::CutOver, _) => self.cut_over(&token),
            (Accident::RestoreInPlace, _) => {
                self.instance().annotate(ROTATE, token);
                self.check();
                world.restore_in_place(self.instance(), &self.backup);
            }
            (_, None) => self.apply(index),
            (Accident::DeleteOrApply, _) => {
                user.delete().until_gone();
                self.logins[index].rights = None;
            }
            (Accident::ChangeLevel, Some(Rights::Confined(_))) => {
                let level = self.random.usize(..LEVELS.len());
                user.set(access(&[("orders", LEVELS[level])]));
                self.logins[index].rights = Some(Rights::Confined(level + 1));
            }
            (Accident::RemoveAccess, Some(Rights::Confined(_))) if is_admitted => {
                user.set(json!({"access": null}));
                self.logins[index].rights = Some(Rights::Confined(0));
            }
            (Accident::PasswordByHand, _) if is_admitted => {
                world.edit_login_by_hand("PUT", &user.data(), json!({"password": "Sw0-by-hand"}))
            }
            (Accident::GrantByHand, Some(Rights::Confined(1..))) if is_admitted => {
                let tables = if self.site.is_postgres { "data" } else { "orders.*" };
                run(self.instance(), "orders", &format!("GRANT INSERT, SELECT ON {tables} TO {}", user.name))
                    .unwrap();
            }
            // A second login is refused for a user whose access has been removed.
            (_, Some(Rights::Confined(0))) => {}
            _ => _ = user.annotate(ROTATE, token),
        }
    }

    /// To a copy from before every accident.
    fn cut_over(&mut self, token: &str) {
        let next =
            copy(&self.site.world, &format!("db-{token}"), json!({"backupRef": {"name": self.backup.name}}));
        next.annotate(ALLOWED, self.has_consent.then_some("*")).ready();
        self.logins.iter().filter(|it| it.rights.is_some()).for_each(|login| _ = login.user.set(of(&next)));
        self.instances.push(next);
    }

    /// Each resource has the look that it would have within the hour.
    fn settle(&self) {
        look_at(self.instance()).ready();
        for login in self.logins.iter().filter(|it| it.rights.is_some()) {
            if self.is_admitted(login) {
                look_at(&login.user).ready();
            } else {
                login.user.fails_with("NotAllowed");
            }
        }
    }

    fn check(&mut self) {
        self.settle();
        self.refusals += eventually("the promises to hold", || {
            let users = self.logins.iter().filter(|it| self.is_admitted(it)).map(|it| &it.user);
            let is_green = |object: &Value| {
                ["Ready", "Synced"].iter().all(|it| condition(object, it)["status"] == "True")
            };
            let green: Option<Vec<_>> =
                users.chain(&self.instances).map(|it| is_green(&it.get()).then(|| it.data())).collect();
            let green = green.ok_or("a resource is not green")?;
            self.published.extend(green.iter().cloned());
            self.logins.iter().filter(|it| self.is_admitted(it)).try_for_each(check_rights)?;
            self.try_each_credential(&green)
        });
    }

    /// Gives the number that were refused.
    fn try_each_credential(&self, green: &[Secret]) -> Result<usize, String> {
        let essence = |secret: &Secret| ["endpoint", "username", "password"].map(|key| secret[key].clone());
        let all: BTreeSet<_> =
            self.published.iter().flat_map(|it| [it.clone(), at(self.instance(), it)]).collect();
        let mut refusals = 0;
        for secret in &all {
            let must_end = green.iter().all(|it| essence(it) != essence(secret));
            if is_refused(secret) != must_end {
                return Err(format!(
                    "{:?} {}",
                    essence(secret),
                    if must_end { "still signs in" } else { "is green and dead" }
                ));
            }
            refusals += usize::from(must_end);
        }
        Ok(refusals)
    }
}

fn check_rights(Login { user, rights, .. }: &Login) -> Result<(), String> {
    let Some(Rights::Confined(count)) = *rights else { return run(user, "orders", "SELECT 1").map(drop) };
    let (allowed, denied) = STATEMENTS.split_at(count);
    allowed.iter().try_for_each(|statement| run(user, "orders", statement).map(drop))?;
    denied.iter().try_for_each(|statement| is_denied(user, "orders", statement))?;
    is_denied(user, "hr", "SELECT 1")
}
