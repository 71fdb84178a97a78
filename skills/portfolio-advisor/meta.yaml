category: finance/markets
triggers: [持仓, 仓位, 投资组合, 盈亏, portfolio, holdings]
permissions: [network, fs.read]
tools: [finance_api, read_table]
read_only: true
parameters:
  type: object
  properties:
    path: {type: string, format: file-path, description: "A CSV, TSV or xlsx file."}
    encoding: {type: string, description: Such as gbk.}
  required: [path]
