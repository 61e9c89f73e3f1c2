//! Who an outside object belongs to.
//!
//! Creating outside and recording inside are two writes, and a crash can fall between them. So the outside
//! object carries the proof: a tag of 14 hex digits for the namespace and 10 for the resource.

use std::fmt::{self, Display};

use super::{Error, Former, Reason, Result};
use crate::{
    api::{ConfigSpec, Resource},
    engine::digest,
};

const NAMESPACE_DIGITS: usize = 14;
const RESOURCE_DIGITS: usize = 10;
/// A bucket name holds 63 characters, and the tag and its hyphen take 25.
const MAX_STEM: usize = 38;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tag(String);

impl Tag {
    pub fn parse(text: &str) -> Option<Self> {
        let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        (is_hex && text.len() == NAMESPACE_DIGITS + RESOURCE_DIGITS).then(|| Self(text.into()))
    }

    /// The tag of a name that ends like a mark.
    pub fn in_mark(name: &str) -> Option<Self> {
        Self::parse(name.rsplit_once('-')?.1)
    }

    pub fn namespace_part(&self) -> &str {
        &self.0[..NAMESPACE_DIGITS]
    }
}

impl Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What an outside object's tags say to one resource, the closest tie first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Own,
    /// Made in this namespace for another UID, as after a restore.
    Namespace,
    Foreign,
    Unmarked,
}

#[derive(Clone, Debug)]
pub struct Owner {
    stem: String,
    /// The tag to mark with, then the one from before `controlPlaneId` was set.
    tags: Vec<Tag>,
    namespace_parts: Vec<String>,
    /// Of the namespace that the resource's object is being moved from.
    former_parts: Vec<String>,
    control_plane_id: Option<String>,
    may_adopt: bool,
    may_take_from_former: bool,
    admits_all: bool,
}

impl Owner {
    pub fn of(resource: &Resource, config: &ConfigSpec) -> Self {
        let mut owner = Self::of_namespace(resource.namespace(), config);
        let by_name = config.control_plane_id.iter().map(|id| Some(format!("{id}/{}", resource.name())));
        let by_uid = resource.metadata.uid.clone().filter(|uid| !uid.is_empty());
        let tags =
            owner.namespace_parts.iter().zip(by_name.chain([by_uid])).filter_map(|(part, identity)| {
                Some(Tag(format!("{part}{}", digest::short(identity?, RESOURCE_DIGITS))))
            });
        owner.tags = tags.collect();
        owner.stem = stem(resource.name());
        owner
    }

    /// Stands for a whole namespace: nothing is its own, and all that was made there is close.
    pub fn of_namespace(namespace: &str, config: &ConfigSpec) -> Self {
        Self::new(namespace, config.control_plane_id.clone(), config.allow_adoption)
    }

    /// The same, under this owner's config.
    pub(super) fn for_namespace(&self, namespace: &str) -> Self {
        Self::new(namespace, self.control_plane_id.clone(), self.may_adopt)
    }

    fn new(namespace: &str, control_plane_id: Option<String>, may_adopt: bool) -> Self {
        Self {
            stem: String::new(),
            tags: Vec::new(),
            namespace_parts: namespace_parts(namespace, control_plane_id.as_deref()),
            former_parts: Vec::new(),
            control_plane_id,
            may_adopt,
            may_take_from_former: false,
            admits_all: false,
        }
    }

    pub(super) fn admitting_all(self, admits_all: bool) -> Self {
        Self { admits_all, ..self }
    }

    pub fn succeeding(self, former: Option<&Former>, resource: &Resource) -> Self {
        let Some(former) = former.filter(|it| it.namespace != resource.namespace()) else { return self };
        Self {
            former_parts: namespace_parts(&former.namespace, self.control_plane_id.as_deref()),
            may_take_from_former: resource.external_name() == Some(&former.external_name),
            ..self
        }
    }

