category: finance/crypto
triggers: [多签, 金库, 国库, multisig, treasury, runway, Gnosis Safe]
permissions: [network]
tools: [chain_api]
read_only: true
parameters:
  type: object
  properties:
    address: {type: string}
    chain: {enum: [ethereum, base, arbitrum, polygon, bsc], default: ethereum}
    monthly_spend: {type: number, exclusiveMinimum: 0}
  required: [address]
