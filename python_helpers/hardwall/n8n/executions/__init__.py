"""Reads executions."""
