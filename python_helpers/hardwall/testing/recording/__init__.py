"""Writes tests from executions and from workflows, and plays a recorded run again."""
