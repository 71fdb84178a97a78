//! The data sources, one module each. A module knows its source's URLs, response format and rate limit.

pub mod binance;
pub mod blockscout;
pub mod coingecko;
pub mod defillama;
pub mod eastmoney;
pub mod frankfurter;
pub mod goplus;
pub mod nft;
pub mod okx;
pub mod safe;
pub mod sentiment;
pub mod sina;
pub mod snapshot;
pub mod sourcify;
pub mod tencent;
pub mod yahoo;
