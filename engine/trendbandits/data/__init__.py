"""Users' tables: logs of arm and outcome, payouts by pull, and the trends fitted to them."""
