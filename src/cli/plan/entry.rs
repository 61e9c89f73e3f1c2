//! What a plan says of one object.

use serde::Serialize;

use crate::{
    cluster::Key,
    engine::{Change, Impact},
    lifecycle::{
        Error,
        assess::{Action, Assessment, Hold, Remark, Write},
    },
};

/// How an entry is headed. The names are public, as `action` in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Heading {
    Create,
    /// A new resource whose outside object exists, or is named and has not been looked at.
    Adopt,
    /// A new resource that takes over the data of a deleted one.
    Restore,
    Update,
    /// It leaves its composite or the files, and the outside object goes with it.
    Delete,
    /// It leaves its composite or the files, and the outside object stays.
    Release,
    /// The API server would not take it, or the provider would not carry it out.
    Refused,
    /// It differs, and its policies, a pause or the brake leave it so.
    Drift,
    None,
}

impl Heading {
    pub fn is_change(self) -> bool {
        !matches!(self, Self::Drift | Self::None)
    }
}

pub struct Entry {
    pub key: Key,
    pub heading: Heading,
    pub changes: Vec<Change>,
    /// Work that no diff shows, in words.
    pub chores: Vec<String>,
    /// How it opens data, besides the `changes` that do.
    pub openings: Vec<String>,
    pub warnings: Vec<String>,
    pub refusal: Option<Error>,
    /// It is deleted with its data.
    pub loses_data: bool,
    /// It is dropped and holds data, which is deleted or not.
    pub leaves_data: bool,
    /// The resource whose data it takes over.
    pub continues: Option<Key>,
}

impl Entry {
    pub fn new(key: &Key, heading: Heading, changes: Vec<Change>) -> Self {
        let (chores, openings, warnings, refusal, loses_data, leaves_data, continues) = Default::default();
        Self {
            key: key.clone(),
            heading,
            changes,
            chores,
            openings,
            warnings,
            refusal,
            loses_data,
            leaves_data,
            continues,
        }
    }

    pub fn refused(key: &Key, refusal: Error, changes: Vec<Change>) -> Self {
        Self { refusal: Some(refusal), ..Self::new(key, Heading::Refused, changes) }
    }

    /// `edits` are those that no diff shows. `is_new` says that the cluster lacks the resource, and `is_seen` that
    /// its object is known to exist.
    pub fn of(key: &Key, assessment: Assessment, edits: &[Change], is_new: bool, is_seen: bool) -> Self {
        let mut entry = Self::new(key, Heading::None, edits.to_vec());
        entry.refusal = assessment.refusal().cloned();
        for finding in assessment.findings {
            match (finding.remark, finding.unless) {
                (Remark::Refusal(_), None) => {}
                (Remark::Refusal(error), Some(unless)) => {
                    entry.warnings.push(format!("unless {unless}, it is refused: {error}"));
                }
                (Remark::Chore(text), None) => entry.chores.push(text),
                (Remark::Chore(text), Some(unless)) => {
                    entry.chores.push(format!("{text} unless {unless}, which --refresh shows"));
                }
                (Remark::Warning(_), _) if finding.loses_data => entry.loses_data = finding.is_new,
                (Remark::Warning(text), _) => entry.warnings.push(text),
            }
        }
        let mut left = Vec::new();
        for difference in assessment.changes {
            let is_left = matches!(difference.hold, Some(Hold::Unmanaged | Hold::Braked));
            if is_left { &mut left } else { &mut entry.changes }.push(difference.change);
        }
        let is_idle = entry.changes.is_empty() && entry.chores.is_empty();
        entry.heading = match assessment.action {
            _ if entry.refusal.is_some() => Heading::Refused,
            Action::Write(Write::Delete | Write::DeleteOrElseUpdate) => Heading::Delete,
            Action::Release => Heading::Release,
            Action::Write(Write::Create) | Action::Wait if !is_seen => Heading::Create,
            _ if is_new => Heading::Adopt,
            _ if !is_idle => Heading::Update,
            _ if left.is_empty() => Heading::None,
            _ => Heading::Drift,
        };
        if entry.heading == Heading::Create {
            entry.changes.drain(..edits.len());
        } else if is_idle {
            // Nothing is lost or opened by a change that is not sent.
            entry.changes = left
                .into_iter()
                .map(|change| Change { destructive: false, exposes: false, ..change })
                .collect();
        } else {
            entry.warnings.extend(left.iter().map(|change| format!("{change} will be left as it is")));
        }
        entry
    }

    pub fn restarts(&self) -> bool {
        self.heading.is_change() && self.changes.iter().any(|change| change.impact == Impact::Restart)
    }

    pub fn exposes(&self) -> bool {
        self.heading.is_change()
            && (!self.openings.is_empty() || self.changes.iter().any(|change| change.exposes))
    }

    pub fn is_destructive(&self) -> bool {
        self.loses_data || self.heading.is_change() && self.changes.iter().any(|change| change.destructive)
    }
}
