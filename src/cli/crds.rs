//! `stowage crds`.

use crate::{crd, yaml};

pub fn run() -> anyhow::Result<()> {
    super::print(&yaml::stream(&crd::all())?)
}