    pub fn is_moving_in(&self) -> bool {
        !self.former_parts.is_empty()
    }

    /// Whether `tag` is of the namespace that the object is being moved from, and so has to go.
    pub fn is_former(&self, tag: &Tag) -> bool {
        self.former_parts.iter().any(|part| tag.0.starts_with(part))
    }

    /// How the marks start that this namespace gives to resources of this name, whatever their UIDs.
    pub fn start_of_marks(&self) -> String {
        format!("{}-{}", self.stem, self.namespace_parts[0])
    }

    /// Whether the resource may be known by `name`, though no manifest has it and no search for predecessors finds it.
    /// That is so after a rename, and for a mark from before `controlPlaneId` was set.
    pub fn would_lose_track_of(&self, name: &str, resource: &Resource) -> bool {
        (Tag::in_mark(name).is_some() || resource.has_inherited_name())
            && !name.starts_with(&self.start_of_marks())
    }

    pub fn tags(&self) -> &[Tag] {
        &self.tags
    }

    pub fn tag(&self) -> Result<&Tag> {
        let missing =
            || Error::invalid("metadata.uid", "is required, since ownership marks are made from it");
        self.tags.first().ok_or_else(missing)
    }

    /// `<name>-<tag>`, which is also the default name of a bucket or an instance.
    pub fn mark(&self) -> Result<String> {
        Ok(format!("{}-{}", self.stem, self.tag()?))
    }

    /// Every mark that this resource may have left.
    pub fn marks(&self) -> impl Iterator<Item = String> {
        self.tags.iter().map(|tag| format!("{}-{tag}", self.stem))
    }

    /// Whether its mark is from a UID, so that nothing older than the resource can carry it.
    pub fn is_unique(&self) -> bool {
        self.control_plane_id.is_none()
    }

    pub fn standing(&self, tags: &[Tag]) -> Standing {
        let of_tag = |tag: &Tag| match tag {
            _ if self.tags.contains(tag) => Standing::Own,
            _ if self.namespace_parts.iter().any(|part| tag.0.starts_with(part)) => Standing::Namespace,
            _ => Standing::Foreign,
        };
        tags.iter().map(of_tag).min().unwrap_or(Standing::Unmarked)
    }

    /// Whether `tag` was made in `namespace` of this control plane.
    pub fn is_from(&self, tag: &Tag, namespace: &str) -> bool {
        let parts = namespace_parts(namespace, self.control_plane_id.as_deref());
        parts.iter().any(|part| tag.0.starts_with(part))
    }

    /// The ownership table. `is_named` says that the resource asked for this object by its external name.
    pub fn admit(&self, what: impl Display, tags: &[Tag], is_named: bool) -> Result<()> {
        let problem = match self.standing(tags) {
            _ if self.admits_all => return Ok(()),
            Standing::Own => return Ok(()),
            Standing::Foreign if self.may_take_from_former && tags.iter().any(|it| self.is_former(it)) => {
                return Ok(());
            }
            Standing::Foreign => "belongs to another namespace or cluster; choose another name",
            Standing::Namespace if !is_named => {
                "exists already and was made for another resource of this namespace; choose another name, or to \
                 take it, give its name in the annotation crossplane.io/external-name"
            }
            _ if !is_named => "exists already and was not made for this resource; choose another name",
            Standing::Unmarked if !self.may_adopt => {
                "has no owner's mark; set allowAdoption in the provider config to take it over"
            }
            Standing::Namespace | Standing::Unmarked => return Ok(()),
        };
        Err(Reason::Conflict.because(format!("{what} {problem}")))
    }

    /// The same table, for an object that a resource refers to.
    pub fn admit_referent(&self, what: impl Display, tags: &[Tag]) -> Result<()> {
        self.admit(&what, tags, true).map_err(|error| match self.standing(tags) {
            Standing::Foreign => Reason::NotAllowed.because(format!(
                "{what} belongs to another namespace or cluster; refer to its resource, with its owner's consent"
            )),
            _ => Reason::NotAllowed.because(error.message),
        })
    }

