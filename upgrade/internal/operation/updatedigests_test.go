package operation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

const (
	planeImages = "docker.io/openshift/origin-control-plane"
	present310  = build310 + "-1.el7"
	rebuilt310  = build310 + "-2.el7"
)

func digestOf(letter string) string { return "sha256:" + strings.Repeat(letter, 64) }

// The ways in which a container reports its image.
func pulled(letter string) string { return "docker-pullable://" + underCRIO(letter) }
func loaded(letter string) string { return "docker://" + digestOf(letter) }

func underCRIO(letter string) string { return planeImages + "@" + digestOf(letter) }

// mastersOn has a master for each imageID, whose static pods name an image.
func mastersOn(t *testing.T, image string, imageIDs ...string) *facts.Cluster {
	t.Helper()
	c := factstest.Cluster(t, build310, []string{"m1", "m2", "m3"}[:len(imageIDs)]...)
	api := &facts.API{}
	for i, h := range c.Hosts {
		for manifest, name := range map[string]string{facts.APIManifest: "api", facts.ControllersManifest: "controllers"} {
			factstest.Write(h, manifest, "spec: {containers: [{image: '"+image+"'}]}")
			var pod kube.Pod
			text := fmt.Sprintf(`{"metadata": {"namespace": "kube-system", "name": "master-%s-%s"}, "spec": {"nodeName": %[2]q, "containers": [{"name": %[1]q, "image": %[3]q}]},
				"status": {"containerStatuses": [{"name": "a-sidecar", "imageID": %[2]q}, {"name": %[1]q, "imageID": %[4]q}]}}`, name, h.Kubelet.NodeName, image, imageIDs[i])
			if err := json.Unmarshal([]byte(text), &pod); err != nil {
				t.Fatal(err)
			}
			api.Pods = append(api.Pods, pod)
		}
	}
	api.Index(nil, nil)
	return c.WithAPI(api, nil)
}

// selectWith answers what is asked from a registry whose every tag has one digest. Without one, there is no skopeo.
func selectWith(t *testing.T, c *facts.Cluster, asked, letter string) *Operation {
	t.Helper()
	c.Settings.Builds.Asked = asked
	request := Request{Command: Apply}
	c.Tags = facts.Tags{Published: map[string]host.Published{}}
	for _, image := range TagsToAsk(c, request) {
		if letter == "" {
			c.Tags.Err = host.ErrNoSkopeo
		} else {
			c.Tags.Published[image] = host.Published{Digest: digestOf(letter)}
		}
	}
	op, refused := Select(c, request)
	if refused != nil {
		t.Fatal(refused)
	}
	return op
}

func apiImage(op *Operation) string {
	return op.View.ManifestImage(op.View.FirstMaster(), facts.APIManifest).Wanted
}

// begun is the cluster once an update has its entry in the journal, and has given the masters their image.
func begun(t *testing.T, opening journal.Entry, image string, events ...string) *facts.Cluster {
	t.Helper()
	var lines []string
	for _, event := range append([]string{"opened"}, events...) {
		lines = append(lines, journal.Update.Name(build310)+"-1 "+event)
	}
	c := mastersOn(t, image, pulled("b"))
	return c.WithJournal(factstest.Journal(t, func(entry *journal.Entry) {
		if entry.Event == journal.Opened {
			entry.From, entry.To, entry.Images = opening.From, opening.To, opening.Images
		}
	}, lines...))
}

