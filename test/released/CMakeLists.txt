# What the last release offered, for failure/released.py.
