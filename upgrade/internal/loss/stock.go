package loss

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/templates"
)

const servingCertAnnotation = "service.alpha.openshift.io/serving-cert-secret-name"

// stockObject is the upgrade's manifest for an object, or nil if it has none.
func (c *comparison) stockObject(o *object) *object {
	i := slices.IndexFunc(c.Objects, func(own templates.Object) bool { return o.ID == ID{own.Kind, own.Namespace, own.Name} })
	if i < 0 {
		return nil
	}
	return decode("", c.Objects[i].JSON)
}

// asCreated reports whether an object is one of the upgrade's, and nobody has edited it since.
func (c *comparison) asCreated(o *object) bool {
	stock := c.stockObject(o)
	if stock == nil {
		return false
	}
	// 3.9 gives a DaemonSet without labels those of its pods.
	if o.Kind == "DaemonSet" && len(o.meta.Labels) > 0 {
		stock.meta.Labels = map[string]string{}
		for key, value := range child(stock.body, "spec.template.metadata.labels") {
			stock.meta.Labels[key], _ = value.(string)
		}
	}
	maps.DeleteFunc(o.meta.Annotations, func(key, _ string) bool { return hasPrefix(key, "openshift.io/sa.scc.", servingCertAnnotation) })
	maps.DeleteFunc(stock.meta.Annotations, func(key, _ string) bool { return !o.annotated(key) })
	if !sameNotes(o, stock) {
		return false
	}
	switch o.Kind {
	case "DaemonSet", "CustomResourceDefinition":
		// The API fills in too many defaults to compare the spec, but it counts the changes.
		return o.meta.Generation <= 1+c.Updates[o.Name]
	case "ServiceAccount":
		forgetGeneratedSecrets(o)
		return same(o.body, tree{})
	case "Role", "ClusterRole":
		return maps.Equal(permissionsOf(o), permissionsOf(stock))
	case "RoleBinding", "ClusterRoleBinding":
		return text(o.body, "roleRef.name") == text(stock.body, "roleRef.name") && slices.Equal(subjectsOf(o), subjectsOf(stock))
	case "Service":
		return sameService(child(o.body, "spec"), child(stock.body, "spec"))
	}
	return true
}

// sameNotes compares labels, and the annotations that are not the system's.
func sameNotes(a, b *object) bool {
	forgetSystemAnnotations(a)
	forgetSystemAnnotations(b)
	return maps.Equal(a.meta.Labels, b.meta.Labels) && maps.Equal(a.meta.Annotations, b.meta.Annotations)
}

func sameService(live, stock tree) bool {
	samePort := func(a, b tree) bool { return same(a["port"], b["port"]) && same(a["targetPort"], b["targetPort"]) }
	internal := slices.Contains([]string{"", "ClusterIP"}, text(live, "type")) && len(list(live, "externalIPs")) == 0
	return internal && same(live["selector"], stock["selector"]) && slices.EqualFunc(children(live, "ports"), children(stock, "ports"), samePort)
}
