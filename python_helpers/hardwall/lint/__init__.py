"""Finds delegation faults and the ceiling of model calls in workflows, before they run."""
