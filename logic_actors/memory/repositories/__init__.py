"""Which project a local folder belongs to. It needs neither the memory actor nor the memory database to be sound."""
