category: finance/crypto
triggers: [代币安全, 合约安全, 貔貅, 土狗, honeypot, rug pull, token scam]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    address: {type: string, pattern: "^0x[0-9a-fA-F]{40}$"}
    chain: {type: string, description: "ethereum, bsc, polygon, arbitrum, optimism, base, avalanche, linea, or a chain's id."}
  required: [address, chain]
