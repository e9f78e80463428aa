# Programs that end badly on purpose, for failure/endings.py.
