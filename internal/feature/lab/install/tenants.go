package install

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

const tenantReplicas = 50

// berth is where one pod runs.
type berth struct {
	node *blueprint.Host
	ip   string
}

// Tenants adds projects of one Deployment each, until every compute node has so many more pods. Those
// have been running for a day, which spares a large lab their scheduling and their start.
func (in *Installer) Tenants(ctx context.Context, store *apiserver.Store, perNode int) error {
	berths, err := in.berths(store, perNode)
	if err != nil {
		return err
	}
	admin := store.As(apiserver.Admin)
	controllers := store.As(apiserver.ServiceAccountUser("openshift-infra", "controllers"))
	tenants := slices.Collect(slices.Chunk(berths, tenantReplicas))
	projects := make([]apiserver.Object, len(tenants))
	for i := range projects {
		if projects[i], err = admin.Draft(apiserver.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": apiserver.Object{"name": fmt.Sprintf("tenant%04d", i+1)}}); err != nil {
			return err
		}
	}
	store.Load(projects)
	var drafts []apiserver.Object
	for number, some := range tenants {
		if err := ctx.Err(); err != nil {
			return err
		}
		manifest, err := tenantManifest(projects[number].Name())
		if err != nil {
			return err
		}
		manifest.Set(len(some), "spec", "replicas")
		manifest.Set(in.DefaultSelector, "spec", "template", "spec", "nodeSelector")
		deployment, set, pod, err := controller.Drafts(controllers, manifest)
		if err != nil {
			return err
		}
		markRunning(pod, time.Now().Add(-24*time.Hour))
		drafts = append(drafts, deployment, set)
		for i, at := range some {
			sibling := pod.Sibling(fmt.Sprintf("%s-%05d", set.Name(), i))
			sibling.Set(at.node.NodeName, "spec", "nodeName")
			sibling.Set(at.node.IP, "status", "hostIP")
			sibling.Set(at.ip, "status", "podIP")
			drafts = append(drafts, sibling)
		}
	}
	store.Load(drafts)
	return nil
}

func tenantManifest(project string) (apiserver.Object, error) {
	text, err := render("cluster/tenant.yaml", project)
	if err != nil {
		return nil, err
	}
	objects, err := apiserver.ParseObjects([]byte(text))
	if err != nil {
		return nil, err
	}
	return objects[0], nil
}

// berths goes round the nodes, so that a Deployment's pods are spread as the scheduler would have them.
func (in *Installer) berths(store *apiserver.Store, perNode int) ([]berth, error) {
	nodes, all := in.Matching(in.DefaultSelector), in.Nodes()
	berths := make([]berth, perNode*len(nodes))
	for i, h := range nodes {
		most, err := strconv.Atoi(store.Get(apiserver.Nodes, "", h.NodeName).Str("status", "allocatable", "pods"))
		if room := most - len(store.PodsOn(h.NodeName)); err == nil && room < perNode {
			return nil, fmt.Errorf("%s has room for %d more pods, and not for %d: lower --pods-per-node", h.Name, room, perNode)
		}
		// Kubelets hand out addresses from the subnet's other end.
		address := netip.MustParsePrefix(in.Subnet(slices.Index(all, h))).Addr().As4()
		for round := range perNode {
			address[3] = byte(254 - round)
			berths[round*len(nodes)+i] = berth{h, netip.AddrFrom4(address).String()}
		}
	}
	return berths, nil
}

func markRunning(pod apiserver.Object, since time.Time) {
	container := pod.List("spec", "containers")[0]
	pod.Set("Running", "status", "phase")
	pod.Set(apiserver.Timestamp(since), "status", "startTime")
	pod.Set([]apiserver.Object{{
		"name": container["name"], "image": container["image"], "imageID": "docker-pullable://" + container.Str("image"), "ready": true, "restartCount": 0,
		"state": apiserver.Object{"running": apiserver.Object{"startedAt": apiserver.Timestamp(since)}},
	}}, "status", "containerStatuses")
	for _, condition := range []string{"Initialized", "Ready", "PodScheduled"} {
		pod.SetCondition(condition, "True", "", "")
	}
}
