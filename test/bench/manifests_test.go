//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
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
	binary := build(b)
	for b.Loop() {
		command := exec.Command(cmp.Or(os.Getenv("MEASURED"), binary), "check", "apis", "--to", "4.16", dir)
		output, err := command.Output()
		if command.ProcessState.ExitCode() != 3 || !strings.Contains(string(output), "2500 errors\n\nChecked 10000 objects in 10000 files") {
			b.Fatalf("%v: %s", err, output[max(0, len(output)-500):])
		}
		b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "okdup-cpu-s")
	}
}
