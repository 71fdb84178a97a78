category: finance/crypto
triggers: [地址监控, 监控钱包, 监控地址, 到账提醒, 有转账, watch address, monitor wallet, wallet activity]
permissions: [network, storage, notify]
tools: [chain_api, storage, notification]
parameters:
  type: object
  properties:
    address: {type: string}
    chain: {enum: [ethereum, base, arbitrum, polygon, bsc], default: ethereum}
    token: {type: string, description: Watch only this token.}
    send: {type: boolean, default: false}
    channel: {type: string}
  required: [address]
