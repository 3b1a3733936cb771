"""The code that gets pasted into n8n.

n8n's sandbox allows no import, no class and no `type()`. Modules here import each other and, for
annotations only, `typing`; the bundler drops both and joins what is left into one namespace, so
every top-level name is unique across the package.
"""
