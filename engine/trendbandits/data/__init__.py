"""Users' tables: payouts by pull, and logs of arm and outcome."""
