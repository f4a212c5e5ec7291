"""Tasks, updates, orders and quantities, and the one loop that learns."""
