"""The support team of Moonmoss Lamps, a made-up shop."""
