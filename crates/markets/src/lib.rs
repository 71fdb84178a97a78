//! Market data from public sources: stocks, bonds, futures, currencies, coins and chains. It also has the calculations
//! that belong to them: indicators and backtests in [`quant`], and capital gains in [`tax`].
//!
//! The tools `finance_api` and `chain_api` in `jineng-tools` each hold a [`MarketClient`], and open a [`JsonFetcher`] for
//! each call. They pass that to a function of [`quotes`], [`screen`], [`futures`], [`evm`] or one of the [`sources`]. For
//! a stock, `symbol` first parses what the user wrote, and [`quotes`] then tries one source after another.
//!
//! A source builds its request and gives it to `fetcher`, which checks the skill's permission, looks in the `cache`,
//! waits for the rate limit and sends it. The source then converts the response to JSON for the skill. Stock data goes
//! through the types in `stock`, so that it looks the same whichever source gave it.
//!
//! To add a source, write a module in `sources` with a [`DataService`], add its URL to `settings`, and call it from
//! `quotes` or from an action of `finance_api`.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod cache;
pub mod evm;
mod exchange;
mod fetcher;
pub mod futures;
pub mod quant;
pub mod quotes;
pub mod screen;
mod service;
mod settings;
pub mod sources;
mod stock;
mod symbol;
pub mod tax;

pub use cache::MarketCache;
pub use exchange::Interval;
pub use fetcher::{JsonFetcher, MarketClient};
pub use service::DataService;
pub use settings::MarketSettings;
pub use stock::Period;
pub use symbol::Symbol;
