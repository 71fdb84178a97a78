use serde_json::{Value, json};

use super::*;

const PLAIN: &str = "time,type,asset,quantity,price_usd,fee_usd\n";
const COINBASE: &str = "Transactions\nUser,Ann,1\nID,Timestamp,Transaction Type,Asset,Quantity Transacted,Price Currency,\
    Price at Transaction,Subtotal,Total (inclusive of fees and/or spread),Fees and/or Spread,Notes\n";
const TRADES: &str = "Date(UTC),Pair,Side,Price,Executed,Amount,Fee\n";
const KRAKEN: &str = "txid,refid,time,type,subtype,aclass,asset,wallet,amount,fee,balance\n";
const FIFO: TaxOptions<'static> =
    TaxOptions { method: LotMethod::Fifo, year: None, stablecoins_at_par: false, prices: None };

fn file(text: &str) -> ExportFile {
    ExportFile { name: "a.csv".into(), content: ExportContent::Text(text.into()) }
}

fn run(texts: &[&str], options: &TaxOptions<'_>) -> Result<Value, String> {
    let files = Vec::from_iter(texts.iter().map(|text| file(text)));
    report(&files, options).map(|report| report.to_json(99)).map_err(|fault| fault.to_string())
}

/// Returns each disposal as its quantity, asset, proceeds, basis and term.
#[track_caller]
fn disposals(texts: &[&str], options: &TaxOptions<'_>) -> Vec<String> {
    let describe = |row: &Value| {
        ["quantity", "asset", "proceeds", "basis", "term"].map(|key| row[key].as_str().unwrap_or("?")).join(" ")
    };
    run(texts, options).unwrap()["disposals"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn each_method_takes_its_own_lot_and_fees_count_on_both_sides() {
    let ledger = format!(
        "{PLAIN}2023-01-05,buy,ETH,2,1000,10\n2023-06-05,buy,ETH,1,3000,6\n2023-09-05,buy,ETH,1,2000,4\n2024-03-01,sell,ETH,1.5,2500,30"
    );
    for (method, expected) in [
        (LotMethod::Fifo, &["1.5 ETH 3720.00 1507.50 long"][..]),
        (LotMethod::Lifo, &["1 ETH 2480.00 2004.00 short", "0.5 ETH 1240.00 1503.00 short"]),
        (LotMethod::Hifo, &["1 ETH 2480.00 3006.00 short", "0.5 ETH 1240.00 1002.00 short"]),
    ] {
        assert_eq!(disposals(&[&ledger], &TaxOptions { method, ..FIFO }), expected);
    }
}

#[test]
fn a_sale_on_the_anniversary_is_still_short_term() {
    let ledger = format!(
        "{PLAIN}2023-03-01 08:00:00,buy,A,2,1,\n2024-03-01 23:00:00,sell,A,1,1,\n2024-03-02 00:00:00,sell,A,1,1,"
    );
    assert_eq!(disposals(&[&ledger], &FIFO), ["1 A 1.00 1.00 short", "1 A 1.00 1.00 long"]);
}

#[test]
fn a_coinbase_conversion_is_a_disposal_and_a_reward_is_income_that_opens_a_lot() {
    let export = format!(
        "{COINBASE}4,2025-04-01 10:00:00 UTC,Advanced Trade Sell,SOL,-21,USD,$100.00,\"-$2,100.00\",\"-$2,079.00\",$21.00,Sold 21 SOL for 2079 USD on SOL-USD\n\
         3,2025-03-01 10:00:00 UTC,Staking Income,SOL,1,USD,$120.00,$120.00,$120.00,$0.00,\n\
         2,2025-02-01 10:00:00 UTC,Convert,SOL,20,USD,$148.50,\"$2,970.00\",\"$2,970.00\",$0.00,Converted 1 ETH to 20 SOL\n\
         2,2025-02-01 10:00:00 UTC,Convert,ETH,-1,USD,\"$3,000.00\",\"$2,970.00\",\"$3,000.00\",$30.00,Converted 1 ETH to 20 SOL\n\
         1,2025-01-01 10:00:00 UTC,Buy,ETH,1,USD,\"$2,000.00\",\"$2,000.00\",\"$2,015.00\",$15.00,Bought 1 ETH for $2015.00 USD\n"
    );
    let expected = ["1 ETH 2970.00 2015.00 short", "20 SOL 1980.00 2970.00 short", "1 SOL 99.00 120.00 short"];
    assert_eq!(disposals(&[&export], &FIFO), expected);
    assert_eq!(disposals(&[&export, &export], &FIFO), expected, "overlapping exports count once");
    let year = &run(&[&export], &FIFO).unwrap()["years"][0];
    assert_eq!([&year["short_term_gain"], &year["long_term_gain"], &year["income"]], ["-56.00", "0.00", "120.00"]);
}

#[test]
fn binance_trades_need_the_price_of_their_stablecoin_and_of_their_fee() {
    let export = format!(
        "{TRADES}2025-02-02 00:00:00,1000SATSUSDT,SELL,30,41000SATS,120USDT,0.01BNB\n\
         2025-02-01 00:00:00,1000SATSUSDT,BUY,20,51000SATS,100USDT,11000SATS\n2025-01-01 00:00:00,BNBUSDT,BUY,500,1BNB,500USDT,0USDT\n"
    );
    assert!(run(&[&export], &FIFO).unwrap_err().contains("a.csv:4 spends 500 USDT, but Binance holds only 0"));
    let at_par = TaxOptions { stablecoins_at_par: true, ..FIFO };
    let unpriced = run(&[&export], &at_par).unwrap();
    assert!(
        unpriced["complete"] == false && unpriced["warnings"].to_string().contains("BNB on 2025-02-02"),
        "{unpriced}"
    );
    assert_eq!(disposals(&[&export], &at_par), ["0.01 BNB ? 5.00 short", "4 1000SATS ? 100.00 short"]);
    let prices = file("date,asset,price_usd\n2025-02-02,BNB,600\n");
    let priced = TaxOptions { prices: Some(&prices), ..at_par };
    assert_eq!(disposals(&[&export], &priced), ["0.01 BNB 6.00 5.00 short", "4 1000SATS 114.00 100.00 short"]);
}

#[test]
fn a_binance_statement_is_joined_into_trades_and_an_unknown_operation_is_named() {
    let export = "User_ID,UTC_Time,Account,Operation,Coin,Change,Remark\n\
        1,25-01-01 10:00:00,Spot,Transaction Spend,USDT,-300,\n1,25-01-01 10:00:00,Spot,Transaction Buy,ETH,0.1,\n\
        1,25-01-01 10:00:00,Spot,Transaction Spend,USDT,-300,\n1,25-01-01 10:00:00,Spot,Transaction Buy,ETH,0.1,\n\
        1,25-01-01 10:00:00,Spot,Transaction Fee,USDT,-1,\n1,25-01-02 10:00:00,Spot,Simple Earn Flexible Subscription,ETH,-0.2,\n\
        1,25-01-03 10:00:00,Spot,Binance Convert,ETH,-0.2,\n1,25-01-03 10:00:01,Spot,Binance Convert,USDT,700,\n\
        1,26-01-04 10:00:00,Spot,Token Swap,ABC,5,\n";
    let options = |year| TaxOptions { year, stablecoins_at_par: true, ..FIFO };
    assert_eq!(disposals(&[export], &options(None)), ["0.2 ETH 700.00 601.00 short"]);
    assert!(run(&[export], &options(None)).unwrap()["warnings"][0].as_str().unwrap().contains("a.csv:10 (Token Swap)"));
    assert_eq!(run(&[export], &options(Some(2025))).unwrap()["complete"], true);
}

#[test]
fn a_lot_keeps_its_date_and_cost_when_it_moves_to_another_exchange() {
    let kraken = format!(
        "{KRAKEN},D,2025-03-01 09:00:00,deposit,,currency,XXBT,spot,0.5,0,\nL1,D,2025-03-01 09:30:00,deposit,,currency,XXBT,spot,0.5,0,0.5\n\
         L2,T,2025-04-01 09:00:00.1234,trade,tradespot,currency,XXBT,spot,-0.5,0,0\nL3,T,2025-04-01 09:00:00.1234,trade,tradespot,currency,ZUSD,spot,40000,64,39936\n"
    );
    let own = format!("{PLAIN}2020-01-01,buy,BTC,1,8000,\n2025-03-01,send,BTC,0.5,,");
    assert_eq!(disposals(&[&kraken, &own], &FIFO), ["0.5 BTC 39936.00 4000.00 long"]);
    let alone = run(&[&kraken], &FIFO).unwrap();
    assert_eq!(
        [&alone["complete"], &alone["disposals"][0]["gain"], &alone["disposals"][0]["term"]],
        [&json!(false), &Value::Null, &Value::Null]
    );
}

#[test]
fn a_number_or_a_date_that_can_be_read_in_two_ways_is_refused_with_its_line() {
    for (row, cause) in [
        ("2025-01-01,buy,A,\"0,500\",1,", "`0,500` is not a number"),
        ("2025-01-01,buy,A,1e999999,1,", "is not a number"),
        ("01/02/2025 10:00,buy,A,1,1,", "is not a time"),
        ("01/02/25 10:00:00,buy,A,1,1,", "is not a time"),
        ("2025-01-01,buy,=CMD(),1,1,", "is not the name of an asset"),
    ] {
        let error = run(&[&format!("{PLAIN}{row}")], &FIFO).unwrap_err();
        assert!(error.contains("a.csv:2") && error.contains(cause), "{error}");
    }
    assert!(run(&[&format!("{PLAIN}2025-01-01,buy,A,1#500,1,").replace(',', ";").replace('#', ",")], &FIFO).is_err());
}
