call_tool("finance_api", #{action: "token_security", chain: chain, address: address})
