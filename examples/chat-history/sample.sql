-- An invented chat history. 张三, 李四 and 王五 are the stock placeholder names of Chinese.
CREATE TABLE contacts (conversation TEXT PRIMARY KEY, name TEXT NOT NULL, remark TEXT);
CREATE TABLE messages (conversation TEXT NOT NULL, time TEXT NOT NULL, sender TEXT NOT NULL, text TEXT NOT NULL);

INSERT INTO contacts VALUES
  ('wxid_sample01', '张三', '财务部'),
  ('wxid_sample02', '李四', '房东'),
  ('wxid_sample03', '王五', NULL),
  ('sample04@chatroom', '周末羽毛球', NULL);

INSERT INTO messages VALUES
  ('wxid_sample01', '2026-03-02 09:14', '我', '上周去苏州的报销单提交了，麻烦看一下'),
  ('wxid_sample01', '2026-03-02 09:40', '张三', '收到。酒店发票的抬头少了“有限”两个字，要重开'),
  ('wxid_sample01', '2026-03-02 09:42', '我', '好，我今天联系酒店'),
  ('wxid_sample02', '2026-03-03 19:05', '李四', '热水器修好了，费用 260 元，我来出'),
  ('sample04@chatroom', '2026-03-04 12:30', '王五', '周六下午三点，订了 2 号场'),
  ('sample04@chatroom', '2026-03-04 12:33', '我', '我去。场地费能走工会报销吗'),
  ('wxid_sample01', '2026-03-05 15:20', '我', '新发票发到你邮箱了'),
  ('wxid_sample01', '2026-03-05 16:02', '张三', '没问题了，报销款 1,860 元 15 号到账'),
  ('wxid_sample01', '2026-03-05 16:03', '张三', '另外二季度预算表请在下周五之前交'),
  ('wxid_sample01', '2026-03-05 16:10', '我', '好的，周四给你');
