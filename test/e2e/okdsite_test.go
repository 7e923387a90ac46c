//go:build e2e

package e2e

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const masterConfig = "/etc/origin/master/master-config.yaml"

// A master that was tuned by hand, with etcd on hosts of its own, does at 3.10 all that it did at 3.9.
func TestOKDHandTunedMaster(t *testing.T) {
	t.Parallel()
	const master = "master1.lab.test"
	c := startOKD(t, "separate-etcd")
	c.on(master, string(readFile(t, "testdata/site-files.sh")))
	c.patchMasterConfig(master, string(readFile(t, "testdata/site-config.yaml")))
	c.on(master, "systemctl restart origin-master-api origin-master-controllers")
	c.settle()
	c.on(master, "oc create secret generic payroll -n shop --from-literal=password=hunter2")
	token := c.logIn()
	c.expectSiteSettings(master, token, "/var/log/audit/api.log")
	if errors := c.planErrors(); len(errors) != 1 || errors[0].Check != "pull-policy" {
		t.Fatalf("the errors are %+v", errors)
	}
	c.on(master, "oc delete pods --all -n default; oc delete pods --all -n openshift-web-console")
	c.settle()
	before := c.identities()

	c.upgrade()
	c.expectUpgraded(before)
	c.expectSiteSettings(master, token, "/var/log/origin/api.log")
}

func (c *cluster) patchMasterConfig(master, patch string) {
	c.t.Helper()
	config, err := yaml.YAMLToJSON([]byte(c.on(master, "cat "+masterConfig)))
	must(c.t, err)
	changes, err := yaml.YAMLToJSON([]byte(patch))
	must(c.t, err)
	config, err = jsonpatch.MergePatch(config, changes)
	must(c.t, err)
	config, err = yaml.JSONToYAML(config)
	must(c.t, err)
	c.write(master, masterConfig, string(config))
}

// write replaces a file's content on a host.
func (c *cluster) write(host, file, content string) {
	c.t.Helper()
	command := c.HostCommand(c.t.Context(), host, "tee", file)
	command.Stdin = strings.NewReader(content)
	c.succeed(command)
}

func (c *cluster) expectSiteSettings(master, token, auditLog string) {
	c.t.Helper()
	c.expectLogins(token)
	as := "KUBECONFIG=/tmp/none oc --certificate-authority=/etc/origin/master/ca.crt --server=" + c.Cluster.URL(master) + " --token="
	c.expect(master, "! "+as+token+" new-project mine 2>/tmp/refusal; grep -c 'cannot create more than 0 project' /tmp/refusal", "1")
	c.expect(master, "grep -q '\"username\":\"alice\"' "+auditLog+" && echo audited", "audited")
	c.expect(master, "oc get secret payroll -n shop -o jsonpath={.data.password} | base64 -d", "hunter2")
	c.expect("etcd1.lab.test", etcdctl+"get /kubernetes.io/secrets/shop/payroll | grep -ac k8s:enc:aescbc", "1")
	c.expect(master, `oc run once -n shop --image=once --restart=Never --limits=memory=400Mi >/dev/null
		oc get pod once -n shop -o 'jsonpath={.spec.activeDeadlineSeconds} {.spec.containers[0].imagePullPolicy} {.spec.containers[0].resources.requests.memory}'
		oc delete pod once -n shop --grace-period=0 --force &>/dev/null`, "3600 Always 100Mi")

	page, err := c.admin.Raw(c.t.Context(), "GET", "/login/on-call?then=/", "", nil)
	if err != nil || !strings.Contains(string(page), "The site login") {
		c.t.Errorf("the login page is not the site's: %v", err)
	}
	roots, err := pki.Pool(c.admin.CA)
	must(c.t, err)
	conn, err := c.Dial(c.t.Context(), "tcp", master+":8443")
	must(c.t, err)
	named := tls.Client(conn, &tls.Config{RootCAs: roots, ServerName: "console.example.com"})
	defer named.Close()
	must(c.t, named.HandshakeContext(c.t.Context()))
	if names := named.ConnectionState().PeerCertificates[0].DNSNames; !slices.Equal(names, []string{"console.example.com"}) {
		c.t.Errorf("the named certificate has %v", names)
	}
}
