package fault

import "github.com/okdup/okdup/internal/feature/lab/machine"

// lifecycle has the faults that "okdup nodes" is there for.
var lifecycle = []Fault{
	{Name: "host-lost", On: Worker, Effect: "The node's machine is gone, and a bare one has its name and address",
		inject: inTurn(script(stopNode), awaitNotReady, reinstall)},
	{Name: "os-updates", On: Cluster, Effect: "The distribution has a newer systemd, which calls for a reboot, and a newer curl", inject: publishUpdates},
}

func publishUpdates(s *scene) error {
	for _, name := range []string{"systemd", "curl"} {
		newer := *machine.Stock(name)
		newer.Release = "2.el7"
		s.Mirror.Serve(machine.BaseURL, &newer)
	}
	return nil
}
