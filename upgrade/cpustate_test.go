package upgrade

import "testing"

// The kubelet may have run on a bootstrap copy whose CPU manager was on, with the policy none.
func TestAConversionThatStoppedOnTheCPUStateGoesOn(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency to the upgrade's")
	}
	t.Parallel()
	r := rehearse(t, "one-master.ini")
	r.options.ExtraVars = workersWith(staticPolicy)
	r.must(t, "n1.test", `printf '#!/bin/bash\n[[ $* == *restart*origin-node* ]] && exit 1\nexec /root/systemctl "$@"\n' >/root/wrapper
		chmod +x /root/wrapper; mv /usr/bin/systemctl /root/systemctl; mv /root/wrapper /usr/bin/systemctl`)
	mustFailWith(t, applyAll(t.Context(), r.open(t)), "start-node")

	r.must(t, "n1.test", "mv /root/systemctl /usr/bin/; sed -i s/static/none/ "+cpuState)
	r.mustApply(t)
	r.must(t, "n1.test", "grep static "+cpuState)
}
