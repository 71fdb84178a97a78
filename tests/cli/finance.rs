//! The built-in skills for markets, end to end.

use serde_json::json;

use crate::markets::{ADDRESS, has, markets, messages, refused, run};
use crate::stand_in::Reply;
use crate::world::{World, column, output};

#[test]
fn a_quote_needs_no_grant_and_is_never_guessed() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    let quote = output(run(&world, "stock-monitor symbol=茅台"));
    has(
        &quote,
        json!({"symbol": "600519", "price": 1600.0, "volume": 2000.0, "pe_ratio": null, "date": "2026-03-02", "stale": true, "source": "eastmoney"}),
    );
    for (symbol, words) in [
        ("平安", "平安银行 000001, 中国平安 601318, 上证指数 000001.SH"),
        ("600001", "suspended"),
        ("ZZZZ", "has no stock"),
        ("700", "five for Hong Kong"),
    ] {
        refused(&run(&world, &format!("stock-monitor symbol={symbol}")), words);
    }
}

#[test]
fn a_source_that_refuses_or_has_changed_gives_way_to_the_next() {
    let (world, limited) = (World::new(), || Reply::new(429, "").header("Retry-After", "600"));
    let _services = markets(&world, move |asked| asked.path.starts_with("/api/qt").then(limited));
    has(
        &output(run(&world, "stock-monitor symbol=600519")),
        json!({"name": "茅台", "change_pct": -4.13, "time": "2026-03-02T07:00:01Z", "source": "tencent"}),
    );
    has(
        &output(run(&world, "stock-monitor symbol=600519 action=history")),
        json!({"highest_close": 1780.0, "source": "yahoo"}),
    );
    let _services = markets(&world, |asked| {
        (!asked.path.starts_with("/v8")).then(|| Reply::json(json!({"rc": 0, "data": {"new": 1}})))
    });
    has(
        &output(run(&world, "stock-monitor symbol=600519")),
        json!({"previous_close": 1780.0, "change_pct": -10.0, "source": "yahoo"}),
    );
    assert!(
        output(run(&world, "daily-finance-report coins=0"))["text"]
            .as_str()
            .unwrap()
            .contains("Hang Seng  1602.0  -10.00%")
    );
}

#[test]
fn a_source_that_is_down_is_asked_once_for_a_whole_portfolio() {
    let world = World::new();
    let services = markets(&world, |asked| asked.path.starts_with("/api/qt").then(|| Reply::new(500, "")));
    world.run(&["grant", "portfolio-advisor", "fs.read"]);
    world.file("project/h.csv", "symbol,shares\n600519,1\n601318,1\n000001,1\n");
    assert_eq!(output(run(&world, "portfolio-advisor path=h.csv"))["unpriced"], json!([]));
    assert_eq!(services.asked().iter().filter(|asked| asked.path.starts_with("/api/qt")).count(), 1);
}

#[test]
fn history_and_names_are_found_in_mainland_china_when_eastmoney_fails() {
    let world = World::new();
    let services = markets(&world, |asked| match asked.path.split('?').next().unwrap() {
        "/api/suggest/get" if asked.turn == 0 => Some(Reply::new(200, "jQuery({\"result\":{}})")),
        "/api/qt/stock/kline/get" => Some(Reply::new(500, "")),
        "/ifzqgtimg/appstock/app/newfqkline/get" => Some(Reply::json(json!({"data": {"sh600519": {
            "qfqday": [["2026-02-27", "990", "1000", "1010", "980", "7", {}], ["2026-03-02", "1000", "1100", "1120", "995", "9", {}]],
            "qt": {"sh600519": ["1", "贵州茅台"]}}}}))),
        _ => None,
    });
    let history = output(run(&world, "stock-monitor symbol=茅台 action=history"));
    has(&history, json!({"name": "贵州茅台", "change_pct": 10.0, "source": "tencent"}));
    has(&history["last"], json!({"close": 1100.0, "high": 1120.0, "volume": 900.0}));
    assert!(services.asked()[1].path.contains("token="));
}

