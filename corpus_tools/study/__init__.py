"""A study folder: its sessions, and the role of each file."""
