//! The product from outside: real binaries against a real API server and real back ends.

mod bucket_contents;
mod buckets;
mod disasters;
mod keys;
mod tenancy;
mod configs;
mod contract;
mod databases;
mod grpc;
mod instances;
mod ownership;
mod support;
mod sweep;
