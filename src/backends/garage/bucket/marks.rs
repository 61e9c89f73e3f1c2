//! The aliases that say whose a bucket is.
//!
//! A move gives the bucket its new mark first. If the old mark was its name, the resource then switches to the new one.
//! Only after that is the old mark removed, so the name that the resource has stored always leads to the bucket.

use super::{Bucket, Chore};
use crate::{
    backends::garage::admin::wire::tags_in,
    lifecycle::{Call, Tag},
};

fn is_former(alias: &str, call: &Call<Bucket>) -> bool {
    Tag::in_mark(alias).is_some_and(|tag| call.owner.is_former(&tag))
}

impl Bucket {
    pub(super) fn tags(&self) -> Vec<Tag> {
        tags_in(
            self.info.global_aliases.iter().chain(Some(&self.reached_by).filter(|_| !self.has_its_alias())),
        )
    }

    /// The resource's own, or one that an earlier resource of the same name has left.
    fn mark_of_its_name(&self, call: &Call<Self>) -> Option<&String> {
        let start = call.owner.start_of_marks();
        self.info.global_aliases.iter().find(|alias| alias.starts_with(&start))
    }

    /// The name that the resource is to go by from now on.
    pub(super) fn next_name(&self, call: &Call<Self>) -> String {
        self.mark_of_its_name(call)
            .filter(|_| is_former(&self.reached_by, call))
            .unwrap_or(&self.reached_by)
            .clone()
    }

    pub(super) fn marking_chores(&self, call: &Call<Self>) -> Vec<Chore> {
        // A further mark is how a cluster that is rebuilt from Git finds the bucket.
        let needs_own_mark = call.is_taking_over
            || !call.is_deleting && call.owner.would_lose_track_of(&self.reached_by, &call.resource);
        if self.tags().is_empty() || needs_own_mark && self.mark_of_its_name(call).is_none() {
            return vec![Chore::Mark];
        }
        let old = self
            .info
            .global_aliases
            .iter()
            .filter(|alias| is_former(alias, call) && **alias != self.reached_by);
        old.cloned().map(Chore::Unmark).collect()
    }
}
