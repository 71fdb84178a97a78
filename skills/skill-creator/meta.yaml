triggers: [创建技能, 写一个技能, 修改技能, 安装技能, 定时任务, create a skill, install a skill]
examples:
  - 每个工作日九点帮我跑一次
  - change the limit to 10 percent
permissions: [manage, network]
tools: [write_skill, schedule_skill, community_hub]
