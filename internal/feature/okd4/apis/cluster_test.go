package apis

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/okdup/okdup/internal/feature/okd4/release"
)

// cannedAPI answers by path and label selector. An empty answer is a failure.
type cannedAPI map[string]string

func (a cannedAPI) Get(_ context.Context, path string, into any) error {
	u, err := url.Parse(path)
	if err != nil {
		return err
	}
	answer, known := a[strings.TrimSpace(u.Path+" "+u.Query().Get("labelSelector"))]
	if !known && u.Query().Has("labelSelector") {
		return nil
	} else if answer == "" {
		return errors.New("503 " + u.Path)
	}
	return json.Unmarshal([]byte(answer), into)
}

func packed(t testing.TB, content []byte) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(content)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(b.Bytes())
}

func tillerRecord() []byte {
	field := func(n protowire.Number, value string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, n, protowire.BytesType), value))
	}
	const revision = "\x38\x03"
	return []byte(field(1, "old") + field(5, "apiVersion: extensions/v1beta1\nkind: Deployment\nmetadata: {name: charted}") +
		field(6, field(1, "nightly")+field(4, "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: nightly}")) + revision + field(8, "shop"))
}

const helm3Record = `{"name": "new", "namespace": "shop", "manifest": "apiVersion: v1\nkind: Route\nmetadata: {name: www}"}`

func TestClusterGoesOnlyByEvidence(t *testing.T) {
	record := func(name, data string) string {
		return fmt.Sprintf(`{"metadata": {"namespace": "shop", "name": %q}, "data": {"release": %q}}`, name, data)
	}
	applied := func(name, as string) string {
		return fmt.Sprintf(`{"metadata": {"namespace": "shop", "name": %q, "annotations": {%q: %q}}}`, name, lastApplied,
			`{"apiVersion": "apps/v1beta1", "kind": "Deployment", "metadata": {"name": "`+as+`"}}`)
	}
	api := cannedAPI{
		"/apis": `{"groups": [{"name": "extensions", "versions": [{"groupVersion": "extensions/v1beta1"}]},
			{"name": "metrics.k8s.io", "versions": [{"groupVersion": "metrics.k8s.io/v1beta1"}]}]}`,
		"/apis/extensions/v1beta1": `{"resources": [{"name": "deployments", "kind": "Deployment", "verbs": ["list"]},
			{"name": "ingresses", "kind": "Ingress", "verbs": ["list"]}, {"name": "podsecuritypolicies", "kind": "PodSecurityPolicy", "verbs": ["list"]}]}`,
		"/apis/extensions/v1beta1/deployments":            `{"items": [` + applied("web", "web") + "," + applied("copy", "web") + `, {"metadata": {"namespace": "shop", "name": "charted"}}]}`,
		"/apis/extensions/v1beta1/podsecuritypolicies":    `{"items": [{"metadata": {"name": "strict"}}]}`,
		"/api/v1/configmaps OWNER=TILLER,STATUS=DEPLOYED": `{"items": [` + record("old.v3", packed(t, tillerRecord())) + "," + record("bad.v1", "AAAA") + `]}`,
		"/api/v1/secrets owner=helm,status=deployed":      `{"items": [` + record("new.v1", base64.StdEncoding.EncodeToString([]byte(packed(t, []byte(helm3Record))))) + `]}`,
	}
	c := NewChecker(release.Four(12))
	if err := c.Cluster(t.Context(), api); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range c.Report().Findings {
		got = append(got, fmt.Sprint(f.Severity, ": ", f.Message))
	}
	want := []string{
		"error: Deployment charted in Helm release shop/old uses extensions/v1beta1, which 4.4 removes",
		"error: CronJob nightly in Helm release shop/old uses batch/v1beta1, which 4.12 removes",
		"error: the Helm release in ConfigMap shop/bad.v1 could not be checked: its record is damaged, or of an unknown format",
		"error: Route www in Helm release shop/new uses the legacy v1, which 4.11 removes",
		"error: Deployment shop/web was last applied as apps/v1beta1, which 4.4 removes",
		"error: the Ingress objects could not be read, and so not checked: 503 /apis/extensions/v1beta1/ingresses",
		"error: PodSecurityPolicy strict uses extensions/v1beta1, which 4.4 removes",
		"info: the cluster does not record which API these were written with: Deployment (1)",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzDecodeRelease(f *testing.F) {
	f.Add(tillerRecord())
	f.Add([]byte(helm3Record))
	f.Fuzz(func(t *testing.T, content []byte) {
		r, err := decodeRelease(base64.StdEncoding.EncodeToString(content), false)
		if err == nil && r.Name == "" || err != nil && !errors.Is(err, errDamagedRelease) {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}
