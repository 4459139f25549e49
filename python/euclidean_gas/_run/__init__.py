"""The swarm, and the loop that runs it."""
