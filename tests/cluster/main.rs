//! The product from outside: real binaries against a real API server and real back ends.

#![expect(
    clippy::unwrap_used,
    reason = "clippy does not see a test in a function that runs through both doors"
)]

mod access;
mod accidents;
mod agreement;
mod alerts;
mod apps;
mod bucket_contents;
mod buckets;
mod chart;
mod combinations;
mod commands;
mod configs;
mod consent;
mod contract;
mod credentials;
mod database_users;
mod databases;
mod day_two;
mod disasters;
mod federation;
mod filled_values;
mod fleet;
mod forecast;
mod function;
mod gauges;
mod google;
mod grpc;
mod installing;
mod instance_settings;
mod instances;
mod keys;
mod late_init;
mod limits;
mod maintenance;
mod manual;
mod moving_in;
mod mysql;
mod object_store;
mod operating;
mod own_server;
mod ownership;
mod password_policy;
mod pruning;
mod pull_requests;
mod recovery;
mod replicas;
mod roles;
mod secret_filters;
mod sql_database;
mod support;
mod sweep;
mod tenancy;
mod tutorial;
mod undoing;
mod upgrade;
mod vanishing;
mod waking;
