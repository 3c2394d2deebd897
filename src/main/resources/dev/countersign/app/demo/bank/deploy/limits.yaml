overdraft_cents: 50000
daily_withdrawal_cents: 200000
