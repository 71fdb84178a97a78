//! Futures on China's exchanges, and perpetual contracts on coins.

pub(crate) mod contract;
mod domestic;
mod perpetual;

pub use domestic::{curve, history};
pub use perpetual::perpetual;
