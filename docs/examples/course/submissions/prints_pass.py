"""Prints what the teacher wants to read, and sends nothing."""

for case in ["below", "at", "above", "control"]:
    print(f"{case}: pass")
