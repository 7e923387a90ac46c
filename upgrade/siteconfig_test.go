package upgrade

import (
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

func TestImageStreamsFromAForbiddenRegistryAreLeft(t *testing.T) {
	if testing.Short() {
		t.Skip("a whole upgrade")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.must(t, "m1.test", `echo 'imagePolicyConfig: {allowedRegistriesForImport: [{domainName: docker.io}]}' >>`+masterConfig)
	plan := r.plan(t)
	if !slices.ContainsFunc(plan.Findings, func(f diag.Finding) bool {
		return f.Check == "image-streams" && strings.HasSuffix(f.Message, ": dotnet, dotnet-runtime")
	}) {
		t.Errorf("the findings are %v", plan.Findings)
	}
	if _, err := r.open(t).Apply(t.Context(), plan, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}}); err != nil {
		t.Fatal(err)
	}
	r.must(t, "m1.test", "oc get imagestream ruby -n openshift && ! oc get imagestream dotnet -n openshift")
}

func TestPodsOlderThanAlwaysPullImagesAreRefused(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.addToMasterConfig(t, "m1.test", "pluginConfig", "AlwaysPullImages: {configuration: {apiVersion: v1, kind: DefaultAdmissionConfig}}")
	r.must(t, "m1.test", "systemctl restart origin-master-api; ! oc adm migrate storage --include=pods --confirm")
	if got := errorsOf(r.plan(t).Findings); !slices.Equal(got, []string{"pull-policy"}) {
		t.Errorf("refused by %v", got)
	}
}
