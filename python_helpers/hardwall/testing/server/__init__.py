"""Installs and runs the temporary n8n."""
