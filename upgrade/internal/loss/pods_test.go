package loss

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/okdup/okdup/internal/etcd"
)

func TestForgottenPods(t *testing.T) {
	pod := func(name, uid, node string) []byte {
		scratch, token := nested(1, []byte("scratch")), nested(1, []byte("token"))
		spec := nested(2,
			nested(1, scratch, nested(2, nested(2))), nested(1, token, nested(2, nested(6))),
			nested(2, nested(9, scratch), nested(9, token)), nested(10, []byte(node)))
		return stored("v1", "Pod", metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(uid)}, spec)
	}
	then := etcd.Values{"/k/pods/shop/old": pod("old", "1", "n1"), "/k/pods/shop/remade": pod("remade", "2", "n1"), "/k/pods/shop/waiting": pod("waiting", "3", "")}
	now := etcd.Values{"/k/pods/shop/old": pod("old", "1", "n1"), "/k/pods/shop/remade": pod("remade", "4", "n1"), "/k/pods/shop/waiting": pod("waiting", "3", "n1")}
	pods, err := ForgottenPods(then, now)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Metadata.Name)
		if pod.Spec.NodeName != "n1" || !slices.Equal(pod.Spec.EmptyDirs(), []string{"scratch"}) {
			t.Errorf("%s has %+v", pod.Metadata.Name, pod.Spec)
		}
	}
	if slices.Sort(names); !slices.Equal(names, []string{"remade", "waiting"}) {
		t.Errorf("got %v", names)
	}
}
