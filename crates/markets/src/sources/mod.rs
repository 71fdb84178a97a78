//! The data sources, one module each. A module knows its source's URLs, response format and rate limit.

pub mod coingecko;
pub mod defillama;
pub mod eastmoney;
pub mod goplus;
pub mod tencent;
pub mod yahoo;
