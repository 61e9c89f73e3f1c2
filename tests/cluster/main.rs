//! The product from outside: real binaries against a real API server and real back ends.

mod buckets;
mod configs;
mod contract;
mod databases;
mod grpc;
mod instances;
mod ownership;
mod support;
mod sweep;
