"""Durable memories: storing, correcting, disputing and recalling them."""
