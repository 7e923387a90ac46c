//go:build !linux && !darwin

package localfile

// Free cannot tell on this system.
func Free(string) (bytes int64, known bool) { return 0, false }
