//! Takes the credential's state machine through one call: from the request to an order, and into the outcome.

use jiff::Timestamp;

use crate::{
    api::{self, CredentialRecord, Place, Policy, Resource, Rotation, annotation},
    lifecycle::{
        self, Credential, CredentialOrder, CredentialReply, CredentialRule, CredentialTask, CredentialValue,
        Kind, Offer, Outcome, Owner, Readiness, Request, Result, Warning,
        credential::{self, Next, Operation, Past, Phase, Seen, State, Wish},
        random_hex,
    },
};

pub struct Machine {
    rule: &'static CredentialRule,
    /// The outside object that the resource means.
    place: Place,
    state: State,
    wish: Wish,
    was_being_created: bool,
}

impl Machine {
    /// `None` for a kind without a credential.
    pub fn new(kind: &Kind, request: &Request, realm: Option<&str>) -> Option<Self> {
        let (rule, resource) = (kind.about.credential.as_ref()?, &request.resource);
        let mut place = kind.place(resource, realm);
        place.name = place.name.or_else(|| {
            kind.about.default_name.of(resource, &Owner::of(resource, &request.connection.config))
        });
        let field =
            (rule.secret_ref_field)(&resource.spec.for_provider).filter(|_| !resource.is_terminating());
        let wish = Wish {
            name: rule.name,
            field: field.unwrap_or(rule.name),
            offer: if field.is_some() { request.credential.clone() } else { Offer::None },
            rotation: api::parse("", resource.spec.field("rotation")).ok(),
            rotate_request: resource.annotation(annotation::ROTATE).map(Into::into),
            may_create: resource.may(Policy::Create),
            may_update: resource.may(Policy::Update),
            past: past_of(resource, rule, request.connection.config.control_plane_id.is_some()),
        };
        let state = State::read(resource.status.credential(rule.name), &place);
        Some(Self { rule, place, state, wish, was_being_created: !resource.status.is_created() })
    }

    pub fn order(&self) -> CredentialOrder {
        credential::order(&self.state, &self.wish, Timestamp::now())
    }

    pub fn is_generated(&self) -> bool {
        self.wish.is_generated()
    }

    /// Whether the order is to replace a published credential, or to end one that has been replaced.
    pub fn is_rotating(&self) -> bool {
        let is_replacing =
            matches!(self.wish.offer, Offer::Generated { staged: Some(_), published: Some(_) });
        self.order().task.is_some_and(|task| is_replacing || task == CredentialTask::RetireOthers)
    }

