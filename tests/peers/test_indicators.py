"""Compares the indicators of quant-crypto with TA-Lib's, on candles from stand-ins for two exchanges."""

import time
from urllib.parse import parse_qsl, urlsplit

import numpy
import pytest
import talib
from loopback import Service

DAY = 86_400_000


def exchange(closes, name):
    """Serves a candle for each close, followed by today's unfinished one at a wild price."""
    today = int(time.time() * 1000) // DAY * DAY
    days = [(today - (len(closes) - at) * DAY, str(close)) for at, close in enumerate([*closes, 1e9])]

    def answer(path, _):
        query = dict(parse_qsl(urlsplit(path).query))
        if name == "binance":
            rows = [[start, *[close] * 4, "1", start + DAY - 1] for start, close in days]
            return 200, [row for row in rows if row[0] <= int(query.get("endTime", today))][-int(query["limit"]) :]
        if "klines" in path:
            return 451, {"code": 0, "msg": "restricted location"}
        rows = [[str(start), *[close] * 4, "1", "1", "1", str(int(start < today))] for start, close in reversed(days)]
        return 200, {
            "code": "0",
            "data": [row for row in rows if int(row[0]) < int(query.get("after", 2 * today))][:300],
        }

    return Service(answer)


@pytest.mark.parametrize("name", ["binance", "okx"])
@pytest.mark.parametrize("count", [34, 60, 700])
def test_each_indicator_is_that_of_ta_lib(world, name, count):
    closes = 100 * numpy.exp(numpy.cumsum(numpy.random.default_rng(count).normal(0, 0.03, count)))
    with exchange(closes, name) as service:
        world.config(f"[endpoints]\nbinance = '{service.url}'\nokx = '{service.url}'\n")
        ours = world.json("run", "quant-crypto", "--arg", "symbol=btc")["output"]
    used = closes[-500:]
    macd, signal, _ = talib.MACD(used)
    upper, _, lower = talib.BBANDS(used, 20)
    theirs = {
        "close": used,
        "rsi_14": talib.RSI(used),
        "macd": macd,
        "macd_signal": signal,
        "ema_20": talib.EMA(used, 20),
    }
    theirs |= {"bollinger_upper": upper, "bollinger_lower": lower} | {
        f"sma_{n}": talib.SMA(used, n) for n in (20, 50, 200)
    }
    expected = {key: None if numpy.isnan(series[-1]) else pytest.approx(series[-1]) for key, series in theirs.items()}
    assert ({key: ours[key] for key in expected}, ours["source"]) == (expected, name)


@pytest.mark.parametrize("name", ["binance", "okx"])
def test_a_backtest_reads_several_pages_and_a_rising_price_gives_the_return_of_holding(world, name):
    closes = [100.0 + day for day in range(1500)]
    with exchange(closes, name) as service:
        world.config(f"[endpoints]\nbinance = '{service.url}'\nokx = '{service.url}'\n")
        flags = ["--arg=symbol=BTC", "--arg=action=backtest", "--arg=days=1200"]
        result = world.json("run", "quant-crypto", *flags)["output"]
    expected = round((closes[-1] * 0.999 / (closes[-1200] * 1.001) - 1) * 100, 2)
    assert [result[side]["return_pct"] for side in ("strategy", "holding")] == [expected, expected]
