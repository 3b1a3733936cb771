"""Turns a team file into workflows, and keeps them current in an n8n."""
