triggers: [创建技能, 写一个技能, 做一个技能, 修改技能, 安装技能, 定时任务, create a skill, write a skill, make a skill, make me a skill,
  new skill, edit my skill, install a skill]
examples:
  - 每个工作日九点帮我跑一次
  - do this every morning at 8
  - raise the threshold to 10 percent
permissions: [manage, network]
tools: [write_skill, schedule_skill, community_hub]
