package templates_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden files")

const testImage = "registry.example.com/openshift/image:v3.10"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func stockEtcd() map[string]string {
	return map[string]string{
		"ETCD_DATA_DIR":              "/var/lib/etcd/",
		"ETCD_ADVERTISE_CLIENT_URLS": "https://192.0.2.10:2379",
		"ETCD_TRUSTED_CA_FILE":       "/etc/etcd/ca.crt",
		"ETCD_CERT_FILE":             "/etc/etcd/server.crt",
		"ETCD_KEY_FILE":              "/etc/etcd/server.key",
		"ETCD_PEER_TRUSTED_CA_FILE":  "/etc/etcd/ca.crt",
		"ETCD_PEER_CERT_FILE":        "/etc/etcd/peer.crt",
		"ETCD_PEER_KEY_FILE":         "/etc/etcd/peer.key",
	}
}

func showFiles(files ...templates.File) []byte {
	var out bytes.Buffer
	for _, file := range files {
		fmt.Fprintf(&out, "==> %s (%04o)\n%s\n", file.Path, file.Mode, file.Content)
	}
	return out.Bytes()
}

func showObjects(objects []templates.Object) []byte {
	var out bytes.Buffer
	for _, o := range objects {
		fmt.Fprintf(&out, "--- # %s %s %s/%s\n%s", o.APIVersion, o.Kind, o.Namespace, o.Name, must(yaml.JSONToYAML(o.JSON)))
	}
	return out.Bytes()
}

func showStreams(streams []templates.ImageStream) []byte {
	var objects []templates.Object
	for _, stream := range streams {
		objects = append(objects, stream.Object)
	}
	return showObjects(objects)
}

func TestGolden(t *testing.T) {
	origin := templates.DaemonSetOptions{Product: templates.Origin, Image: testImage}
	enterprise := templates.DaemonSetOptions{Product: templates.Enterprise, Image: testImage, DNSDomain: "pods.example", ExternalOVS: true}
	tunedDNS := templates.DNSOptions{CacheNegative: true, NegativeTTL: 5, ExceptInterfaces: []string{"lo", "eth1"}, OmitDispatcher: true}
	master := templates.ControlPlaneOptions{Image: testImage, Port: 443, AuditLog: "/var/log/origin/audit.log"}
	for name, got := range map[string][]byte{
		"node-origin.txt":               showFiles(must(templates.NodeService(templates.Origin))...),
		"node-enterprise.txt":           showFiles(must(templates.NodeService(templates.Enterprise))...),
		"crio.txt":                      showFiles(append(templates.CRIOMasterTools(), must(templates.CRIONodeService(templates.Origin))[1])...),
		"dns.txt":                       showFiles(must(templates.DNS(templates.DNSOptions{}))...),
		"dns-options.txt":               showFiles(must(templates.DNS(tunedDNS))...),
		"tuned.txt":                     showFiles(must(templates.Tuned(templates.TunedOptions{MaxUserInstances: 1024}))...),
		"repository.txt":                showFiles(must(templates.OriginRepository(release.V310, "")), must(templates.OriginRepository(release.V310, "file:///srv/$basearch"))),
		"master-tools.txt":              showFiles(append(templates.MasterTools(), templates.EtcdProfile())...),
		"control-plane.txt":             showFiles(must(templates.ControlPlanePods(master))...),
		"etcd.txt":                      showFiles(must(templates.EtcdPod(templates.EtcdOptions{Image: testImage, Settings: stockEtcd()}))),
		"sync.yaml":                     showObjects(must(templates.Sync(origin))),
		"proxy-and-dns.yaml":            showObjects(must(templates.ProxyAndDNS(origin))),
		"vsphere.yaml":                  showObjects(must(templates.VSphereAccess())),
		"sdn-origin.yaml":               showObjects(must(templates.SDN(origin))),
		"sdn-enterprise.yaml":           showObjects(must(templates.SDN(enterprise))),
		"image-streams-origin.yaml":     showStreams(must(templates.ImageStreams(templates.Origin, ""))),
		"image-streams-enterprise.yaml": showStreams(must(templates.ImageStreams(templates.Enterprise, ""))),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "golden", name)
			if *updateGolden {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(must(os.ReadFile(path))), string(got)); diff != "" {
				t.Errorf("differs from %s (-update rewrites it):\n%s", path, diff)
			}
		})
	}
}
