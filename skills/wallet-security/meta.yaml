category: finance/crypto
triggers: [钱包安全, 钱包授权, 地址风险, 钓鱼地址, wallet security, token approvals]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    address: {type: string, pattern: "^0x[0-9a-fA-F]{40}$"}
    chain: {type: string, description: "ethereum, bsc, polygon, arbitrum, optimism, base, avalanche, linea, or a chain's id."}
  required: [address, chain]
