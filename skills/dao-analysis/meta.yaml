category: finance/crypto
triggers: [DAO, 治理提案, 治理投票, governance proposals, governance vote, Snapshot vote]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    dao: {type: string}
    proposal: {type: string}
    state: {enum: [active, pending, closed, all], default: active}
    limit: {type: integer, minimum: 1, maximum: 50, default: 10}
