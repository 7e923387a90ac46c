package compat

import "flag"

// Property tests draw the same cases on every run; -rapid.seed=0 draws fresh ones.
func init() { _ = flag.Set("rapid.seed", "1") }
