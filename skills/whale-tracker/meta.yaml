category: finance/crypto
triggers: [巨鲸, 大额转账, 持币大户, whale, large transfers, huge transfers, top holders]
permissions: [network, storage, notify]
tools: [chain_api, storage, notification]
parameters:
  type: object
  properties:
    token: {type: string}
    action: {enum: [transfers, holders, alert], default: transfers}
    chain: {enum: [ethereum, base, arbitrum, polygon, bsc], default: ethereum}
    min_amount: {type: number, exclusiveMinimum: 0, default: 1000000}
    minutes: {type: integer, minimum: 1, default: 60}
    limit: {type: integer, minimum: 1, default: 10}
    channel: {type: string}
  required: [token]
