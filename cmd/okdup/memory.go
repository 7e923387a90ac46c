package main

import (
	"os"
	"runtime/debug"
	"sync"
)

// ballast is never touched, and so takes no memory. It keeps collections rare while the heap is small.
var ballast []byte //nolint:unused // it only has to exist

// spareMemory lets the heap outgrow the facts by half, where Go would let it double, unless GOGC is set.
var spareMemory = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 32<<20)
		debug.SetGCPercent(50)
	}
})
