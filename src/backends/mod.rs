//! The services that hold the outside objects. Each knows the lifecycle and HTTP, and not the others.

pub mod garage;
pub mod http;
pub mod sql;
