package main

import (
	"strings"
	"testing"
)

func BenchmarkLabRun(b *testing.B) {
	for _, cluster := range []string{"one-master", "etcd-apart"} {
		b.Run(cluster, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				var output strings.Builder
				if code := run(b.Context(), []string{"lab", "run", "-i", "testdata/clusters/" + cluster + ".ini"}, nil, &output, &output); code != exitDone {
					b.Fatalf("exit code %d:\n%s", code, &output)
				}
			}
		})
	}
}
