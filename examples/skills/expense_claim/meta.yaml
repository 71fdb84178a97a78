name: expense_claim
description: Turns receipts into an expense claim.
triggers: [报销, expense report]
