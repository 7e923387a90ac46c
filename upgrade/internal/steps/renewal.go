package steps

import (
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/renewal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Renewing is the one phase of a renewal.
const Renewing Phase = "certificates"

// RenewalStages put every file in place, and then restart what reads them: from etcd upwards, and whatever is down first.
func RenewalStages(v *target.View, plan *renewal.Plan) []Stage {
	due := restartsDue(v, plan)
	stalled := seen(v, func(h *facts.Host) bool {
		// Its API may serve, but only a kubelet that is heard can prove the master's pods.
		unheard := slices.Contains(plan.Lapsed, h.Name) && !v.Journal.Has(journal.StepDone, wakeKubelet.Name, h.Name)
		if h.PlainWorker() {
			// One that is half upgraded has no restart due, and may hold an ended bootstrap certificate in memory.
			return unheard && !due.on(h) && h.Units[h.NodeUnit()].Running()
		}
		return h.MasterConverted() && due.on(h) && (unheard || h.KubeletDown() || h.APIDown() || h.EtcdDown())
	})
	resumed := v.API != nil && v.Journal.Open()
	changes := func(h *facts.Host) bool { return len(plan.Files[h.Name]) > 0 }
	network := If(func(in Input) bool { return due.of(facts.NetworkService)(in.Host) }, RestartNetwork)
	return slices.Concat(
		[]Stage{
			OnCluster(Renewing, SnapshotEtcd),
			AllAtOnce(Renewing, "archive-config", changes, ArchiveConfig),
			AllAtOnce(Renewing, "place-certificates", changes, placeCertificates(plan)),
			AllAtOnce(Renewing, updateTrust.Name, func(h *facts.Host) bool { return plan.NewCA && h.Node }, updateTrust),
			AllAtOnce(Renewing, "wake-kubelet", stalled, wakeKubelet),
		},
		due.stages(change.AwaitService{Service: facts.EtcdService}, "etcd", seen(v, (*facts.Host).EtcdDown)),
		[]Stage{OnCluster(Renewing, reviveCatalog(plan))},
		// The controllers may need the catalog, which cannot be mended before there is an API.
		due.stages(change.AwaitService{Service: facts.MasterService, APIOnly: v.API == nil}, "master", seen(v, (*facts.Host).APIDown)),
		[]Stage{
			AllAtOnce(Renewing, "await-controllers", func(h *facts.Host) bool { return h.Master && resumed }, AwaitService(change.AwaitService{Service: facts.MasterService})),
			{ID: "restart-kubelet", Phase: Renewing, Pace: OneThenTogether, On: due.of(facts.KubeletService), Steps: []Step{network, RestartKubelet}},
			OnCluster(Renewing, renewObjects(plan)),
			OnCluster(Renewing, replacePods(plan)),
		},
	)
}

// stages restart a service where it is down, all at once since each member needs the others; and then in turn where it serves.
func (r restarts) stages(proof change.AwaitService, name string, down func(*facts.Host) bool) []Stage {
	service := proof.Service
	titles := map[facts.Service]string{facts.EtcdService: "Restart etcd", facts.MasterService: "Restart the API and the controllers"}
	revive := Step{Name: "revive-" + name, Title: titles[service] + ", where down",
		Changes: func(Input) ([]change.Change, error) { return []change.Change{change.Revive{Service: service}}, nil },
	}
	inTurn := Step{Name: string(service), Title: titles[service] + ", where serving", Recorded: true,
		Changes: func(Input) ([]change.Change, error) {
			return []change.Change{change.AwaitSpare{Service: service}, change.RestartService{Service: service}, proof}, nil
		},
	}
	return []Stage{
		AllAtOnce(Renewing, revive.Name, func(h *facts.Host) bool { return down(h) && r.of(service)(h) }, revive),
		AllAtOnce(Renewing, "await-"+name, func(h *facts.Host) bool { return down(h) && len(r) > 0 }, AwaitService(proof)),
		OneAtATime(Renewing, inTurn.Name, r.of(service), inTurn),
	}
}

// seen picks the hosts that pass a test now, whatever is read of them later.
func seen(v *target.View, test func(*facts.Host) bool) func(*facts.Host) bool {
	passed := map[string]bool{}
	for _, h := range v.Where(test) {
		passed[h.Name] = true
	}
	return func(h *facts.Host) bool { return passed[h.Name] }
}

// restarts has the hosts on which each service is to restart.
type restarts map[facts.Service]map[string]bool

func (r restarts) of(service facts.Service) func(*facts.Host) bool {
	return func(h *facts.Host) bool { return r[service][h.Name] }
}

func (r restarts) on(h *facts.Host) bool {
	return r[facts.EtcdService][h.Name] || r[facts.MasterService][h.Name] || r[facts.KubeletService][h.Name]
}

// restartsDue adds to a plan's restarts those that earlier runs have left, and the turns that they left open.
func restartsDue(v *target.View, plan *renewal.Plan) restarts {
	due, left := restarts{}, v.Journal.RestartsDue()
	for _, service := range []facts.Service{facts.EtcdService, facts.MasterService, facts.NetworkService, facts.KubeletService} {
		hosts := slices.Concat(plan.Restarts[service], left[string(service)])
		for _, h := range v.Hosts {
			if v.Journal.Has(journal.TurnBegun, string(service), h.Name) {
				hosts = append(hosts, h.Name)
			}
		}
		for _, name := range hosts {
			if due[service] == nil {
				due[service] = map[string]bool{}
			}
			due[service][name] = true
		}
	}
	return due
}

func placeCertificates(plan *renewal.Plan) Step {
	return Step{Name: "place-certificates", Title: "Put the certificates in place, and keep the present files",
		Changes: func(in Input) (changes []change.Change, _ error) {
			h := in.Host
			for _, file := range plan.Files[h.Name] {
				if file.Path == facts.MasterCA && !h.Files[facts.FirstCA].Exists() {
					first := overwrite(facts.FirstCA, file.Was.Content, 0o600, "the CA's first file, by which plans and backups know the cluster")
					changes = slices.Insert(changes, 0, change.Change(first))
				}
				changes = append(changes, change.WriteFile{Path: file.Path, Content: file.Content, Mode: 0o600, Edits: file.Edits, Was: &file.Was})
				if file.Link != "" {
					changes = append(changes, change.Remember{Paths: []string{file.Link}}, change.Exec("ln", "-sfn", file.Path, file.Link))
				}
			}
			return changes, nil
		},
	}
}

// A node's trust store has a link to the cluster's CA.
var updateTrust = Step{Name: "update-trust", Title: "Bring the CA into the system's trust store",
	Changes: func(Input) ([]change.Change, error) {
		return []change.Change{change.Exec("update-ca-trust", "extract")}, nil
	},
}

// reviveCatalog comes before the controllers, which up to 3.10 do not start while an aggregated API fails its discovery.
func reviveCatalog(plan *renewal.Plan) Step {
	return Step{Name: "revive-catalog", Title: "Bring the service catalog back",
		Changes: func(in Input) (changes []change.Change, _ error) {
			if !plan.CatalogEnded || in.RunningRelease() == release.V311 {
				return nil, nil
			}
			for _, object := range plan.Objects {
				if object.Ref == facts.CatalogSecret || object.Ref.Resource == kube.APIServices {
					changes = append(changes, change.RenewObject{Object: object})
				}
			}
			return append(changes, change.ReviveCatalog{}), nil
		},
	}
}

// A kubelet without a valid certificate starts no static pod, and one that has waited long starts it only every five minutes.
var wakeKubelet = Step{Name: "wake-kubelet", Title: "Restart each kubelet that cannot wait for its turn", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		return []change.Change{change.RestartService{Service: facts.KubeletService}}, nil
	},
}

