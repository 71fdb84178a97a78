//! Market data from public sources: stocks, convertible bonds, coins, DeFi, and the risks of tokens and wallets.
//!
//! The `finance_api` tool in `jineng-tools` holds a [`MarketClient`], and opens a [`JsonFetcher`] for each call. It passes
//! that to a function of [`quotes`], of [`screen`], or of one of the [`sources`]. For a stock, `symbol` first parses
//! what the user wrote, and [`quotes`] then tries one source after another until one answers.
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
mod fetcher;
pub mod quotes;
pub mod screen;
mod service;
mod settings;
pub mod sources;
mod stock;
mod symbol;

pub use cache::MarketCache;
pub use fetcher::{JsonFetcher, MarketClient};
pub use service::DataService;
pub use settings::MarketSettings;
pub use stock::Period;
pub use symbol::Symbol;