#[test]
fn a_fund_cash_and_a_row_with_no_code_are_left_out_and_named_first() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    world.run(&["grant", "portfolio-advisor", "fs.read"]);
    world.file(
        "project/h.csv",
        "代码,名称,数量\n600519,XD贵州茅,100\n000001,华夏成长混合,5000\nCASH,,900\n,招商银行,200\n601318,比亚迪,10\n",
    );
    let result = output(run(&world, "portfolio-advisor path=h.csv"));
    has(&result["portfolios"][0], json!({"value": 160_000.0}));
    let lines = Vec::from_iter(result["text"].as_str().unwrap().lines());
    for (line, words) in lines.iter().zip(["华夏成长混合", "it is cash", "招商银行 200: it has no code", "比亚迪"])
    {
        assert!(line.starts_with("⚠ left out") && line.contains(words), "{lines:#?}");
    }
}

#[test]
fn an_answer_that_is_too_long_is_called_that() {
    let world = World::new();
    let _services = markets(&world, |_| Some(Reply::new(200, vec![b' '; 65 << 20])));
    refused(&run(&world, "defi-analysis view=yields"), "longer than 64 MiB");
}

#[test]
fn an_empty_or_changed_reply_is_a_failure_for_every_skill() {
    let world = World::new();
    for body in ["", "{}", "[]"] {
        let _services = markets(&world, move |_| Some(Reply::new(200, body)));
        let of_address = ["token", "wallet"].map(|kind| format!("{kind}-security chain=1 address={ADDRESS}"));
        let others = [
            "stock-monitor symbol=600519",
            "stock-screener",
            "bond-monitor",
            "crypto-research",
            "defi-analysis",
            "defi-analysis view=yields",
            "futures-monitor symbol=rb",
            "futures-monitor symbol=BTC action=funding",
            "crypto-sentiment",
            "nft-analysis collection=azuki",
            "dao-analysis dao=ens.eth",
            "quant-crypto symbol=BTC",
            "whale-tracker token=USDT",
        ];
        for line in others.into_iter().chain(of_address.iter().map(String::as_str)) {
            refused(&run(&world, line), "not in the expected form");
        }
    }
}

#[test]
fn history_has_a_chart_and_an_alert_is_sent_once() {
    let world = World::new();
    let services = markets(&world, |_| None);
    let history = output(run(&world, "stock-monitor symbol=600519 action=history"));
    has(&history, json!({"change_pct": -20.0, "highest_close": 2000.0}));
    assert!(std::fs::read_to_string(history["chart"].as_str().unwrap()).unwrap().contains("贵州茅台"));
    let alert = "stock-monitor symbol=600519,601318,600519 action=alert";
    refused(&run(&world, alert), "jineng grant stock-monitor notify");
    world.run(&["grant", "stock-monitor", "notify"]);
    let before = services.asked().len();
    output(run(&world, alert));
    assert_eq!(services.asked().len() - before, 3, "the second quote of one stock is cached");
    output(run(&world, alert));
    assert_eq!(messages(&services), ["贵州茅台 600519: -4.20%, 1,600 CNY 2026-03-02"]);
}

#[test]
fn screens_page_and_leave_out_what_has_no_figure() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    let found = output(run(&world, "stock-screener max_pe=10"));
    assert_eq!((column(&found["stocks"], "symbol"), &found["complete"]), (vec!["600003"], &json!(true)));
    let bonds = &output(run(&world, "bond-monitor"))["bonds"];
    assert_eq!(column(bonds, "name"), ["乙转债", "甲转债"]);
    has(&bonds[0], json!({"double_low": 125.0, "above_call_trigger": null}));
    has(&bonds[1], json!({"above_call_trigger": true}));
    has(&output(run(&world, "bond-monitor symbol=丙转债"))["bonds"][0], json!({"price": null}));
}

