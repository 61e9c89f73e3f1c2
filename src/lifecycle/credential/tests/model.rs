//! A cluster, a back end and providers, reduced to what they do with one password. A provider's pass has the same
//! reads and writes, in the same order, as the controller's. All decisions are the real state machine's.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::{
    api::{self, CredentialRecord, Place, Sensitive},
    lifecycle::{Reason, credential::*},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    /// No `rotation`: a new password replaces the old one.
    OnePassword,
    /// The same, and a password that has been set before is refused.
    NoReuse,
    /// As PostgreSQL.
    TwoLogins,
    /// As MySQL.
    DualPassword,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Refusal,
    LostReply,
    /// The back end takes the write as an operation, which runs on after the call.
    SlowOperation,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Status {
    record: Option<CredentialRecord>,
    is_ready: bool,
    has_operation: bool,
    lock: Option<Holder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Holder {
    Provider(usize),
    /// It has crashed, and the lock has stopped changing for long enough.
    Gone,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Secrets {
    staged: Option<CredentialValue>,
    published: Option<CredentialValue>,
}

/// A write to the back end, which has two places for a password.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Write {
    Set(usize, Sensitive),
    SetAndKeepCurrent(Sensitive),
    Clear(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    ReadStatus,
    Observe,
    Lock,
    ConfirmSecrets,
    Stage(CredentialValue),
    Publish(CredentialValue),
    Unstage,
    SayReady,
    SaveStatus,
    Send(Write),
    SaveAndUnlock,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Pass {
    actions: VecDeque<Action>,
    secrets: Secrets,
    request: u8,
    stored: Status,
    draft: Status,
    has_lock: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    engine: Engine,
    uses_lock: bool,
    passwords: [Option<Sensitive>; 2],
    used: Vec<Sensitive>,
    operation: Option<Write>,
    has_operation_failed: bool,
    status: Status,
    secrets: Secrets,
    pub request: u8,
    pub hours: i64,
    times_staged: u8,
    passes: [Pass; 2],
}

impl World {
    /// With a first password that has been set and published.
    pub fn new(engine: Engine, uses_lock: bool) -> Self {
        let first = CredentialValue {
            rotated_for: Some("0".into()),
            ..CredentialValue::new("first".into(), "".into())
        };
        let state = State { phase: state::Phase::Settled(first.id()), ..State::default() };
        let mut world = Self {
            engine,
            uses_lock,
            passwords: [Some(first.value.clone()), None],
            used: vec![first.value.clone()],
            operation: None,
            has_operation_failed: false,
            status: Status { record: state.record(&Place::default()), is_ready: true, ..Status::default() },
            secrets: Secrets { staged: None, published: Some(first) },
            request: 0,
            hours: 0,
            times_staged: 0,
            passes: Default::default(),
        };
        world.settle();
        World { hours: 0, ..world }
    }

    fn overlaps(&self) -> bool {
        matches!(self.engine, Engine::TwoLogins | Engine::DualPassword)
    }

    /// With an overlap the published password never fails. Without one it may, while the resource is not Ready.
    pub fn keeps_its_promise(&self) -> bool {
        let Some(CredentialValue { value, turn, .. }) = &self.secrets.published else { return false };
        let works = match self.engine {
            Engine::TwoLogins => self.passwords[*turn as usize % 2].as_ref() == Some(value),
            _ => self.passwords.contains(&Some(value.clone())),
        };
        works || !self.overlaps() && !self.status.is_ready
    }

    /// Whether the last request has been answered, and no password works but the published one.
    pub fn is_settled(&self) -> bool {
        let Secrets { staged: None, published: Some(published) } = &self.secrets else { return false };
        self.status.is_ready
            && published.rotated_for == Some(self.request.to_string())
            && self.passwords.iter().flatten().all(|it| *it == published.value)
    }

    /// Lets one provider make some passes with no fault, while time goes by.
    pub fn settle(&mut self) {
        (0..2).for_each(|provider| self.crash(provider));
        for _ in 0..4 {
            self.end_operation(true);
            self.act(0, None);
            while !self.is_idle(0) {
                self.act(0, None);
            }
            self.hours += 2;
        }
    }

    pub fn is_idle(&self, provider: usize) -> bool {
        self.passes[provider].actions.is_empty()
    }

    pub fn can_meet(&self, provider: usize, fault: Fault) -> bool {
        use Action::*;
        match self.passes[provider].actions.front() {
            Some(Send(_)) => true,
            Some(Lock | Stage(_) | Publish(_) | Unstage | SaveStatus | SaveAndUnlock) => {
                fault != Fault::SlowOperation
            }
            _ => false,
        }
    }

    pub fn crash(&mut self, provider: usize) {
        self.passes[provider] = Pass::default();
        if self.status.lock == Some(Holder::Provider(provider)) {
            self.status.lock = Some(Holder::Gone);
        }
    }

    pub fn end_operation(&mut self, succeeds: bool) {
        if let Some(write) = self.operation.take() {
            self.has_operation_failed = !succeeds;
            if succeeds {
                self.land(write);
            }
        }
    }

    fn land(&mut self, write: Write) {
        match write {
            Write::Set(place, value) => self.passwords[place] = Some(value),
            Write::SetAndKeepCurrent(value) => self.passwords = [Some(value), self.passwords[0].take()],
            Write::Clear(place) => self.passwords[place] = None,
        }
        if self.engine == Engine::NoReuse {
            self.used.extend(self.passwords[0].clone());
        }
    }

    /// The provider's next read or write. Whatever fails ends the pass, which still tries to store its status.
    pub fn act(&mut self, provider: usize, fault: Option<Fault>) {
        let mut pass = std::mem::take(&mut self.passes[provider]);
        let Some(action) = pass.actions.pop_front() else {
            // Any time may go by before the next action, so these may be from a cache that is behind.
            let (secrets, actions) = (self.secrets.clone(), [Action::ReadStatus, Action::Observe].into());
            self.passes[provider] = Pass { secrets, actions, ..Pass::default() };
            return;
        };
        let (mut before, is_last) =
            (pass.clone(), matches!(action, Action::SaveAndUnlock | Action::ReadStatus));
        if matches!(action, Action::Lock | Action::ConfirmSecrets) {
            before.draft = before.stored.clone();
        }
        let is_done = fault != Some(Fault::Refusal) && self.carry_out(provider, &mut pass, action, fault);
        if !is_done || fault == Some(Fault::LostReply) {
            pass =
                Pass { actions: (!is_last).then_some(Action::SaveAndUnlock).into_iter().collect(), ..before };
        }
        if !pass.actions.is_empty() {
            self.passes[provider] = pass;
        }
    }

    fn carry_out(&mut self, provider: usize, pass: &mut Pass, action: Action, fault: Option<Fault>) -> bool {
        let own = Some(Holder::Provider(provider));
        match action {
            Action::ReadStatus => {
                (pass.stored, pass.draft, pass.request) =
                    (self.status.clone(), self.status.clone(), self.request);
                return [None, Some(Holder::Gone), own].contains(&self.status.lock);
            }
            Action::Observe => self.absorb(provider, pass, None),
            Action::Lock => return self.save(pass, Status { lock: own, ..pass.stored.clone() }),
            Action::ConfirmSecrets => return pass.secrets == self.secrets,
            Action::SayReady => pass.draft.is_ready = true,
            Action::SaveStatus => {
                return self.save(pass, Status { lock: own.filter(|_| pass.has_lock), ..pass.draft.clone() });
            }
            Action::SaveAndUnlock => return self.save(pass, Status { lock: None, ..pass.draft.clone() }),
            Action::Stage(value) => {
                self.times_staged += u8::from(self.secrets.staged == pass.secrets.staged);
                return replace(&mut self.secrets.staged, &mut pass.secrets.staged, Some(value));
            }
            Action::Publish(value) => {
                return replace(&mut self.secrets.published, &mut pass.secrets.published, Some(value));
            }
            Action::Unstage => return replace(&mut self.secrets.staged, &mut pass.secrets.staged, None),
            // The back end takes one operation at a time.
            Action::Send(_) if self.operation.is_some() => return false,
            Action::Send(write) => self.send(provider, pass, write, fault == Some(Fault::SlowOperation)),
        }
        true
    }

    fn save(&mut self, pass: &mut Pass, status: Status) -> bool {
        if !self.uses_lock {
            pass.stored = self.status.clone();
        }
        status == pass.stored || replace(&mut self.status, &mut pass.stored, status)
    }

    fn send(&mut self, provider: usize, pass: &mut Pass, write: Write, is_slow: bool) {
        let reply = match &write {
            Write::Set(_, value) if self.engine == Engine::NoReuse && self.used.contains(value) => {
                let refusal = CredentialReply::RefusedAsUsed(Reason::InvalidSpec.because("used"));
                return self.absorb(provider, pass, Some(refusal));
            }
            Write::Clear(_) => CredentialReply::RetiredOthers,
            _ => CredentialReply::Sent,
        };
        // The first of two writes is waited for.
        let is_first_of_two = !pass.actions.is_empty();
        if is_slow && !is_first_of_two {
            (self.operation, pass.draft.has_operation) = (Some(write), true);
        } else {
            self.land(write);
        }
        if !is_first_of_two {
            self.absorb(provider, pass, Some(reply));
        }
    }

    /// Plans what the controller does with the outcome of a call.
    fn absorb(&self, provider: usize, pass: &mut Pass, reply: Option<CredentialReply>) {
        let operation = match (pass.draft.has_operation, self.operation.is_some()) {
            (true, true) => Operation::Running,
            (true, false) if self.has_operation_failed => Operation::Failed,
            _ => Operation::Idle,
        };
        let may_write = reply.is_none() && operation == Operation::Idle;
        let seen =
            Seen { reply, operation, object: Some(CredentialClues::default()), has_just_been_created: false };
        let fresh = CredentialValue::new(format!("{provider}-{}", self.times_staged).into(), "".into());
        let (state, mut secrets) =
            (State::read(pass.draft.record.clone(), &Place::default()), pass.secrets.clone());
        let (state, next) = step(&state, &self.wish(pass, &secrets), &seen, fresh, self.now()).unwrap();
        pass.draft.record = state.record(&Place::default());
        pass.draft.has_operation = operation == Operation::Running;
        pass.draft.is_ready &= matches!(next, Next::Publish { .. });
        match next {
            Next::Stage { value, .. } => {
                self.lock(pass);
                secrets.staged = Some(value.clone());
                pass.actions.push_back(Action::Stage(value));
            }
            Next::Publish { value, .. } => {
                if secrets.published.as_ref().map(|it| &it.value) != Some(&value.value) {
                    self.lock(pass);
                }
                pass.actions.extend(
                    (secrets.published.as_ref() != Some(&value)).then(|| Action::Publish(value.clone())),
                );
                pass.actions
                    .extend(secrets.staged.take_if(|it| it.value == value.value).map(|_| Action::Unstage));
                pass.actions.push_back(Action::SayReady);
                secrets.published = Some(value);
            }
            _ => {}
        }
        let writes = self.writes_for(order(&state, &self.wish(pass, &secrets), self.now()));
        if may_write && !writes.is_empty() {
            self.lock(pass);
            pass.actions.push_back(Action::SaveStatus);
            pass.actions.extend(writes.into_iter().map(Action::Send));
        } else {
            pass.actions.push_back(Action::SaveAndUnlock);
        }
    }

    fn lock(&self, pass: &mut Pass) {
        if self.uses_lock && !std::mem::replace(&mut pass.has_lock, true) {
            pass.actions.extend([Action::Lock, Action::ConfirmSecrets]);
        }
    }

    /// What a User sends for an order.
    fn writes_for(
        &self,
        CredentialOrder { value, turn, predecessor, task, .. }: CredentialOrder,
    ) -> Vec<Write> {
        let (Some(value), Some(task)) = (value, task) else { return Vec::new() };
        let place = if self.engine == Engine::TwoLogins { turn as usize % 2 } else { 0 };
        match (task, predecessor) {
            (CredentialTask::RetireOthers, _) => vec![Write::Clear(1 - place)],
            (_, Some(old)) if self.engine == Engine::DualPassword => {
                vec![Write::Set(0, old), Write::SetAndKeepCurrent(value)]
            }
            _ => vec![Write::Set(place, value)],
        }
    }

    fn wish(&self, pass: &Pass, Secrets { staged, published }: &Secrets) -> Wish {
        Wish {
            offer: Offer::Generated { staged: staged.clone(), published: published.clone() },
            rotation: self.overlaps().then(|| api::parse("", &json!({})).unwrap()),
            rotate_request: Some(pass.request.to_string()),
            may_update: true,
            ..Wish::default()
        }
    }

    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_hours(self.hours)
    }
}

/// A write that fails unless the object is as it was read.
fn replace<T: Clone + PartialEq>(object: &mut T, as_read: &mut T, new: T) -> bool {
    let is_unchanged = object == as_read;
    if is_unchanged {
        (*object, *as_read) = (new.clone(), new);
    }
    is_unchanged
}
