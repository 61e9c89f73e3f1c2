//! A Crossplane provider for Garage buckets and Cloud SQL instances.
//!
//! The product is the `stowage` command and its gRPC API; `docs/architecture.md` is the map of this crate.

mod api;
mod cli;
mod cloudsql;
mod cluster;
mod controller;
mod crd;
mod digest;
mod engine;
mod forecast;
mod function;
#[cfg(test)]
mod fuzz;
mod garage;
mod grpc;
mod kinds;
mod lifecycle;
mod metrics;
mod net;
mod platform;
mod skew;
mod yaml;

pub use cli::run;
