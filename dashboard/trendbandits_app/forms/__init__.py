"""Controls as plain data (`controls`), and the one Panel component that shows a list of them."""