    /// Records what the call has done with the credential, and tells the caller what comes next.
    pub fn advance(self, reply: Option<CredentialReply>, outcome: &mut Outcome) -> Result<()> {
        let CredentialRule { name, generate, reset_reason, .. } = *self.rule;
        let operation = match (&outcome.failure, &outcome.resource.status.operation) {
            (Some(_), _) => Operation::Failed,
            (None, Some(_)) => Operation::Running,
            (None, None) => Operation::Idle,
        };
        let object = outcome.observation.state().map(|state| state.credential);
        let has_just_been_created = self.was_being_created && outcome.observation.is_whole();
        let seen = Seen { reply, operation, object, has_just_been_created };
        let fresh = CredentialValue::new(generate()?.into(), random_hex(8)?);
        let (state, next) = credential::step(&self.state, &self.wish, &seen, fresh, Timestamp::now())?;

        if let Some(record) = state.record(&self.place) {
            let earlier = outcome.resource.status.credential(name).unwrap_or_default();
            let record = with_last_change(record, earlier, &self.state.phase, &state.phase);
            outcome.resource.status.set_credential(name, record);
        }
        let is_staged = matches!(next, Next::Stage { .. });
        if is_staged || self.wish.is_generated() && self.wish.may_create && !outcome.exists() {
            outcome.resource.annotate(&annotation::of_credential(name), annotation::GENERATED);
        }
        let word = outcome.resource.annotation(&annotation::of_credential(name));
        if word == Some(annotation::ALREADY_SET) && state.phase.id().is_some() {
            outcome.resource.annotate(annotation::TAKEN_ON_TRUST, name);
        }
        match seen.reply {
            Some(CredentialReply::RetiredOthers) => outcome.done.push(format!("retire the old {name}")),
            Some(CredentialReply::RefusedAsUsed(_)) if is_staged => {}
            Some(_) => {
                outcome.sent.push(name.into());
                outcome.done.push(format!("set the {name}"));
            }
            None => {}
        }
        let (being_set, set_it) = (format!("its {name} is being set"), Some(format!("set the {name}")));
        match next {
            Next::Nothing => {}
            Next::Stage { value, warning } => {
                outcome.credential = Some(Credential::Staged(value));
                outcome
                    .warnings
                    .extend(warning.map(|message| Warning { reason: reset_reason.into(), message }));
                withhold(outcome, being_set, set_it);
            }
            Next::Set => withhold(outcome, being_set, set_it),
            Next::Wait => withhold(outcome, being_set, None),
            Next::Withhold(why) => withhold(outcome, why, None),
            Next::Publish { value, look_again_at } => {
                // The kind may hold back the connection details that the value would be among.
                let has_details = |it: &&mut lifecycle::State| {
                    it.readiness == Readiness::Ready || !it.connection_details.is_empty()
                };
                if let Some(object) = outcome.observation.state_mut().filter(has_details) {
                    object.look_again_in(Rotation::time_until([look_again_at]));
                    outcome.credential = Some(Credential::Applied(value));
                }
            }
        }
        if let Some((retirement, object)) = state.retirement.zip(outcome.observation.state_mut()) {
            let wait = Rotation::time_until([Some(retirement.at)]);
            object.chores.extend(wait.is_none().then(|| format!("retire the old {name}")));
            object.look_again_in(wait);
        }
        Ok(())
    }
}

/// A value that is set again, as after a restore, is no change. Nor is one that the user says was there already.
fn with_last_change(
    record: CredentialRecord,
    earlier: CredentialRecord,
    from: &Phase,
    to: &Phase,
) -> CredentialRecord {
    let is_new = from != to && to.id().is_some_and(|id| Some(id) != earlier.last_settled.as_ref());
    let changed_at = (is_new && *from != Phase::Unset).then(Timestamp::now).or(earlier.changed_at);
    let last_settled =
        to.id().filter(|_| is_new && matches!(to, Phase::Settled(_))).cloned().or(earlier.last_settled);
    CredentialRecord { changed_at, last_settled, ..record }
}

fn past_of(resource: &Resource, rule: &CredentialRule, has_control_plane_id: bool) -> Past {
    match resource.annotation(&annotation::of_credential(rule.name)) {
        Some(annotation::GENERATED) => Past::Generated,
        // The user's word counts at first sight only, so a later value is set.
        Some(annotation::ALREADY_SET)
            if resource.status.at_provider.is_none()
                && resource.annotation(annotation::TAKEN_ON_TRUST).is_none() =>
        {
            Past::AlreadySet
        }
        // The namespace that it comes from knows the credential, and must have no way in.
        _ if resource.moved_from().is_some_and(|old| old.namespace != resource.namespace()) => {
            Past::Generated
        }
        _ if has_control_plane_id && resource.external_name().is_none() => Past::MayBeRebuilt,
        _ => Past::Unknown,
    }
}

/// Keeps the connection details from the caller, since the credential in them may not work.
fn withhold(outcome: &mut Outcome, why: String, chore: Option<String>) {
    let Some(state) = outcome.observation.state_mut() else { return };
    state.chores.extend(chore);
    state.connection_details.clear();
    if state.readiness == Readiness::Ready {
        state.readiness = Readiness::NotReady(why);
    }
}
