"""The rules of a team file that span more than one value."""
