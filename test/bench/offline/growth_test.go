package offline

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const refused = 3

// measure runs a command in dir, whose output must hold want.
func measure(b *testing.B, dir string, exitCode int, want string, args ...string) {
	r := runs{exitCode: exitCode}
	for b.Loop() {
		r.add(b, 1, dir, "output", args...)
	}
	if output := read(b, dir, "output"); !bytes.Contains(output, []byte(want)) {
		b.Fatalf("the output lacks %q:\n%.2000s", want, output)
	}
	r.report(b, "okdup")
}

func write(b *testing.B, path, text string) {
	must(b, os.MkdirAll(filepath.Dir(path), 0o700))
	must(b, os.WriteFile(path, []byte(text), 0o600))
}

func BenchmarkCheckBundles(b *testing.B) {
	const annotations = `annotations:
  operators.operatorframework.io.bundle.package.v1: p
  operators.operatorframework.io.bundle.channels.v1: stable
`
	const csv = `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: p.v%d}
spec:
  version: %[1]d.0.0
`
	okdup := build(b)
	for _, shape := range []struct {
		name, want      string
		count, exitCode int
	}{{"heads", "has 600 heads", 600, refused}, {"chain", `"head": "p.v1200"`, 1200, 0}} {
		b.Run(shape.name, func(b *testing.B) {
			dir := b.TempDir()
			for i := 1; i <= shape.count; i++ {
				bundle, text := filepath.Join(dir, fmt.Sprint(i)), fmt.Sprintf(csv, i)
				if shape.name == "chain" && i > 1 {
					text += fmt.Sprintf("  replaces: p.v%d\n", i-1)
				}
				write(b, filepath.Join(bundle, "metadata", "annotations.yaml"), annotations)
				write(b, filepath.Join(bundle, "manifests", "csv.yaml"), text)
			}
			measure(b, dir, shape.exitCode, shape.want, okdup, "check", "bundles", "--to", "4.12", "-o", "json", ".")
		})
	}
}

// BenchmarkDoublingTemplate has 40 variables, each of which holds the one before it twice.
func BenchmarkDoublingTemplate(b *testing.B) {
	const cluster = `[OSEv3:children]
masters
etcd
nodes
[masters]
m.example.com
[etcd]
m.example.com
[nodes]
m.example.com openshift_node_group_name=node-config-all-in-one
[OSEv3:vars]
openshift_deployment_type=origin
oreg_url="{{ a40 }}"
`
	okdup := build(b)
	for _, shape := range []struct{ name, first, template string }{
		{"list", "[1]", "{{ [A, A] }}"},
		{"dict", "{'k': 1}", "{{ {'a': A, 'b': A} }}"},
		{"string", "xy", "{{ A }}{{ A }}"},
		{"sum", "[1]", "{{ A + A }}"},
		{"floats", "[1.5]", "{{ A + A }}"},
		{"from-json", "[1]", "{{ [A, A] | string | from_json }}"},
		{"from-yaml", "[1]", "{{ [A, A] | string | from_yaml }}"},
	} {
		b.Run(shape.name, func(b *testing.B) {
			text := cluster + "a0=" + shape.first + "\n"
			for i := range 40 {
				text += fmt.Sprintf("a%d=%q\n", i+1, strings.ReplaceAll(shape.template, "A", fmt.Sprint("a", i)))
			}
			measure(b, withInventory(b, text), refused, "exceeds a limit", okdup, "plan", "--offline", "-i", "hosts", "-o", "json")
		})
	}
}

// BenchmarkLargeList checks one List of Deployments, of which every hundredth is of a removed API.
func BenchmarkLargeList(b *testing.B) {
	const jsonSetting = `{"name": "SOME_SETTING", "value": "some value"}`
	okdup := build(b)
	for _, format := range []struct{ name, head, item, tail string }{
		{
			"json", `{"apiVersion": "v1", "items": [`,
			`{"apiVersion": "%s", "kind": "Deployment", "metadata": {"name": "app-%d"}, "spec": {"template": {"spec": {"containers": [{"env": [` +
				strings.Repeat(jsonSetting+", ", 14) + jsonSetting + "]}]}}}},\n",
			`null], "kind": "List"}`,
		},
		{
			"yaml", "apiVersion: v1\nitems:\n",
			"- apiVersion: %s\n  kind: Deployment\n  metadata:\n    name: app-%d\n  spec:\n    template:\n      spec:\n        containers:\n        - env:\n" +
				strings.Repeat("          - name: SOME_SETTING\n            value: some value\n", 15),
			"kind: List\n",
		},
	} {
		for _, megabytes := range []int{70, 268} {
			b.Run(fmt.Sprintf("%s-%dMB", format.name, megabytes), func(b *testing.B) {
				var text strings.Builder
				text.WriteString(format.head)
				items := 0
				for ; text.Len() < megabytes*1_000_000; items++ {
					version := "apps/v1"
					if items%100 == 0 {
						version = "extensions/v1beta1"
					}
					fmt.Fprintf(&text, format.item, version, items)
				}
				text.WriteString(format.tail)
				dir := b.TempDir()
				write(b, filepath.Join(dir, "list"), text.String())
				measure(b, dir, refused, fmt.Sprintf("Checked %d objects", items+1), okdup, "check", "apis", "--to", "4.16", "list")
			})
		}
	}
}
