"""Reads a class as a state machine: its steps, its state, the transition system, and the replay of a trace."""
