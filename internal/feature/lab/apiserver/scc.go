package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// GrantSCC lets a user, by full name, use a security context constraint.
func (c *Client) GrantSCC(scc, user string) error {
	_, err := c.Update(SCCs, "", scc, func(constraint Object) {
		if users := constraint.Strings("users"); !slices.Contains(users, user) {
			constraint.Set(append(users, user), "users")
		}
	})
	return err
}

// requireConstraint admits a pod under the first constraint that allows it,
// among those granted to its creator or its service account.
func (w write) requireConstraint() error {
	spec := w.object.Map("spec")
	account := ServiceAccountUser(w.object.Namespace(), spec.Str("serviceAccountName"))
	constraints := slices.DeleteFunc(w.store.List(SCCs, ""), func(constraint Object) bool {
		return !granted(constraint, account) && !granted(constraint, w.user)
	})
	slices.SortStableFunc(constraints, func(a, b Object) int {
		return cmp.Or(b.Int("priority")-a.Int("priority"), permissiveness(a)-permissiveness(b))
	})
	var refusals []string
	for _, constraint := range constraints {
		objections := objections(constraint, spec)
		if len(objections) == 0 {
			w.object.Set(constraint.Name(), "metadata", "annotations", "openshift.io/scc")
			return nil
		}
		refusals = append(refusals, objections...)
	}
	return forbidden(Pods, w.object.Name(), "unable to validate against any security context constraint: [%s]", strings.Join(refusals, " "))
}

func granted(constraint Object, user User) bool {
	return slices.Contains(constraint.Strings("users"), user.Name) || slices.ContainsFunc(constraint.Strings("groups"), user.in)
}

func permissiveness(constraint Object) int {
	score := 0
	for _, allowed := range []bool{constraint.Bool("allowPrivilegedContainer"), constraint.Bool("allowHostDirVolumePlugin"),
		constraint.Bool("allowHostNetwork"), constraint.Str("runAsUser", "type") == "RunAsAny", constraint.Str("runAsUser", "type") != "MustRunAsRange"} {
		if score *= 2; allowed {
			score++
		}
	}
	return score
}

// firstProjectUID is where the ranges given to projects begin.
const firstProjectUID = 1000000000

func objections(constraint, spec Object) []string {
	var found []string
	object := func(field string, value any, why string) {
		found = append(found, fmt.Sprintf("%s: Invalid value: %v: %s", field, value, why))
	}
	for _, namespace := range []string{"Network", "PID", "IPC"} {
		if spec.Bool("host"+namespace) && !constraint.Bool("allowHost"+namespace) {
			object("spec.securityContext.host"+namespace, true, "Host "+namespace+" is not allowed to be used")
		}
	}
	allows := func(list, item string) bool {
		return slices.ContainsFunc(constraint.Strings(list), func(allowed string) bool { return allowed == item || allowed == "*" })
	}
	for i, volume := range spec.List("volumes") {
		for source := range volume {
			if source != "name" && !allows("volumes", source) {
				object(fmt.Sprintf("spec.volumes[%d]", i), source, source+" volumes are not allowed to be used")
			}
		}
	}
	for i, container := range spec.Containers() {
		field, security := fmt.Sprintf("spec.containers[%d].securityContext.", i), container.Map("securityContext")
		if security.Bool("privileged") && !constraint.Bool("allowPrivilegedContainer") {
			object(field+"privileged", true, "Privileged containers are not allowed")
		}
		for _, capability := range security.Strings("capabilities", "add") {
			if !allows("allowedCapabilities", capability) {
				object(field+"capabilities.add", capability, "capability may not be added")
			}
		}
		for _, port := range container.List("ports") {
			if port.Int("hostPort") != 0 && !constraint.Bool("allowHostPorts") {
				object(field+"containers.hostPort", port.Int("hostPort"), "Host ports are not allowed to be used")
			}
		}
		uid, chosen := cmp.Or(security["runAsUser"], spec.Get("securityContext", "runAsUser")).(int64)
		strategy := constraint.Str("runAsUser", "type")
		if chosen && (strategy == "MustRunAsRange" && uid < firstProjectUID || strategy == "MustRunAsNonRoot" && uid == 0) {
			object(field+"runAsUser", uid, "the UID is not one that the constraint allows")
		}
	}
	return found
}

// StockSCCs returns the constraints built into a release's oc and server. No difference
// between those of 3.9 and 3.10 is known, so both get the same.
func StockSCCs(release string) []Object {
	const infra = "system:serviceaccount:openshift-infra:"
	plainVolumes := []string{"configMap", "downwardAPI", "emptyDir", "persistentVolumeClaim", "projected", "secret"}
	volumes := func(extra ...string) []string { return slices.Sorted(slices.Values(append(extra, plainVolumes...))) }
	anything, fixed := Object{"type": "RunAsAny"}, Object{"type": "MustRunAs"}
	differences := map[string]Object{
		"restricted": {"groups": []string{authenticated}},
		"nonroot":    {"runAsUser": Object{"type": "MustRunAsNonRoot"}, "fsGroup": anything},
		"anyuid": {"priority": 10, "runAsUser": anything, "fsGroup": anything, "requiredDropCapabilities": []string{"MKNOD"},
			"groups": []string{"system:cluster-admins"}},
		"hostnetwork": {"allowHostNetwork": true, "allowHostPorts": true, "supplementalGroups": fixed},
		"hostmount-anyuid": {"allowHostDirVolumePlugin": true, "volumes": volumes("hostPath", "nfs"), "runAsUser": anything, "fsGroup": anything,
			"requiredDropCapabilities": []string{"MKNOD"}, "users": []string{infra + "pv-recycler-controller"}},
		"hostaccess": {"allowHostDirVolumePlugin": true, "volumes": volumes("hostPath"),
			"allowHostNetwork": true, "allowHostPorts": true, "allowHostPID": true, "allowHostIPC": true},
		"privileged": {"allowPrivilegedContainer": true, "allowHostDirVolumePlugin": true, "volumes": []string{"*"},
			"allowHostNetwork": true, "allowHostPorts": true, "allowHostPID": true, "allowHostIPC": true,
			"allowedCapabilities": []string{"*"}, "seccompProfiles": []string{"*"}, "requiredDropCapabilities": nil,
			"runAsUser": anything, "seLinuxContext": anything, "fsGroup": anything,
			"users": []string{"system:admin", infra + "build-controller"}, "groups": []string{"system:cluster-admins", "system:masters", "system:nodes"}},
	}
	if release == "3.11" {
		differences["privileged"]["allowedUnsafeSysctls"] = []string{"*"}
		for _, constraint := range differences {
			constraint["allowPrivilegeEscalation"] = true
		}
	}
	var constraints []Object
	for _, name := range sortedKeys(differences) {
		constraint := Object{
			"apiVersion": SCCs.Versions[0], "kind": SCCs.Kind, "metadata": Object{"name": name},
			"allowPrivilegedContainer": false, "allowHostDirVolumePlugin": false, "readOnlyRootFilesystem": false,
			"allowHostNetwork": false, "allowHostPorts": false, "allowHostPID": false, "allowHostIPC": false,
			"volumes": plainVolumes, "requiredDropCapabilities": []string{"KILL", "MKNOD", "SETUID", "SETGID"},
			"runAsUser": Object{"type": "MustRunAsRange"}, "seLinuxContext": fixed, "fsGroup": fixed, "supplementalGroups": anything,
			"users": []string{}, "groups": []string{},
		}
		for field, value := range differences[name] {
			constraint.Set(value, field)
		}
		constraints = append(constraints, constraint.Clone())
	}
	return constraints
}
