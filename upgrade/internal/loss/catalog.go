package loss

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

const catalogPort = json.Number("6443")

// forgetCatalogEdits hides the upgrade's edits of a part of the catalog from the comparison, unless somebody has changed them since.
func forgetCatalogEdits(before, after *object) {
	was, is := before.container(), after.container()
	if was == nil {
		return
	}
	if sameArgs(texts(was, "args"), texts(is, "args")) {
		was["args"] = is["args"]
	}
	forgetProbe(was, is, "readinessProbe", 1, 5)
	forgetProbe(was, is, "livenessProbe", 3, 10)
	forgetItemEdits(children(was, "ports"), children(is, "ports"), func(was, is tree) {
		if was["containerPort"] == json.Number("8080") && is["containerPort"] == catalogPort {
			was["containerPort"] = catalogPort
		}
	})
	const volumes = "spec.template.spec.volumes"
	forgetItemEdits(children(before.body, volumes), children(after.body, volumes), forgetCertificate)
}

func forgetItemEdits(before, after []tree, forget func(was, is tree)) {
	for i := range min(len(before), len(after)) {
		forget(before[i], after[i])
	}
}

var addedArgs = []string{
	"--secure-port=" + string(catalogPort),
	"--cluster-id-configmap-namespace=" + facts.CatalogControllers.Namespace,
	"--feature-gates=AsyncBindingOperations=true",
}

// sameArgs reports whether only the upgrade has changed the arguments.
func sameArgs(before, after []string) bool {
	var kept []string
	for i, arg := range before {
		if arg == "--port" || strings.HasPrefix(arg, "--port=") || i > 0 && before[i-1] == "--port" {
			continue
		}
		kept = append(kept, strings.Replace(arg, "--admission-control", "--enable-admission-plugins", 1))
	}
	after = slices.DeleteFunc(after, func(arg string) bool { return slices.Contains(addedArgs, arg) && !slices.Contains(before, arg) })
	return slices.Equal(kept, after)
}

func forgetProbe(was, is tree, name string, failures, period int) {
	n := func(value int) json.Number { return json.Number(strconv.Itoa(value)) }
	added := tree{
		"httpGet":             tree{"scheme": "HTTPS", "port": catalogPort, "path": "/healthz"},
		"initialDelaySeconds": n(30), "timeoutSeconds": n(5), "periodSeconds": n(period), "failureThreshold": n(failures), "successThreshold": n(1),
	}
	if was[name] == nil && same(withoutZeros(is[name]), added) {
		remove(is, name)
	}
}

func forgetCertificate(was, is tree) {
	items := []any{tree{"key": "tls.crt", "path": "apiserver.crt"}, tree{"key": "tls.key", "path": "apiserver.key"}}
	if text(is, "secret.secretName") == "controllermanager-ssl" && same(get(is, "secret.items"), items) {
		remove(was, "secret.secretName", "secret.items")
		remove(is, "secret.secretName", "secret.items")
	}
}

// forgetRollingUpdate covers a DaemonSet that the upgrade took from OnDelete.
func forgetRollingUpdate(before, after *object) {
	const path = "spec.updateStrategy"
	rolling := tree{"type": "RollingUpdate", "rollingUpdate": tree{"maxUnavailable": json.Number("1")}}
	if text(before.body, path+".type") == "OnDelete" && same(get(after.body, path), rolling) {
		remove(before.body, path)
		remove(after.body, path)
	}
}
