//go:build !race

// Nothing here is concurrent, and the kubelet's types are slow to compile a second time.

package pools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/corpus"
	"github.com/okdup/okdup/inventory"
)

// server judges objects as OKD 4 would, and also refuses the fields that it would drop in silence.
type server map[string]*jsonschema.Schema

func newServer(t *testing.T) server {
	t.Helper()
	s := server{}
	for kind, file := range map[string]string{"MachineConfigPool": "machineconfigpools.crd.yaml", "KubeletConfig": "kubeletconfigs.crd.yaml"} {
		text, err := os.ReadFile(corpus.Dir(t, "okd4", "crds", file))
		must(t, err)
		var crd struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema map[string]any }
				}
			}
		}
		must(t, yaml.Unmarshal(text, &crd))
		schema, compiler := crd.Spec.Versions[0].Schema.OpenAPIV3Schema, jsonschema.NewCompiler()
		closeObjects(schema)
		compiler.DefaultDraft(jsonschema.Draft4)
		must(t, compiler.AddResource(file, schema))
		s[kind], err = compiler.Compile(file)
		must(t, err)
	}
	return s
}

func closeObjects(schema map[string]any) {
	if items, ok := schema["items"].(map[string]any); ok {
		closeObjects(items)
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, property := range properties {
		schema["additionalProperties"] = false
		closeObjects(property.(map[string]any))
	}
}

func (s server) accept(o object) error {
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	if err := s[o.Kind].Validate(instance); err != nil {
		return err
	}
	var whole struct {
		Spec struct{ KubeletConfig json.RawMessage }
	}
	if err := json.Unmarshal(text, &whole); err != nil || whole.Spec.KubeletConfig == nil {
		return err
	}
	// Unlike encoding/json, this minds the case of names.
	if faults, err := strictjson.UnmarshalStrict(whole.Spec.KubeletConfig, &kubeletconfig.KubeletConfiguration{}); err != nil || faults != nil {
		return fmt.Errorf("kubeletConfig: %v", append(faults, err))
	}
	return nil
}

func TestTheServerOfTheseTestsRefuses(t *testing.T) {
	s := newServer(t)
	for want, spec := range map[string]any{
		"maxpods":      kubelet{Fields: map[string]any{"maxpods": 1}},
		"int32":        kubelet{Fields: map[string]any{"maxPods": "1"}},
		"maximum":      kubelet{LogLevel: new(11)},
		"nodeSelector": poolSpec{},
	} {
		if err := s.accept(object{apiVersion, "KubeletConfig", metadata{Name: "a"}, spec}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want a complaint of %s", spec, err, want)
		}
	}
}

func TestEveryRealInventoryExportsValidManifests(t *testing.T) {
	// Ansible cannot read these either, or finds no list of groups or no master in them.
	unreadable := []string{"course-client-groups", "gcp-gluster", "multi-line-groups", "virt-infra-compute"}
	// Its labels hold $GUID.
	waivable := []string{"course-kubelet-args"}
	s := newServer(t)
	files, _ := filepath.Glob(filepath.Join(corpus.Dir(t, "inventories", "real"), "*", "hosts"))
	kinds := map[string]int{}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		var (
			list     *List
			findings diag.Findings
		)
		inv, err := inventory.Load(inventory.Options{Path: file})
		if err == nil {
			list, findings = Export(inv)
			err = findings.Err()
		}
		if (list == nil) != slices.Contains(unreadable, name) || (err != nil) != slices.Contains(slices.Concat(unreadable, waivable), name) {
			t.Errorf("%s: exported: %t, %v", name, list != nil, err)
		}
		if list == nil {
			continue
		}
		for _, o := range list.Items {
			kinds[o.Kind]++
			if err := s.accept(o); err != nil {
				t.Errorf("%s: %s %s: %v", name, o.Kind, o.Metadata.Name, err)
			}
		}
		for _, host := range inv.Hosts("nodes") {
			if !slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Check == checkLabels && f.Host == host.Name }) {
				t.Errorf("%s: %s gets no labels", name, host.Name)
			}
		}
	}
	if kinds["MachineConfigPool"] == 0 || kinds["KubeletConfig"] == 0 {
		t.Errorf("%d inventories gave only %v", len(files), kinds)
	}
}

func TestEveryFlagHasItsFieldAndType(t *testing.T) {
	s, types := newServer(t), map[string]reflect.Type{}
	for f := range reflect.TypeFor[kubeletconfig.KubeletConfiguration]().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		types[name] = f.Type
	}
	for _, flag := range slices.Sorted(maps.Keys(fields)) {
		f, k := fields[flag], kubelet{Fields: map[string]any{}}
		for _, sample := range []string{"1", "5m", "a=b", "a<b"} {
			if k.set(f, []string{sample}) == nil {
				break
			}
		}
		if err := s.accept(object{apiVersion, "KubeletConfig", metadata{Name: "a"}, k}); err != nil || len(k.Fields) != 1 {
			t.Fatalf("%s gives %v: %v", flag, k.Fields, err)
		}
		kind := types[f.name].Kind()
		zeroByDefault := kind == reflect.Bool || flag == "pods-per-core" || flag == "eviction-max-pod-grace-period"
		// These are pointers, and the kubelet refuses their zero.
		neverZero := flag == "container-log-max-files" || flag == "cpu-cfs-quota-period"
		if want := kind == reflect.Pointer && !neverZero || zeroByDefault; f.keepsZero != want {
			t.Errorf("%s is a %s, and keepsZero is %t", f.name, types[f.name], f.keepsZero)
		}
	}
}

func TestEveryCipherIsOneOfTheCRDs(t *testing.T) {
	text, err := os.ReadFile(corpus.Dir(t, "okd4", "crds", "kubeletconfigs.crd.yaml"))
	must(t, err)
	for _, name := range openSSLNames {
		if !bytes.Contains(text, []byte("- "+name+"\n")) {
			t.Errorf("no profile has %s", name)
		}
	}
}
