"""Runs other people's workflows in a real n8n, to see what a change to them does."""
