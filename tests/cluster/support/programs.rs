//! Which build of the product a test runs.

use std::{env, path::PathBuf};

pub struct Programs {
    pub stowage: PathBuf,
    pub localsql: PathBuf,
}

impl Programs {
    /// This build's. `STOWAGE_BINARY` names another `stowage`, so that a new test can be seen to fail.
    pub fn under_test() -> Self {
        let stowage = env::var_os("STOWAGE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_stowage").into());
        Self { stowage: stowage.into(), localsql: env!("CARGO_BIN_EXE_stowage-localsql").into() }
    }

    /// Those of the release that the make target has built.
    pub fn released() -> Self {
        let folder = env::var_os("STOWAGE_RELEASED").expect("`make e2e-upgrade` sets STOWAGE_RELEASED");
        let folder = PathBuf::from(folder);
        Self { stowage: folder.join("stowage"), localsql: folder.join("stowage-localsql") }
    }
}
