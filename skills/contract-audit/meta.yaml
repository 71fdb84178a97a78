category: finance/crypto
triggers: [合约审计, 智能合约, 代理合约, 合约源码, smart contract, contract audit, upgradeable proxy, verified source]
permissions: [network]
tools: [chain_api]
read_only: true
parameters:
  type: object
  properties:
    address: {type: string}
    chain: {enum: [ethereum, base, arbitrum, polygon, bsc], default: ethereum}
    file: {type: string}
    line: {type: integer, minimum: 1, default: 1}
  required: [address]
