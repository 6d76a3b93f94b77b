//! The model client against a mock server.

mod alias;
mod catalogue;
mod compatibility;
mod custom_server;
mod decoder;
mod reasoning;
mod requests;
mod shared_bodies;
mod support;
