package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkCheckAPIs runs the whole command on 10,000 files, each a Deployment of 53 lines. Every fourth is of a removed API.
func BenchmarkCheckAPIs(b *testing.B) {
	const deployment = `apiVersion: %s
kind: Deployment
metadata:
  name: app-%[2]d
  namespace: shop
  labels: {app: app-%[2]d, tier: web}
spec:
  replicas: 2
  selector:
    matchLabels: {app: app-%[2]d}
  template:
    metadata:
      labels: {app: app-%[2]d}
    spec:
      containers:
      - name: app
        image: registry.example.com/shop/app:%[2]d
        ports:
        - containerPort: 8080
        resources:
          limits: {cpu: 500m, memory: 256Mi}
          requests: {cpu: 100m, memory: 128Mi}
        env:
%[3]s`
	dir, env := b.TempDir(), strings.Repeat("        - name: SOME_SETTING\n          value: \"some value\"\n", 15)
	for i := range 10_000 {
		version := []string{"extensions/v1beta1", "apps/v1", "apps/v1", "apps/v1"}[i%4]
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yaml")), fmt.Appendf(nil, deployment, version, i, env), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		var out bytes.Buffer
		code := run(b.Context(), []string{"check", "apis", "--to", "4.16", dir}, nil, &out, io.Discard)
		if code != exitRefused || !strings.Contains(out.String(), "2500 errors\n\nChecked 10000 objects in 10000 files") {
			b.Fatalf("exit code %d, and %d bytes of output", code, out.Len())
		}
	}
}
