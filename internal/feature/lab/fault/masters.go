package fault

import "github.com/okdup/okdup/internal/feature/lab/apiserver"

// onMasters are settings and objects that do no harm while the masters stay at 3.9.
var onMasters = []Fault{
	{Name: "master-setting", On: Master, Effect: "The API has the feature gate PVCProtection, which 3.10 lacks", needs: needsOld,
		inject: setting(masterConfig, []string{"PVCProtection=true"}, "kubernetesMasterConfig", "apiServerArguments", "feature-gates")},
	{Name: "master-setting-loss", On: Master, Effect: "Builds are switched off with disabledFeatures, which 3.10 does not read", needs: needsOld,
		inject: setting(masterConfig, []string{"Builder"}, "disabledFeatures")},
	{Name: "pod-presets", On: Cluster, Effect: "A PodPreset gives a project's pods a variable", needs: needsOld, inject: creates(`
		{"apiVersion": "settings.k8s.io/v1alpha1", "kind": "PodPreset", "metadata": {"namespace": "default", "name": "database"},
		"spec": {"selector": {"matchLabels": {"role": "frontend"}}, "env": [{"name": "DB_PORT", "value": "5432"}]}}`)},
	{Name: "limit-range", On: Cluster, Effect: "A LimitRange with defaults is newer than the pods of its project", needs: needsRouter, inject: creates(`
		{"apiVersion": "v1", "kind": "LimitRange", "metadata": {"namespace": "default", "name": "late"},
		"spec": {"limits": [{"type": "Container", "default": {"memory": "512Mi"}, "defaultRequest": {"memory": "256Mi"}}]}}`)},
}

// creates makes a fault of one object in JSON.
func creates(text string) func(*scene) error {
	return func(s *scene) error {
		object, err := apiserver.ParseJSON([]byte(text))
		if err != nil {
			return err
		}
		_, err = s.admin.Create(object)
		return err
	}
}
