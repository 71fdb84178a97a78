call_tool("finance_api", params + #{action: "stock_screen"})
