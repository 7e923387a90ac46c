//go:build !unix

package remote

func openFilesLimit() uint64 { return 1024 }
