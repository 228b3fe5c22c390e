"""The tabs, and the designer beside them."""