// AwaitService proves etcd or the master on each host.
func AwaitService(proof change.AwaitService) Step {
	step := Step{Name: "await-etcd", Title: "Wait for etcd"}
	if proof.Service == facts.MasterService {
		step = Step{Name: "await-master", Title: "Wait for the API and the controllers"}
	}
	step.Changes = func(Input) ([]change.Change, error) {
		return []change.Change{proof}, nil
	}
	return step
}

// RestartNetwork leaves Open vSwitch running, and so the pods keep their traffic.
var RestartNetwork = Step{Name: string(facts.NetworkService), Title: "Restart the SDN's container", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !in.Host.NodeConverted() {
			return nil, nil
		}
		return []change.Change{change.RestartService{Service: facts.NetworkService}}, nil
	},
}

// RestartKubelet does not drain: a kubelet of the same build leaves its pods running.
var RestartKubelet = Step{Name: string(facts.KubeletService), Title: "Restart the kubelet, and prove the node", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		return []change.Change{change.RestartService{Service: facts.KubeletService}, change.AwaitKubelet{}}, nil
	},
}

func renewObjects(plan *renewal.Plan) Step {
	return Step{Name: "renew-objects", Title: "Put the certificates into the API's objects",
		Changes: func(in Input) (changes []change.Change, _ error) {
			for _, object := range plan.Objects {
				changes = append(changes, change.RenewObject{Object: object})
			}
			if plan.NewCA && in.API != nil {
				changes = append(changes, change.AwaitTokens{})
			}
			return changes, nil
		},
	}
}

func replacePods(plan *renewal.Plan) Step {
	return Step{Name: "replace-pods", Title: "Replace the cluster's own pods that hold an old certificate",
		Changes: func(Input) (changes []change.Change, _ error) {
			for _, workload := range plan.Workloads {
				changes = append(changes, change.ReplacePods{Workload: workload})
			}
			return changes, nil
		},
	}
}
