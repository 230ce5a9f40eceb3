"""Settings, entry points and commands. Importing `rmserver.client` must have no side effect."""
