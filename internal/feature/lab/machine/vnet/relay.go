package vnet

import (
	"io"
	"sync"
)

var relayBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Relay copies until either end hangs up, which each may do at any time.
func Relay(to io.Writer, from io.Reader) {
	buffer := relayBuffers.Get().(*[32 << 10]byte)
	defer relayBuffers.Put(buffer)
	_, _ = io.CopyBuffer(to, from, buffer[:])
}
