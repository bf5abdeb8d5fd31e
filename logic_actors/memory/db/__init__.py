"""The SQLite database: its files, tables, connection and transactions."""
