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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/corpus"
	"github.com/okdup/okdup/inventory"
)

// server judges objects as OKD 4 would, and also refuses the fields that it would drop in silence.
type server struct {
	schemas map[string]*jsonschema.Schema
	// kubeletFields gives the Go type of each field of kubeletConfig, where the CRD lets anything pass.
	kubeletFields map[string]string
}

var goTypes = map[string]reflect.Type{
	"bool": reflect.TypeFor[bool](), "int32": reflect.TypeFor[int32](), "int64": reflect.TypeFor[int64](),
	"string": reflect.TypeFor[string](), "[]string": reflect.TypeFor[[]string](),
	"map[string]string": reflect.TypeFor[map[string]string](), "v1.Duration": reflect.TypeFor[metav1.Duration](),
}

func newServer(t *testing.T) server {
	t.Helper()
	s := server{schemas: map[string]*jsonschema.Schema{}}
	table, err := os.ReadFile("testdata/kubelet-fields.yaml")
	must(t, err)
	must(t, yaml.Unmarshal(table, &s.kubeletFields))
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
		s.schemas[kind], err = compiler.Compile(file)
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
	if err := s.schemas[o.Kind].Validate(instance); err != nil {
		return err
	}
	var whole struct {
		Spec struct{ KubeletConfig map[string]json.RawMessage }
	}
	if err := json.Unmarshal(text, &whole); err != nil {
		return err
	}
	for name, value := range whole.Spec.KubeletConfig {
		goType := goTypes[strings.TrimPrefix(s.kubeletFields[name], "*")]
		if goType == nil {
			return fmt.Errorf("kubeletConfig has no field %s of a plain type", name)
		}
		if err := json.Unmarshal(value, reflect.New(goType).Interface()); err != nil {
			return fmt.Errorf("kubeletConfig.%s: %w", name, err)
		}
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
		inv, err := inventory.Load(inventory.Options{Paths: []string{file}})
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
	s := newServer(t)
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
		goType := s.kubeletFields[f.name]
		zeroByDefault := goType == "bool" || flag == "pods-per-core" || flag == "eviction-max-pod-grace-period"
		// These are pointers, and the kubelet refuses their zero.
		neverZero := flag == "container-log-max-files" || flag == "cpu-cfs-quota-period"
		if want := strings.HasPrefix(goType, "*") && !neverZero || zeroByDefault; f.keepsZero != want {
			t.Errorf("%s is a %s, and keepsZero is %t", f.name, goType, f.keepsZero)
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