#[test]
fn the_report_is_sent_with_what_is_missing_named() {
    let world = World::new();
    let services = markets(&world, |_| None);
    world.run(&["grant", "daily-finance-report", "notify"]);
    output(run(&world, "daily-finance-report watchlist=600519，600001 send=true"));
    let text = &messages(&services)[0];
    for line in [
        "SSE Composite  3300.5  +0.80%",
        "Hang Seng  ?  ?",
        "贵州茅台  1600.0 CNY  -4.20%",
        "Bitcoin  90000.0  ?",
        "未能获取\n600001",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn holdings_give_one_result_however_they_were_saved() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    world.run(&["grant", "portfolio-advisor", "fs.read"]);
    let clean = "symbol,shares,cost\n600519,100,1500\n000001,4000,11\n00700,10,400\n";
    let files: [Vec<u8>; 5] = [
        clean.into(),
        "\u{feff}我的持仓\r\n\r\n证券代码\t证券名称\t股票余额\t成本价(元)\r\n=\"600519\"\t贵州茅台\t100\t1,500.00\r\n\r\n=\"000001\"\t平安银行\t4,000\t11\r\n00700\t腾讯控股\t10\t400\r\n合计\t\t\t\r\n".into(),
        "币种,余额,可用,总资产\n人民币,1,1,1\n\n名称,代码,数量,成本价\n贵州茅台,600519,100,1500\n平安银行,1,3000,10\n平安银行,1,1000,14\n腾讯控股,700.HK,10,400\n".into(),
        "Ticker;QUANTITY;Avg Cost\nSH600519;100;1.500,00\n000001.SZ;4000;11,0\n0700.hk;10;400\n".into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for file in files {
        let result = output(run(world.file("project/h.csv", file), "portfolio-advisor path=h.csv"));
        assert_eq!((column(&result["portfolios"], "currency"), &result["unpriced"]), (vec!["CNY", "HKD"], &json!([])));
        has(
            &result["portfolios"][0],
            json!({"value": 200_000.0, "gain": 6_000.0, "largest_weight_pct": 80.0, "effective_positions": 1.47}),
        );
    }
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook
        .add_worksheet()
        .write_row(0, 0, ["代码", "数量"])
        .unwrap()
        .write(1, 0, "000001")
        .unwrap()
        .write(1, 1, 100)
        .unwrap();
    world.file("project/h.xlsx", workbook.save_to_buffer().unwrap());
    has(
        &output(run(&world, "portfolio-advisor path=h.xlsx"))["portfolios"][0],
        json!({"value": 1_000.0, "gain": null}),
    );
    world.file("project/h.csv", b"\xb4\xfa\xc2\xeb,shares\n600519,1\n");
    refused(&run(&world, "portfolio-advisor path=h.csv"), "such as gbk");
    output(run(&world, "portfolio-advisor path=h.csv encoding=gbk"));
}

#[test]
fn a_ticker_means_the_well_known_coin_or_is_ambiguous() {
    let world = World::new();
    let services = markets(&world, |_| None);
    has(
        &output(run(&world, "crypto-research symbol=btc days=2")),
        json!({"id": "bitcoin", "change_pct_24h": null, "max_drawdown_pct": 10.0}),
    );
    assert_eq!(services.asked()[0].header("x-cg-demo-api-key"), Some("demo-key-1"));
    refused(&run(&world, "crypto-research symbol=CAT"), "Cat A (id cat-a), Cat B");
}

#[test]
fn defi_lists_leave_out_exchanges_and_tiny_pools() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    assert_eq!(column(&output(run(&world, "defi-analysis"))["protocols"], "name"), ["Lend", "Gone"]);
    assert_eq!(column(&output(run(&world, "defi-analysis chain=bsc"))["protocols"], "name"), ["Lend"]);
    assert_eq!(column(&output(run(&world, "defi-analysis view=chains"))["chains"], "name"), ["Ethereum", "Base"]);
    has(
        &output(run(&world, "defi-analysis view=yields query=usdc"))["pools"][0],
        json!({"project": "lend", "warnings": ["most of the yield is rewards"]}),
    );
}

#[test]
fn what_was_not_checked_is_never_safe() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    let check = |kind: &str, chain: &str| run(&world, &format!("{kind}-security chain={chain} address={ADDRESS}"));
    has(&output(check("token", "bsc")), json!({"verdict": "unknown", "buy_tax_pct": null, "sell_tax_pct": 0.0}));
    has(&output(check("token", "eth"))["checks"], json!({"dangers": ["is_honeypot"], "cautions": ["sell_tax"]}));
    has(&output(check("token", "base"))["checks"], json!({"dangers": ["fake_token"]}));
    refused(&check("token", "polygon"), "rate limit");
    refused(&check("token", "optimism"), "does not mean that it is safe");
    let wallet = output(check("wallet", "eth"));
    assert_eq!((wallet["verdict"].as_str(), column(&wallet["to_review"], "spender")), (Some("danger"), vec!["0x3"]));
}
