//! Ethereum and the chains that are compatible with it, read through a node's JSON-RPC interface with no key.
//!
//! `chain` names the chains and their well-known tokens, and `node` is the client. `transfers` reads the logs of token
//! transfers, on which [`whales`] and [`watch`] are built. [`contract`] says who controls a contract, and [`treasury`]
//! what a Safe holds. Every amount is an exact decimal, and is given to a skill as text.

mod address;
mod chain;
pub mod contract;
mod controller;
mod node;
mod token;
mod transfers;
pub mod treasury;
pub mod watch;
pub mod whales;

pub use address::EvmAddress;
pub use chain::{CHAINS, EvmChain};
pub use node::EvmNode;
pub(crate) use token::{decimal_text, scaled};
