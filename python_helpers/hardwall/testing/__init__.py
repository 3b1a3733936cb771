"""Runs workflows in a real n8n with a scripted model."""
