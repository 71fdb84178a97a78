category: finance/crypto
triggers: [NFT, 地板价, 数字藏品, floor price]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    collection: {type: string}
    chain: {enum: [ethereum, base, arbitrum, polygon, bsc], default: ethereum}
  required: [collection]
