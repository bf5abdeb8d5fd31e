"""Connects a project to a server: its AGENTS.md, its copy of the manifest, and the clients on this machine."""
