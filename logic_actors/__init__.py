"""The core: rules, proofs, storage and memory. Private: the tools, routes and CLI are the interface."""