    /// Refuses a chosen name that would pass for another namespace's mark.
    pub fn check_not_forged(&self, field: &str, name: &str) -> Result<()> {
        if !self.admits_all && self.standing(Tag::in_mark(name).as_slice()) == Standing::Foreign {
            let problem =
                "ends in a hyphen and 24 hex digits, like another namespace's mark; choose another name";
            return Err(Error::invalid(field, problem));
        }
        Ok(())
    }
}

fn namespace_parts(namespace: &str, control_plane_id: Option<&str>) -> Vec<String> {
    let scoped = control_plane_id.map(|id| format!("{id}/{namespace}"));
    scoped
        .iter()
        .map(String::as_str)
        .chain([namespace])
        .map(|it| digest::short(it, NAMESPACE_DIGITS))
        .collect()
}

/// As much of an object's name as suits both a bucket and an instance.
fn stem(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_lowercase() && !c.is_ascii_digit());
    let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if !stem.starts_with(|c: char| c.is_ascii_lowercase()) {
        stem.insert(0, 's');
    }
    stem.truncate(MAX_STEM);
    stem.trim_end_matches('-').into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn owner(namespace: &str, uid: &str, id: Option<&str>) -> Owner {
        let metadata = json!({"namespace": namespace, "name": "photos", "uid": uid});
        let resource = serde_json::from_value(json!({"apiVersion": "", "kind": "", "metadata": metadata}));
        Owner::of(
            &resource.unwrap(),
            &ConfigSpec { control_plane_id: id.map(Into::into), ..Default::default() },
        )
    }

    /// The figures are `sha256sum`'s. Buckets in the field carry marks made this way.
    #[test]
    fn marks_never_change() {
        assert_eq!(owner("team-a", "uid-1", None).mark().unwrap(), "photos-96c2886c51d1df4a49acf8a6");
        assert_eq!(owner("team-a", "uid-1", Some("prod")).mark().unwrap(), "photos-29e591e90d55254ac68d7d83");
    }

    #[test]
    fn the_table_admits_exactly_its_rows() {
        let me = owner("team-a", "uid-1", None);
        let adopter = Owner { may_adopt: true, ..me.clone() };
        let (sibling, stranger) = (owner("team-a", "uid-2", None), owner("team-ab", "uid-1", None));
        for (tags, unnamed, named, adopting) in [
            (me.tags(), true, true, true),
            (sibling.tags(), false, true, true),
            (&[], false, false, true),
            (stranger.tags(), false, false, false),
        ] {
            assert_eq!(adopter.admit("it", tags, false).is_ok(), unnamed, "{tags:?}");
            assert_eq!(me.admit("it", tags, true).is_ok(), named, "{tags:?}");
            assert_eq!(adopter.admit("it", tags, true).is_ok(), adopting, "{tags:?}");
        }
    }

    #[test]
    fn a_control_plane_id_outlives_uids_and_keeps_clusters_apart() {
        let me = owner("team-a", "uid-1", Some("prod"));
        let standing = |other: Owner| me.standing(&other.tags()[..1]);
        assert_eq!(standing(owner("team-a", "uid-2", Some("prod"))), Standing::Own);
        assert_eq!(standing(owner("team-a", "uid-1", Some("staging"))), Standing::Foreign);
        assert_eq!(standing(owner("team-a", "uid-1", None)), Standing::Own);
        assert_eq!(standing(owner("team-a", "uid-2", None)), Standing::Namespace);
    }

    #[test]
    fn any_object_name_gives_a_usable_stem() {
        let long = format!("{}-b", "a".repeat(37));
        for (name, expected) in [("xn--a.b", "xn-a-b"), ("3d", "s3d"), ("", "s"), (&long, &long[..37])] {
            assert_eq!(stem(name), expected);
        }
    }
}
