package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// HostSubnets are OpenShift SDN's. Each has the name of its Node, and is deleted with it.
var HostSubnets = Resource{"HostSubnet", "/apis/network.openshift.io/v1", "hostsubnets"}

// subnetOwner is where a HostSubnet has the UID of the Node that it was made for.
const subnetOwner = "pod.network.openshift.io/node-uid"

// NodeCopy is all of a Node, and of its HostSubnet, that a new one of the same name can be given.
type NodeCopy struct {
	Node copiedNode `json:"node"`
	// Subnet is nil if the Node had none.
	Subnet *copiedSubnet `json:"subnet,omitempty"`
}

type copiedMeta struct {
	Name            string            `json:"name,omitempty"`
	UID             string            `json:"uid,omitempty"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

type copiedNode struct {
	APIVersion string     `json:"apiVersion,omitempty"`
	Kind       string     `json:"kind,omitempty"`
	Metadata   copiedMeta `json:"metadata"`
	Spec       struct {
		ExternalID    string  `json:"externalID,omitempty"`
		ProviderID    string  `json:"providerID,omitempty"`
		PodCIDR       string  `json:"podCIDR,omitempty"`
		Unschedulable bool    `json:"unschedulable,omitempty"`
		Taints        []Taint `json:"taints,omitempty"`
	} `json:"spec"`
	Status map[string]json.RawMessage `json:"status,omitempty"`
}

// copiedSubnet lacks the range: the masters hand those out from a list in their memory, and would give a chosen one away again.
type copiedSubnet struct {
	Metadata  copiedMeta `json:"metadata"`
	EgressIPs []string   `json:"egressIPs,omitempty"`
}

// CopyNode reads a Node and its HostSubnet.
func (c *Client) CopyNode(ctx context.Context, name string) (*NodeCopy, error) {
	saved := &NodeCopy{}
	if err := c.Get(ctx, Nodes.Ref("", name).Path(), &saved.Node); err != nil {
		return nil, err
	}
	// The list is long, and the kubelet reports it again.
	delete(saved.Node.Status, "images")
	// The node controller sets and lifts these by itself.
	saved.Node.Spec.Taints = slices.DeleteFunc(saved.Node.Spec.Taints, func(taint Taint) bool {
		return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || strings.HasPrefix(taint.Key, "node.alpha.kubernetes.io/")
	})
	var err error
	saved.Subnet, err = Find[copiedSubnet](ctx, c, HostSubnets.Ref("", name).Path())
	return saved, err
}

// TakeMachineOf has the copy describe its machine as an earlier one does. The IDs and the kubelet's version have to
// match: vSphere's controllers look for the machine only as the Node is created, and the version tells them by which ID.
func (saved *NodeCopy) TakeMachineOf(earlier *NodeCopy) {
	saved.Node.Spec.ExternalID = earlier.Node.Spec.ExternalID
	saved.Node.Spec.ProviderID = earlier.Node.Spec.ProviderID
	if saved.Node.Status != nil {
		saved.Node.Status["nodeInfo"] = earlier.Node.Status["nodeInfo"]
	}
}

// Create makes the Node again, for a provider's machine of this ID.
func (saved NodeCopy) Create(ctx context.Context, c *Client, provider, externalID string) error {
	node := saved.Node
	node.Metadata.UID, node.Metadata.ResourceVersion = "", ""
	if externalID != node.Spec.ExternalID {
		node.Spec.ExternalID, node.Spec.ProviderID = externalID, provider+"://"+externalID
	}
	return c.Create(ctx, Nodes.In(""), node)
}

// Mend gives a later Node of that name, and its HostSubnet, whatever they lack of the copy. It fails while there is none.
func (saved NodeCopy) Mend(ctx context.Context, c *Client) error {
	path := Nodes.Ref("", saved.Node.Metadata.Name).Path()
	var live copiedNode
	if err := c.Get(ctx, path, &live); err != nil || live.Metadata.UID == saved.Node.Metadata.UID {
		return err
	}
	patch := copiedNode{Metadata: lackingIn(live.Metadata, saved.Node.Metadata)}
	patch.Spec.Unschedulable = saved.Node.Spec.Unschedulable && !live.Spec.Unschedulable
	taints := slices.DeleteFunc(slices.Clone(saved.Node.Spec.Taints), func(old Taint) bool {
		return slices.ContainsFunc(live.Spec.Taints, func(has Taint) bool { return has.Key == old.Key && has.Effect == old.Effect })
	})
	if len(taints) > 0 {
		// The patch replaces the whole list.
		patch.Spec.Taints = append(live.Spec.Taints, taints...)
		patch.Metadata.ResourceVersion = live.Metadata.ResourceVersion
	}
	if patch.Spec.Unschedulable || len(taints)+len(patch.Metadata.Labels)+len(patch.Metadata.Annotations) > 0 {
		if err := c.Merge(ctx, path, patch); err != nil {
			return err
		}
	}
	return saved.mendSubnet(ctx, c, live.Metadata.UID)
}

func (saved NodeCopy) mendSubnet(ctx context.Context, c *Client, nodeUID string) error {
	if saved.Subnet == nil {
		return nil
	}
	ref := HostSubnets.Ref("", saved.Node.Metadata.Name)
	live, err := Find[copiedSubnet](ctx, c, ref.Path())
	if err != nil {
		return err
	}
	// The old Node's is about to be deleted.
	if live == nil || live.Metadata.Annotations[subnetOwner] != nodeUID {
		return fmt.Errorf("the controllers have not made the new Node's %s", ref)
	}
	patch := copiedSubnet{Metadata: lackingIn(live.Metadata, saved.Subnet.Metadata)}
	if len(live.EgressIPs) == 0 {
		patch.EgressIPs = saved.Subnet.EgressIPs
	}
	if len(patch.EgressIPs)+len(patch.Metadata.Labels)+len(patch.Metadata.Annotations) == 0 {
		return nil
	}
	return c.Merge(ctx, ref.Path(), patch)
}

// lackingIn has the labels and annotations of old whose keys live does not have.
func lackingIn(live, old copiedMeta) copiedMeta {
	without := func(all, present map[string]string) map[string]string {
		lacking := maps.Clone(all)
		for key := range present {
			delete(lacking, key)
		}
		return lacking
	}
	return copiedMeta{Labels: without(old.Labels, live.Labels), Annotations: without(old.Annotations, live.Annotations)}
}