func TestAnUpdateTellsBuildsByDigest(t *testing.T) {
	const floating, exact, newer = planeImages + ":v3.10", planeImages + ":v3.10.0", planeImages + ":v3.10.1"
	type outcome struct{ Gets, Returns, Finding string }
	for name, test := range map[string]struct {
		image, runs, asked, registry string
		want                         outcome
	}{
		"one version":                   {floating, pulled("a"), rebuilt310, "b", outcome{underCRIO("b"), underCRIO("a"), ""}},
		"one version and tag":           {exact, underCRIO("a"), rebuilt310, "b", outcome{underCRIO("b"), underCRIO("a"), ""}},
		"a mirror without the images":   {exact, pulled("a"), rebuilt310, "a", outcome{underCRIO("a"), underCRIO("a"), "same-images"}},
		"no skopeo":                     {floating, pulled("a"), rebuilt310, "", outcome{exact, underCRIO("a"), ""}},
		"no skopeo, from a digest":      {underCRIO("a"), pulled("a"), rebuilt310, "", outcome{exact, underCRIO("a"), ""}},
		"no skopeo, and one tag":        {exact, pulled("a"), rebuilt310, "", outcome{exact, exact, "image-digest"}},
		"loaded images":                 {floating, loaded("a"), rebuilt310, "b", outcome{exact, floating, ""}},
		"loaded images, and one tag":    {exact, loaded("a"), rebuilt310, "b", outcome{exact, exact, "image-digest"}},
		"another repository's digest":   {floating, "docker-pullable://other.test/plane@" + digestOf("a"), rebuilt310, "b", outcome{underCRIO("b"), floating, ""}},
		"new packages, and old images":  {floating, pulled("a"), present310, "b", outcome{underCRIO("b"), underCRIO("a"), ""}},
		"a new version":                 {floating, pulled("a"), newer310, "a", outcome{newer, floating, ""}},
		"a new version, and a tag gone": {floating, pulled("a"), newer310, "b", outcome{newer, underCRIO("a"), ""}},
	} {
		t.Run(name, func(t *testing.T) {
			op := selectWith(t, mastersOn(t, test.image, test.runs), test.asked, test.registry)
			got := outcome{Gets: apiImage(op)}
			for _, finding := range (checks.Input{View: op.View}).Run(checks.NewBuild...) {
				if slices.Contains([]string{"same-images", "image-digest"}, finding.Check) {
					got.Finding = finding.Check
				}
			}
			c := begun(t, op.Record.Opening, got.Gets)
			if resumed := selectWith(t, c, "", "c"); apiImage(resumed) != got.Gets {
				t.Errorf("resumed after the tag has moved again, it leads to %s", apiImage(resumed))
			}
			back, refused := Select(c, Request{Command: Rollback})
			if refused != nil {
				t.Fatal(refused)
			}
			got.Returns = apiImage(back)
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestADigestStaysOnceItsUpdateHasEnded(t *testing.T) {
	opening := selectWith(t, mastersOn(t, planeImages+":v3.10", pulled("a")), present310, "b").Record.Opening
	op := selectWith(t, begun(t, opening, underCRIO("b"), "closed"), present310, "c")
	if !op.Document.Rollout || apiImage(op) != underCRIO("b") {
		t.Errorf("the same command now is %q, and wants %s", op.Wording.Title, apiImage(op))
	}
}

func TestOneNameHasToBeOneImage(t *testing.T) {
	hex := func(letter string) string { return strings.Repeat(letter, 64) }
	for name, test := range map[string]struct {
		second string
		ids    map[string]string
		stale  bool
	}{
		"one digest":                {second: pulled("a")},
		"one digest under CRI-O":    {second: underCRIO("a")},
		"two manifests of an image": {second: underCRIO("b"), ids: map[string]string{hex("a"): hex("1"), hex("b"): hex("1")}},
		"the same image, loaded":    {second: loaded("1"), ids: map[string]string{hex("a"): hex("1")}},
		"another image, loaded":     {second: loaded("2"), ids: map[string]string{hex("a"): hex("1")}, stale: true},
		"another image":             {second: pulled("b"), ids: map[string]string{hex("a"): hex("1"), hex("b"): hex("2")}, stale: true},
		"a host that does not tell": {second: pulled("b"), stale: true},
	} {
		c := mastersOn(t, planeImages+":v3.10", pulled("a"), test.second, pulled("a"))
		c.API.ImageIDs = test.ids
		op := selectWith(t, c, build310, "a")
		findings := checks.Input{View: op.View}.Verify([]checks.Aspect{checks.OneImage})[0].Findings
		if stale := len(findings) == 1 && findings[0].Host == "m2"; stale != test.stale || !stale && findings != nil {
			t.Errorf("%s: verification finds %v", name, findings)
		}
		if op.Document.Rollout == test.stale {
			t.Errorf("%s: asking for the present build is %q", name, op.Wording.Title)
		}
	}
}
