"""The service that transports call, its supervisor, and one actor for each session."""
