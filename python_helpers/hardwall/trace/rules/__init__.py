"""One rule a module. `hardwall.trace.rule` says what a rule is."""
