category: finance/crypto
triggers: [加密货币报税, 资本利得, 币圈报税, crypto tax, capital gains, cost basis, Form 8949]
permissions: [fs.read, storage]
tools: [crypto_tax]
parameters:
  type: object
  properties:
    path: {type: string, format: file-paths}
    year: {type: integer}
    method: {enum: [fifo, lifo, hifo], default: fifo}
    prices: {type: string, format: file-path}
    stablecoins_at_par: {type: boolean, default: false}
  required: [path]
