"""Runs the on-chain skills against a real Ethereum node, anvil. The web services beside it are stand-ins."""

import json
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import eventually
from loopback import Service

CHAIN = Path(__file__).parent / "chain"
MODULES = CHAIN / "node_modules"
WALLET = "0x" + "12" * 20
TOKEN = 10**18


def word(value):
    return f"{int(value, 16) if isinstance(value, str) else value:064x}"


@pytest.fixture(scope="module")
def contracts():
    source = {"Contracts.sol": {"content": (CHAIN / "Contracts.sol").read_text()}}
    settings = {"evmVersion": "cancun", "outputSelection": {"*": {"*": ["evm.bytecode", "evm.methodIdentifiers"]}}}
    request = json.dumps({"language": "Solidity", "sources": source, "settings": settings})
    compiler = ["node", MODULES / "solc/solc.js", "--standard-json"]
    printed = subprocess.run(compiler, input=request, capture_output=True, text=True, check=True).stdout
    compiled = json.loads(printed[printed.index("{") :])["contracts"]["Contracts.sol"]
    return {name: contract["evm"] for name, contract in compiled.items()}


class Chain:
    """A node, and a jineng that reaches it through a relay which can refuse wide ranges of blocks."""

    def __init__(self, world, contracts, url):
        self.world, self.contracts, self.url = world, contracts, url
        self.accounts = self.ask("eth_accounts")
        self.widest_range = 1000
        self.telegram = (200, {"ok": True})
        self.messages = []
        self.pages = {}

    def post(self, body):
        request = urllib.request.Request(self.url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return json.load(reply)

    def ask(self, method, *params):
        answer = self.post({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        assert "result" in answer, answer
        return answer["result"]

    def answer(self, path, body):
        if path.endswith("/sendMessage"):
            if self.telegram is None or self.telegram[0] == 200:
                self.messages.append(body["text"])
            return self.telegram
        if path.startswith("/server/v2/contract"):
            return 404, {"match": None}
        if path.startswith("/api/v3/coins/markets"):
            return 200, [{"id": "ethereum", "symbol": "eth", "name": "Ether", "current_price": 2000}]
        for part, reply in self.pages.items():
            if part in path:
                return 200, reply
        if body is None:
            return 403, {}
        if body["method"] == "eth_getLogs":
            first, last = (int(body["params"][0][end], 16) for end in ("fromBlock", "toBlock"))
            if last - first >= self.widest_range:
                return 200, {"error": {"code": -32602, "message": "the range is too wide"}}
        return 200, self.post(body)

    def send(self, **transaction):
        sent = self.ask("eth_sendTransaction", {"from": self.accounts[0], **transaction})
        eventually(lambda: self.ask("eth_getTransactionReceipt", sent))
        receipt = self.ask("eth_getTransactionReceipt", sent)
        assert receipt["status"] == "0x1"
        return receipt

    def deploy(self, name, *arguments):
        code = self.contracts[name]["bytecode"]["object"]
        return self.send(data="0x" + code + "".join(map(word, arguments)))["contractAddress"]

    def transfer(self, token, amount, function="transfer"):
        selector = self.contracts["Token"]["methodIdentifiers"][f"{function}(address,uint256)"]
        return self.send(to=token, data=f"0x{selector}{word(WALLET)}{word(amount)}")["transactionHash"]

    def deploy_safe(self, owners, threshold):
        def code(path):
            artifact = MODULES / "@safe-global/safe-contracts/build/artifacts/contracts" / path
            return json.loads(artifact.read_text())["bytecode"]

        singleton = self.send(data=code("Safe.sol/Safe.json"))["contractAddress"]
        safe = self.send(data=code("proxies/SafeProxy.sol/SafeProxy.json") + word(singleton))["contractAddress"]
        setup = [8 * 32, threshold, 0, (9 + len(owners)) * 32, 0, 0, 0, 0, len(owners), *owners, 0]
        self.send(to=safe, data="0xb63e800d" + "".join(map(word, setup)))
        return safe

    def run(self, skill, **arguments):
        """Runs a skill in a new process, so that each run is also a restart."""
        flags = [f"--arg={name}={value}" for name, value in arguments.items()]
        return self.world.json("run", skill, "--allow", "notify", *flags)

    def use_keys(self):
        config = self.world.root / "home/.jineng/config.toml"
        config.write_text("safe_key = 'key-of-safe'\nblockscout_key = 'key-of-blockscout'\n" + config.read_text())

    def watch(self):
        return self.run("address-monitor", address=WALLET, send=True)

    def told(self, transaction):
        """Returns the first word of each line that was sent about a transaction."""
        return [line.split()[0] for text in self.messages for line in text.splitlines() if transaction in line]


@pytest.fixture
def chain(world, contracts):
    [anvil] = MODULES.glob("@foundry-rs/anvil-*/bin/anvil")
    log = world.root / "anvil.log"
    with log.open("w") as output:
        node = subprocess.Popen([anvil, "--host", "127.0.0.1", "--port", "0", "--chain-id", "1"], stdout=output)
    try:
        eventually(lambda: "Listening on" in log.read_text())
        chain = Chain(world, contracts, "http://" + log.read_text().split("Listening on")[1].split()[0])
        with Service(chain.answer) as relay:
            services = "rpc_ethereum rpc_base telegram sourcify coingecko safe blockscout"
            endpoints = "".join(f"{name} = '{relay.url}'\n" for name in services.split())
            world.config(f"[endpoints]\n{endpoints}[notify.telegram]\ntoken = '1:x'\nchat_id = 1\n")
            yield chain
    finally:
        node.kill()
        node.wait()


def test_each_transfer_is_announced_once_with_its_exact_amount(chain):
    token, collectible = chain.deploy("Token"), chain.deploy("Collectible")
    earlier = chain.transfer(token, TOKEN)
    assert chain.watch()["output"]["is_first"]
    large = chain.transfer(token, 2**200 + 1)
    double = chain.transfer(token, 1, "transferTwice")
    item = chain.transfer(collectible, 7)
    chain.send(to=WALLET, value=hex(TOKEN + 1))
    found = chain.watch()["output"]
    whole, fraction = divmod(2**200 + 1, TOKEN)
    amounts = [transfer["amount"] for transfer in found["transfers"]]
    assert amounts == [f"{whole}.{fraction:018}", "0.000000000000000001", "0.000000000000000001", None]
    assert found["native"]["change"] == "1.000000000000000001" and found["transfers"][3]["nft_id"] == "7"
    assert "CLAYb (unverified token" in found["text"]
    for blocks in (0, 30, 100):
        chain.ask("anvil_mine", blocks)
        assert chain.watch()["ok"]
    assert [len(chain.told(sent)) for sent in (earlier, large, double, item)] == [0, 1, 2, 1]
    assert len(chain.messages) == 1


def test_a_reorg_neither_hides_a_transfer_nor_repeats_one(chain):
    token = chain.deploy("Token")
    chain.ask("anvil_mine", 80)
    chain.watch()
    moved, dropped = chain.transfer(token, 1 * TOKEN), chain.transfer(token, 2 * TOKEN)
    signed = chain.ask("eth_getRawTransactionByHash", moved)
    chain.watch()
    # The first transfer moves to the second block, and another takes the first block, which was already read.
    selector = chain.contracts["Token"]["methodIdentifiers"]["transfer(address,uint256)"]
    other = {"from": chain.accounts[1], "to": token, "data": f"0x{selector}{word(WALLET)}{word(3 * TOKEN)}"}
    chain.ask("anvil_reorg", 2, [[other, 0], [signed, 1]])
    [replacing] = chain.watch()["output"]["transfers"]
    assert replacing["amount"] == "3"
    chain.ask("anvil_mine", 80)
    assert chain.watch()["output"]["reverted"] == [dropped]
    chain.watch()
    assert chain.told(moved) == chain.told(replacing["transaction"]) == ["Received"]
    assert chain.told(dropped) == ["Received", "Reverted"]


def test_a_refused_message_is_sent_later_and_one_whose_reply_is_lost_is_not_repeated(chain):
    token = chain.deploy("Token")
    chain.watch()
    for telegram in [(400, {"ok": False}), None]:
        sent = chain.transfer(token, TOKEN)
        chain.telegram = telegram
        assert not chain.watch()["ok"]
        chain.telegram = (200, {"ok": True})
        assert chain.watch()["ok"]
        assert chain.told(sent) == ["Received"]


def test_runs_at_the_same_time_announce_a_transfer_once(chain):
    token = chain.deploy("Token")
    chain.watch()
    sent = chain.transfer(token, TOKEN)
    with ThreadPoolExecutor(4) as pool:
        assert all(outcome["ok"] for outcome in pool.map(lambda _: chain.watch(), range(4)))
    assert chain.told(sent) == ["Received"]


def test_whales_are_found_through_a_node_that_refuses_wide_ranges(chain):
    token = chain.deploy("Token")
    for amount in (5, 499, 500, 9000):
        chain.transfer(token, amount * TOKEN)
        chain.ask("anvil_mine", 20)
    chain.widest_range = 7
    found = chain.run("whale-tracker", token=token, min_amount=500)["output"]
    assert ([transfer["amount"] for transfer in found["transfers"]], found["complete"]) == (["9000", "500"], True)
    chain.run("whale-tracker", token=token, min_amount=500, action="alert")
    small, large = chain.transfer(token, 499 * TOKEN), chain.transfer(token, 501 * TOKEN)
    chain.run("whale-tracker", token=token, min_amount=500, action="alert")
    assert (chain.told(small), chain.told(large)) == ([], ["501"])
    chain.ask("anvil_mine", 1, 7200)
    assert chain.run("whale-tracker", token=token, min_amount=500)["output"]["count"] == 0
    chain.widest_range = 0
    assert "too wide" in chain.run("whale-tracker", token=token)["error"]["message"]


def test_a_wrong_chain_or_a_wallet_in_place_of_a_contract_is_an_error_and_not_a_quiet_result(chain):
    for skill, arguments, words in [
        ("address-monitor", {"address": WALLET, "chain": "base"}, "is on chain 1"),
        ("whale-tracker", {"token": WALLET}, "is not an ERC-20 token"),
        ("contract-audit", {"address": WALLET}, "is not a contract"),
        ("treasury-management", {"address": chain.deploy("Token")}, "is not a Safe"),
    ]:
        assert words in chain.run(skill, **arguments)["error"]["message"]


def test_a_review_says_who_can_upgrade_a_contract(chain):
    token = chain.deploy("Token")
    safe = chain.deploy_safe(chain.accounts[:3], 2)

    def review(address):
        return chain.run("contract-audit", address=address)["output"]

    assert review(token)["upgrades"] == "it is not a proxy, so its code cannot be replaced"
    by_key = review(chain.deploy("Proxy", token, chain.accounts[1]))
    assert by_key["text"].startswith("⚠ one key") and by_key["implementation"]["address"].lower() == token
    by_safe = review(chain.deploy("Proxy", token, safe))
    assert "a Safe that needs 2 of 3 signers" in by_safe["upgrades"] and "one key" not in by_safe["text"]
    assert "whether it can be upgraded is unknown" in review(safe)["upgrades"]


def test_a_real_safe_has_its_signers_and_runway_with_no_key_and_no_service(chain):
    safe = chain.deploy_safe(chain.accounts[:3], 2)
    chain.send(to=safe, value=hex(25 * TOKEN // 10))
    report = chain.run("treasury-management", address=safe, monthly_spend=2000)["output"]
    assert ([owner.lower() for owner in report["owners"]], report["threshold"]) == (chain.accounts[:3], 2)
    assert (report["value_usd"], report["runway_months"], report["stablecoin_runway_months"]) == (5000, 2.5, 0)
    assert (report["pending"], report["modules"]) == (None, []) and "safe_key" in report["warnings"][-1]


def test_with_a_key_a_safe_has_its_other_tokens_and_its_pending_payments(chain):
    safe = chain.deploy_safe(chain.accounts[:3], 2)
    chain.use_keys()
    held = {"tokenAddress": WALLET, "token": {"symbol": "KILN", "decimals": 6}, "balance": "1500000"}
    payment = {"nonce": 0, "to": WALLET, "value": str(TOKEN // 4), "safeTxHash": "0x1", "confirmations": [{}]}
    chain.pages = {
        "/balances/": {"next": None, "results": [{"tokenAddress": None, "balance": "0"}, held]},
        "/queue?": {"next": None, "results": [{**payment, "nonce": 1, "operation": 1}, payment]},
    }
    report = chain.run("treasury-management", address=safe)["output"]
    assert [(row["symbol"], row["amount"], row["value_usd"]) for row in report["holdings"]] == [("KILN", "1.5", None)]
    assert [(row["kind"], row["native_amount"]) for row in report["pending"]] == [
        ("payment", "0.25"),
        ("delegate call", "0.25"),
    ]
    assert "no price: KILN" in report["warnings"][0] and "delegate call" in report["warnings"][1]


def test_holders_need_a_key_and_are_read_page_by_page(chain):
    token = chain.deploy("Token")
    assert "blockscout_key" in str(chain.run("whale-tracker", token=token, action="holders")["error"])
    chain.use_keys()

    def page(amount, following):
        return {"items": [{"address": {"hash": WALLET}, "value": str(amount)}], "next_page_params": following}

    chain.pages = {"/holders?items_count=50": page(TOKEN + 1, None), "/holders": page(7 * TOKEN, {"items_count": 50})}
    holders = chain.run("whale-tracker", token=token, action="holders")["output"]["holders"]
    assert [holder["amount"] for holder in holders] == ["7", "1.000000000000000001"]
