package kubelet

import (
	"path"
	"regexp"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// podSpec is the part of a pod's spec that the lab's kubelet acts on.
type podSpec struct {
	Containers                    []containerSpec
	Volumes                       []volume
	HostNetwork, HostPID          bool
	ServiceAccountName            string
	RestartPolicy                 string
	TerminationGracePeriodSeconds *int
}

type containerSpec struct {
	Name, Image, WorkingDir string
	Command, Args           []string
	Env                     []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
	VolumeMounts []struct {
		Name, MountPath, SubPath string
		ReadOnly                 bool
	}
	SecurityContext               struct{ Privileged bool }
	LivenessProbe, ReadinessProbe *action
	Lifecycle                     struct{ PreStop *action }
}

// action is a probe or a hook.
type action struct {
	Exec    *struct{ Command []string }
	HTTPGet *struct {
		Scheme, Host, Path string
		Port               intstr.IntOrString
	}
	TCPSocket *struct{ Port intstr.IntOrString }

	InitialDelaySeconds, PeriodSeconds, TimeoutSeconds, FailureThreshold int
}

type volume struct {
	Name      string
	HostPath  *struct{ Path, Type string }
	EmptyDir  *struct{}
	ConfigMap *struct{ Name string }
	Secret    *struct{ SecretName string }
}

// Folder is the volume's place in its pod's folder, which is named after the kubelet's plug-in for it.
func (v volume) Folder() string {
	plugin := "empty-dir"
	switch {
	case v.ConfigMap != nil:
		plugin = "configmap"
	case v.Secret != nil:
		plugin = "secret"
	}
	return path.Join("volumes", "kubernetes.io~"+plugin, v.Name)
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand does to commands what the kubelet does before any shell sees them: $(NAME) becomes the
// container's variable, if it has one, and $$ becomes $.
func expand(words []string, env map[string]string) []string {
	var out []string
	for _, word := range words {
		out = append(out, reference.ReplaceAllStringFunc(word, func(found string) string {
			if found == "$$" {
				return "$"
			}
			if value, defined := env[found[2:len(found)-1]]; defined {
				return value
			}
			return found
		}))
	}
	return out
}
