package proc

// GrowStack gives a new goroutine at once the stack that a shell or a tool will need. Left to grow
// step by step, deep in the interpreter, it would be copied several times for each command.
//
//go:noinline
func GrowStack() {
	var frame [12 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
