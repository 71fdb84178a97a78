category: devices
triggers: [微信记录, 微信消息, 微信联系人, 聊天记录, 聊了什么, 聊了啥, WeChat history, WeChat messages, chat history]
permissions: [mcp:wechat-local]
tools:
  - wechat-local/list_contacts
  - wechat-local/list_conversations
  - wechat-local/read_chat_history
  - wechat-local/search_messages
read_only: true
