package checks

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Renewals picks the pending requests that a chosen node in service has filed for itself, and reports the others.
func Renewals(g *facts.Quick, claimants map[string][]*facts.Host, chosen func(*facts.Host) bool) (vetted []kube.SigningRequest, findings diag.Findings) {
	c := &Checker{}
	var foreign []string
	unplaced := false
	for _, request := range g.Pending() {
		name, hosts := request.Metadata.Name, claimants[request.NodeName()]
		if request.NodeName() == "" {
			foreign = append(foreign, name)
			continue
		} else if len(hosts) > 0 && !slices.ContainsFunc(hosts, chosen) {
			continue
		}
		err := vetRenewal(g, &request, hosts)
		unplaced = unplaced || len(hosts) == 0
		if err == nil {
			vetted = append(vetted, request)
			continue
		}
		var h *facts.Host
		if len(hosts) == 1 {
			h = hosts[0]
		}
		fix := fmt.Sprintf("read it with 'oc describe csr %s', and answer it with 'oc adm certificate deny' or 'approve'", name)
		if foreign, is := errors.AsType[kube.ForeignName](err); is && net.ParseIP(string(foreign)) != nil {
			fix += fmt.Sprintf("; a kubelet repeats the addresses that it started with, so if this one has moved away, deny the request and restart %s; %s",
				h.NodeUnit(), facts.NamePublicAddress)
		}
		c.Refuse("request-refused", h, fmt.Sprintf("%s, for the node %s, stays pending: %v", name, request.NodeName(), err), fix)
	}
	if len(foreign) > 0 {
		c.Add(diag.Info, "pending-requests", nil, "these requests are for no node, and are left alone: "+Few(foreign), "answer them with 'oc adm certificate'")
	}
	if unplaced {
		c.findings = append(c.findings, Unread(g)...)
	}
	return vetted, c.findings
}

func vetRenewal(g *facts.Quick, request *kube.SigningRequest, hosts []*facts.Host) error {
	switch {
	case len(hosts) == 0 && len(g.Unread) > 0:
		return errors.New("no host that could be read is that node")
	case len(hosts) == 0:
		return errors.New("no host of the inventory is that node")
	case len(hosts) > 1:
		return fmt.Errorf("%d hosts of the inventory say that they are that node", len(hosts))
	case !hosts[0].Readable():
		return fmt.Errorf("the host could not be read: %w", hosts[0].Unreadable())
	case hosts[0].ConfigMapName() == "":
		return errors.New("the node is not upgraded, and so asks for no certificates")
	case g.NodeOf(hosts[0]) == nil:
		return errors.New("the API has no such Node, so it is no renewal")
	}
	return g.IdentityOf(hosts[0], g.API.Nodes).Vet(request)
}

// Unread says why each host could not be read.
func Unread(g *facts.Quick) diag.Findings { return Readable(&facts.Cluster{Hosts: g.Unread}) }

// NoAPI says why no request can be read.
func NoAPI(g *facts.Quick) diag.Findings {
	return append(Unread(g), APIUnread(g.Cluster, "the certificate requests cannot be read", "see why with: okdup status"))
}
