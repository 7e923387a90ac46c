package facts

import (
	"maps"
	"testing"

	"github.com/okdup/okdup/internal/kube"
)

func TestEvictedKeepsTheMostThatItsOperationNoted(t *testing.T) {
	orders := kube.DeploymentConfigs.Ref("shop", "orders")
	text := string(Evicted{orders: 9}.Lines("earlier")) + string(Evicted{orders: 3}.Lines("now")) + "now Deployment sh" + string(Evicted{orders: 2}.Lines("now"))
	if got := parseEvicted(text, "now"); !maps.Equal(got, Evicted{orders: 3}) {
		t.Errorf("got %v", got)
	}
}

func FuzzEvicted(f *testing.F) {
	f.Add("now Deployment shop cache 1\nnow Job a b 2\n")
	f.Fuzz(func(t *testing.T, text string) {
		evicted := parseEvicted(text, "now")
		if again := parseEvicted(string(evicted.Lines("now")), "now"); !maps.Equal(evicted, again) {
			t.Errorf("%v was read back as %v", evicted, again)
		}
	})
}
