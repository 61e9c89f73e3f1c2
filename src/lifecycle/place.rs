//! What has been seen is not made again by accident.
//!
//! An empty database under a green condition is a wrong result. So the status records where the outside object
//! was last seen, and when it is not found, that decides whether it may be made. A restore may lose the status, so the
//! annotations also show that there was an object.

use serde_json::Value;

use super::{DefaultName, Error, Kind, Outcome, Reason, Tag};
use crate::api::{
    Condition, CredentialRecord, OnVanished, Place, Policy, Resource, Sighting, Status, annotation,
};

/// Whether what an object lives in, or refers to, is where the spec says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parent {
    Found,
    Missing,
}

impl Kind {
    /// Why an outside object that is not found will not be made. `address` is that of its config's back end.
    pub fn halt(&self, resource: &Resource, address: Option<&str>) -> Option<Error> {
        self.halt_given(resource, address, Parent::Found)
    }

    pub(super) fn halt_given(
        &self,
        resource: &Resource,
        address: Option<&str>,
        parent: Parent,
    ) -> Option<Error> {
        let seen = self.last_seen(resource).or_else(|| self.sighting_in_annotations(resource, address));
        let seen = seen.filter(|_| !resource.asks_to_recreate())?;
        let recreate = format!("give the annotation {} a new value", annotation::RECREATE);
        if let Some(places) = self.lost_by_moving(resource, address, parent) {
            let remedy = format!(
                "undo the edit to its name, its referent or its config, or to make a new one there, {recreate}"
            );
            return Some(Reason::Moved.because(format!("{places}, where it is not found; {remedy}")));
        }
        let is_loss =
            seen.holds_data && !seen.unfinished && resource.spec.on_vanished != Some(OnVanished::Recreate);
        let way_back = self.about.data.as_ref().filter(|_| is_loss)?.way_back;
        let remedy = format!("{way_back}; or delete this resource; or to make a new one, {recreate}");
        Some(Reason::Vanished.because(format!("{} existed and is gone; {remedy}", seen.place)))
    }

    /// The name of what holds data is stored only once the object has been seen. So a name that is a mark shows that
    /// there was an object. For any other name, an annotation says so.
    fn sighting_in_annotations(&self, resource: &Resource, address: Option<&str>) -> Option<Sighting> {
        // Earlier releases stored the name before a create, which may still be failing.
        let is_being_made = resource
            .status
            .conditions
            .get(Condition::READY)
            .is_some_and(|it| it.reason == Condition::CREATING);
        let has_existed = self.is_named_by_mark(resource) && !is_being_made
            || resource.annotation(annotation::SEEN) == Some(&self.place_in_words(resource));
        let holds_data = self.holds_data(resource);
        (has_existed && holds_data).then(|| Sighting {
            place: self.place(resource, address),
            holds_data,
            unfinished: false,
        })
    }

    /// Whether nothing shows that the resource has had a whole object before. Only what can hold data is born with
    /// values that no spec has asked for.
    pub(super) fn may_be_in_the_making(&self, resource: &Resource, address: Option<&str>) -> bool {
        self.about.data.is_some()
            && match &resource.status.last_seen {
                Some(seen) => seen.unfinished || resource.status.at_provider.is_none(),
                None => self.sighting_in_annotations(resource, address).is_none(),
            }
    }

    fn is_named_by_mark(&self, resource: &Resource) -> bool {
        matches!(self.about.default_name, DefaultName::Tagged(_))
            && resource.external_name().is_some_and(|name| Tag::in_mark(name).is_some())
    }

    /// Whether the provider may have chosen the external name, so that no manifest has it.
    pub fn may_have_chosen_name(&self, resource: &Resource) -> bool {
        let makes_up_names =
            matches!(self.about.default_name, DefaultName::Tagged(_)) && resource.may(Policy::Create);
        // A key's name is its id, which changes with each rotation and is no mark.
        makes_up_names && (self.is_named_by_mark(resource) || !self.holds_data(resource))
            || resource.has_inherited_name()
    }

    /// It differs for a manifest that has been copied to ask for another object.
    fn place_in_words(&self, resource: &Resource) -> String {
        let place = self.place(resource, None);
        Place { name: place.name.or(Some(resource.name().into())), ..place }.to_string()
    }

    /// Has the annotations show that the object which the spec means has existed.
    pub fn annotate_as_seen(&self, resource: &mut Resource) {
        if self.holds_data(resource) && !self.is_named_by_mark(resource) {
            resource.annotate(annotation::SEEN, self.place_in_words(resource));
        }
    }

    /// For an object that is gone on purpose, and will not be missed.
    pub(super) fn forget_sighting(&self, resource: &mut Resource) {
        let is_name_a_sign = self.holds_data(resource) && self.is_named_by_mark(resource);
        let is_sign =
            |key: &str| key == annotation::SEEN || is_name_a_sign && key == annotation::EXTERNAL_NAME;
        resource.metadata.annotations.iter_mut().for_each(|all| all.retain(|key, _| !is_sign(key)));
        resource.status.last_seen = None;
    }

    /// Whether a first create could leave behind the data of an earlier resource of the same name. An object that the
    /// manifest names is found without a search.
    pub(super) fn may_have_predecessor(&self, resource: &Resource) -> bool {
        self.holds_data(resource)
            && self.last_seen(resource).is_none()
            && resource.external_name().is_none()
            && resource.may(Policy::Create)
            && !resource.asks_to_recreate()
            && !resource.is_terminating()
    }

