package observe

import (
	"slices"
	"strings"
	"testing"
)

const imageIndex = `[{"id": "a", "names": ["localhost/billing:7"], "big-data-digests": {"manifest": "sha256:1"}},
	{"id": "b", "names": ["quay.test/shop/cart@sha256:2"]}, {"id": "c"},
	{"id": "d", "names": ["docker-registry.default.svc:5000/shop/orders:latest", "docker.io/library/orders:old"]}]`

func TestOnlyTagsOfOtherRegistriesAreInDoubt(t *testing.T) {
	got, err := tagsInDoubt([]byte(imageIndex))
	if err != nil || !slices.Equal(got, []string{"localhost/billing:7", "docker.io/library/orders:old"}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := tagsInDoubt([]byte(imageIndex[:40])); err == nil {
		t.Error("half an index was taken")
	}
}

func FuzzImageIndex(f *testing.F) {
	f.Add([]byte(imageIndex))
	f.Fuzz(func(t *testing.T, index []byte) {
		tags, _ := tagsInDoubt(index)
		if slices.ContainsFunc(tags, func(tag string) bool { return strings.Contains(tag, "@") }) {
			t.Errorf("a digest is among %v", tags)
		}
	})
}
