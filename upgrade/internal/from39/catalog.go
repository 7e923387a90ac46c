package from39

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

var serviceCatalog = steps.Step{Name: "service-catalog", Title: "Update the service catalog, where it is deployed", ReadsAPI: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		parts := partsOf(in, settings.ServiceCatalog)
		var changes []change.Change
		if slices.ContainsFunc(parts, target.CatalogPart.Outdated) {
			objects, _, err := templates.CatalogAdditions()
			if err != nil {
				return nil, err
			}
			changes = append(create(objects), change.GrantRule{Role: "namespace-viewer", Rule: change.Rule{
				APIGroups: []string{"admissionregistration.k8s.io"}, Resources: []string{"validatingwebhookconfigurations", "mutatingwebhookconfigurations"},
				Verbs: []string{"list", "watch", "get"},
			}}, change.MergeObject{
				// Some builds of 3.9 made this Service already, without a certificate.
				Ref:   services.Ref(facts.CatalogControllers.Namespace, facts.CatalogControllers.Name),
				Patch: fmt.Appendf(nil, `{"metadata":{"annotations":{"service.alpha.openshift.io/serving-cert-secret-name":%q}}}`, controllersSecret),
				Edits: []string{"ask for a serving certificate in the Secret " + controllersSecret},
			})
		} else if !in.InTurn {
			return nil, nil
		}
		for _, part := range parts {
			patch, wait := newPartPatch(part), change.AwaitDaemonSet{Ref: part.Ref}
			if part.Ref == facts.CatalogAPI {
				patch.renameFlag("--admission-control", "--enable-admission-plugins")
				wait.API = "/apis/servicecatalog.k8s.io/v1beta1"
			} else {
				patch.secureControllers(in.Settings.AddOns.Catalog.AsyncBindings)
			}
			patch.addProbes()
			if part.Outdated() {
				changes = append(changes, patch.PatchObject)
			}
			changes = append(changes, wait)
		}
		return changes, nil
	},
}

var templateBroker = steps.Step{Name: "template-broker", Title: "Update the template service broker, where it is deployed", ReadsAPI: true,
	Changes: func(in steps.Input) (changes []change.Change, _ error) {
		for _, part := range partsOf(in, settings.TemplateBroker) {
			if part.Outdated() {
				changes = append(changes, newPartPatch(part).PatchObject)
			}
			if part.Outdated() || in.InTurn {
				changes = append(changes, change.AwaitDaemonSet{Ref: part.Ref})
			}
		}
		return changes, nil
	},
}

var services = kube.ResourceOf("v1", "Service", "services")

func create(objects []templates.Object) (changes []change.Change) {
	for _, object := range objects {
		changes = append(changes, steps.Deploy(object)...)
	}
	return changes
}

// partPatch edits what 3.10 needs edited, so that all else of an operator's survives.
type partPatch struct {
	change.PatchObject
	part target.CatalogPart
	args []string
}

func newPartPatch(part target.CatalogPart) *partPatch {
	return &partPatch{PatchObject: steps.ImagePatch(part), part: part, args: slices.Clone(part.Container.Args)}
}

func (p *partPatch) set(path string, value any, edit string) {
	p.Ops, p.Edits = append(p.Ops, kube.PatchOp{Op: "add", Path: path, Value: value}), append(p.Edits, edit)
}

// flag finds "--name value" or "--name=value".
func (p *partPatch) flag(name string) int {
	return slices.IndexFunc(p.args, func(arg string) bool { return arg == name || strings.HasPrefix(arg, name+"=") })
}

func (p *partPatch) setArgs(args []string, edit string) {
	p.args = args
	p.set(steps.FirstContainer+"/args", slices.Clone(args), edit)
}

func (p *partPatch) renameFlag(from, to string) {
	if i := p.flag(from); i >= 0 {
		p.setArgs(slices.Replace(p.args, i, i+1, to+p.args[i][len(from):]), "rename "+from+" to "+to)
	}
}

func (p *partPatch) dropFlag(name string) {
	if i := p.flag(name); i >= 0 {
		end := i + 1
		if p.args[i] == name {
			end = min(i+2, len(p.args))
		}
		p.setArgs(slices.Delete(p.args, i, end), "remove "+name)
	}
}

// addArg does nothing if some argument has a word of it already: that is the operator's choice.
func (p *partPatch) addArg(word, arg string) {
	if !slices.ContainsFunc(p.args, func(present string) bool { return strings.Contains(present, word) }) {
		p.setArgs(append(p.args, arg), "add "+arg)
	}
}

// secureControllers moves the controller manager to HTTPS, for which it needs a key: 3.9 gave it only a certificate.
func (p *partPatch) secureControllers(asyncBindings bool) {
	p.dropFlag("--port")
	p.addArg("--secure-port", fmt.Sprint("--secure-port=", catalogPort))
	p.addArg("--cluster-id-configmap-namespace", "--cluster-id-configmap-namespace="+p.Ref.Namespace)
	if asyncBindings {
		p.addArg("AsyncBindingOperations", "--feature-gates=AsyncBindingOperations=true")
	}
	if i := slices.IndexFunc(p.part.Container.Ports, func(port struct{ ContainerPort int }) bool { return port.ContainerPort == 8080 }); i >= 0 {
		p.set(fmt.Sprintf("%s/ports/%d/containerPort", steps.FirstContainer, i), catalogPort, fmt.Sprint("set the port to ", catalogPort))
	}
	if i := slices.IndexFunc(p.part.Secrets, func(name string) bool { return name == "apiserver-ssl" || name == "service-catalog-ssl" }); i >= 0 {
		secret := fmt.Sprintf("%s/volumes/%d/secret", steps.PodTemplate, i)
		p.set(secret+"/secretName", controllersSecret, "take the certificate from the Secret "+controllersSecret)
		p.set(secret+"/items", []map[string]string{{"key": "tls.crt", "path": "apiserver.crt"}, {"key": "tls.key", "path": "apiserver.key"}}, "mount its key too")
	}
}

// addProbes makes "available" mean that the new pod serves. A part on a port of the operator's own gets none.
func (p *partPatch) addProbes() {
	i := p.flag("--secure-port")
	if i < 0 || !strings.Contains(strings.Join(p.args[i:min(i+2, len(p.args))], "="), fmt.Sprint("--secure-port=", catalogPort)) {
		return
	}
	probe := func(failures, period int) map[string]any {
		return map[string]any{
			"httpGet":             map[string]any{"scheme": "HTTPS", "port": catalogPort, "path": "/healthz"},
			"initialDelaySeconds": 30, "timeoutSeconds": 5, "periodSeconds": period, "failureThreshold": failures,
		}
	}
	if p.part.Container.ReadinessProbe == nil {
		p.set(steps.FirstContainer+"/readinessProbe", probe(1, 5), "add a readiness probe")
	}
	if p.part.Container.LivenessProbe == nil {
		p.set(steps.FirstContainer+"/livenessProbe", probe(3, 10), "add a liveness probe")
	}
}

const (
	catalogPort = 6443
	// controllersSecret is made by OpenShift, for the Service that asks for it.
	controllersSecret = "controllermanager-ssl"
)

// partsOf leaves out the parts that stay as they are.
func partsOf(in steps.Input, component string) []target.CatalogPart {
	return slices.DeleteFunc(in.CatalogParts(), func(part target.CatalogPart) bool { return part.Component != component || part.Left != "" })
}