    /// Why a resource whose outside object is not found may not go: the real one lives on elsewhere.
    pub(super) fn deletion_block(
        &self,
        resource: &Resource,
        address: Option<&str>,
        parent: Parent,
    ) -> Option<Error> {
        let places =
            self.lost_by_moving(resource, address, parent).filter(|_| resource.may(Policy::Delete))?;
        Some(Reason::DeletionBlocked.because(format!(
            "{places}, where it is not found; undo the edit to delete it, or keep it by taking Delete out of \
             spec.managementPolicies"
        )))
    }

    /// Names both places, if the spec's is not where the object was last seen.
    pub fn displacement(&self, resource: &Resource, address: Option<&str>) -> Option<String> {
        let (seen, now) = (self.last_seen(resource)?.place, self.place(resource, address));
        seen.differs_from(&now).then(|| format!("it was last seen as {seen}, and the spec now means {now}"))
    }

    /// Whether its external name has been edited, and the object has not been found under the new one.
    pub fn is_renamed_since_seen(&self, resource: &Resource) -> bool {
        let seen = resource.status.last_seen.as_ref().and_then(|seen| seen.place.name.as_ref());
        seen.is_some_and(|name| Some(name) != self.place(resource, None).name.as_ref())
    }

    /// For an object that has gone. If it comes back it is from a backup, with the credential of that time.
    pub fn doubt_credential(&self, status: &mut Status) {
        self.edit_credential_record(status, |record| CredentialRecord { id: String::new(), ..record });
    }

    /// The provider itself has ended the credential, so it is set again even on an object that the provider did not make.
    /// A resource that has never had one gets a new one, unlike one that adopts an object in use.
    pub fn note_credential_locked(&self, resource: &mut Resource) {
        self.edit_credential_record(&mut resource.status, |record| CredentialRecord {
            id: String::new(),
            set_at: None,
            set_for: None,
            ..record
        });
        let key = self.about.credential.as_ref().map(|rule| annotation::of_credential(rule.name));
        if let Some(key) =
            key.filter(|key| resource.annotation(key).is_none() && resource.may(Policy::Update))
        {
            resource.annotate(&key, annotation::GENERATED);
        }
    }

    fn edit_credential_record(
        &self,
        status: &mut Status,
        edit: impl FnOnce(CredentialRecord) -> CredentialRecord,
    ) {
        if let Some(rule) = &self.about.credential
            && let Some(record) = status.credential(rule.name)
        {
            status.set_credential(rule.name, edit(record));
        }
    }

    /// The same as [`Self::displacement`], unless the object may simply be made at the new place: it holds no
    /// data, keeps its name, and follows a parent that is there.
    fn lost_by_moving(&self, resource: &Resource, address: Option<&str>, parent: Parent) -> Option<String> {
        let seen = self.last_seen(resource)?;
        let has_parent = self.about.references.iter().any(|it| resource.referent(it.field).is_some());
        let keeps_name = seen.place.name.is_none() || seen.place.name == self.place(resource, address).name;
        let follows_parent = !seen.holds_data && keeps_name && has_parent && parent == Parent::Found;
        self.displacement(resource, address).filter(|_| !follows_parent)
    }

    /// Whether deleting it loses data, by what was observed if anything was.
    pub fn holds_data(&self, resource: &Resource) -> bool {
        match (&resource.status.at_provider, &resource.status.last_seen) {
            (Some(observed), _) => self.holds_data_given(observed),
            (None, Some(seen)) => seen.holds_data,
            (None, None) => self.holds_data_given(&resource.spec.for_provider),
        }
    }

    /// `fields` is an `atProvider` or a `forProvider`.
    pub fn holds_data_given(&self, fields: &Value) -> bool {
        self.about.data.as_ref().is_some_and(|data| (data.is_held)(fields))
    }

    /// Where the spec says that the object is.
    pub(super) fn place(&self, resource: &Resource, address: Option<&str>) -> Place {
        let lasting = |name: &str| (self.about.lasting_name)(name).to_owned();
        let parents = self.about.references.iter().filter(|reference| reference.is_parent());
        let parents: Vec<_> =
            parents.filter_map(|it| Some(lasting(&resource.referent(it.field)?.value))).collect();
        // A default name from a tag is the resource's own wherever it is, and is left unsaid.
        let default_name = matches!(self.about.default_name, DefaultName::ResourceName)
            .then(|| resource.default_name().into());
        Place {
            backend: address.map(Into::into),
            parent: (!parents.is_empty()).then(|| parents.join(Place::AND)),
            name: resource.external_name().map(lasting).or(default_name),
        }
    }

    /// Records where a call has found the object. `is_new` says that the call was the one to make it.
    pub(super) fn record_sighting(&self, outcome: &mut Outcome, address: Option<&str>, is_new: bool) {
        if !outcome.exists() {
            return;
        }
        let resource = &mut outcome.resource;
        let is_created = outcome.observation.is_whole() || !is_new && resource.status.is_created();
        resource.status.last_seen = Some(Sighting {
            place: self.place(resource, address),
            holds_data: self.holds_data(resource),
            unfinished: !is_created,
        });
        if is_created {
            self.annotate_as_seen(resource);
        }
        // A request counts once, and one that was not needed must not lie in wait for a later accident.
        if let Some(request) = resource.annotation(annotation::RECREATE) {
            resource.status.last_handled_recreate = Some(request.into());
        }
    }
}
