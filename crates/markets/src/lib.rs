//! Market data from public sources: stocks, convertible bonds, coins, DeFi, and the risks of tokens and wallets.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod feed;
pub mod quotes;
pub mod screen;
mod settings;
pub mod sources;
mod stock;
mod symbol;

pub use feed::{Feed, Feeds, Service, Traffic};
pub use settings::MarketSettings;
pub use stock::Period;
pub use symbol::Symbol;
