package loss

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"strconv"

	"github.com/okdup/okdup/internal/wire"
)

// schema names the protobuf fields that a rule looks at. The others are kept under their numbers, and compared as bytes.
type schema map[wire.Number]field

type field struct {
	name     string
	form     form
	repeated bool
	// of is the schema of a message.
	of schema
}

type form int

const (
	asMessage form = iota
	asText
	asNumber
	asBool
	// asOptionalBool is one whose false differs from its absence.
	asOptionalBool
	asTextMap
	asBytesMap
	// asInline is a message whose fields JSON has in its parent.
	asInline
	asNumberOrText
	// asJSON is a message whose only field is JSON.
	asJSON
)

func str(name string) field                 { return field{name: name, form: asText} }
func strs(name string) field                { return field{name: name, form: asText, repeated: true} }
func number(name string) field              { return field{name: name, form: asNumber} }
func flag(name string) field                { return field{name: name, form: asBool} }
func textMap(name string) field             { return field{name: name, form: asTextMap} }
func numberOrText(name string) field        { return field{name: name, form: asNumberOrText} }
func inline(of schema) field                { return field{form: asInline, of: of} }
func message(name string, of schema) field  { return field{name: name, of: of} }
func messages(name string, of schema) field { return field{name: name, of: of, repeated: true} }

func withSpec(spec schema) schema { return schema{2: message("spec", spec), 3: message("status", nil)} }

var (
	reference   = schema{1: str("kind"), 3: str("name")}
	podTemplate = message("template", schema{2: message("spec", schema{
		1: messages("volumes", schema{2: inline(schema{6: message("secret", secretVolume)})}),
		2: messages("containers", schema{
			2: str("image"), 4: strs("args"), 6: messages("ports", schema{3: number("containerPort")}), 7: messages("env", schema{1: str("name")}),
			10: message("livenessProbe", probe), 11: message("readinessProbe", probe),
		}),
	})})
	secretVolume = schema{1: str("secretName"), 2: messages("items", schema{1: str("key"), 2: str("path")})}
	probe        = schema{
		1: inline(schema{2: message("httpGet", schema{1: str("path"), 2: numberOrText("port"), 4: str("scheme")})}),
		2: number("initialDelaySeconds"), 3: number("timeoutSeconds"), 4: number("periodSeconds"),
		5: number("successThreshold"), 6: number("failureThreshold"),
	}
	updateStrategy = schema{1: str("type"), 2: message("rollingUpdate", schema{1: numberOrText("maxUnavailable")})}
	streamTag      = schema{
		1: str("name"), 2: textMap("annotations"), 3: message("from", reference), 4: flag("reference"), 5: number("generation"),
		6: message("importPolicy", schema{1: flag("insecure"), 2: flag("scheduled")}), 7: message("referencePolicy", schema{1: str("type")}),
	}
	parameter = schema{
		1: str("name"), 2: str("displayName"), 3: str("description"), 4: str("value"), 5: str("generate"), 6: str("from"), 7: flag("required"),
	}
	mounting = schema{9: messages("volumeMounts", schema{1: str("name")})}
	podSpec  = schema{
		1: messages("volumes", schema{1: str("name"), 2: message("volumeSource", schema{2: message("emptyDir", nil)})}),
		2: messages("containers", mounting), 10: str("nodeName"), 20: messages("initContainers", mounting),
	}
	scaled  = withSpec(schema{1: number("replicas")})
	role    = schema{2: messages("rules", rule), 3: message("aggregationRule", schema{1: messages("clusterRoleSelectors", nil)})}
	rule    = schema{1: strs("verbs"), 2: strs("apiGroups"), 3: strs("resources"), 4: strs("resourceNames"), 5: strs("nonResourceURLs")}
	binding = schema{
		2: messages("subjects", schema{1: str("kind"), 2: str("apiGroup"), 3: str("name"), 4: str("namespace")}),
		3: message("roleRef", schema{1: str("apiGroup"), 2: str("kind"), 3: str("name")}),
	}
)

// schemas is by kind. The numbers are the same in every version that 3.9 to 3.11 store.
var schemas = map[string]schema{
	"APIService":               withSpec(nil),
	"Build":                    withSpec(nil),
	"BuildConfig":              withSpec(schema{1: messages("triggers", schema{4: message("imageChange", schema{3: flag("paused")})})}),
	"ClusterResourceQuota":     withSpec(nil),
	"ClusterRole":              role,
	"ClusterRoleBinding":       binding,
	"ConfigMap":                {2: textMap("data"), 3: {name: "binaryData", form: asBytesMap}},
	"CronJob":                  withSpec(nil),
	"CustomResourceDefinition": withSpec(nil),
	"DaemonSet":                withSpec(schema{2: podTemplate, 3: message("updateStrategy", updateStrategy), 5: number("templateGeneration")}),
	"Deployment": withSpec(schema{
		1: number("replicas"), 3: podTemplate, 6: number("revisionHistoryLimit"), 9: number("progressDeadlineSeconds"),
	}),
	"DeploymentConfig": withSpec(schema{
		1: message("strategy", schema{4: message("rollingParams", schema{4: numberOrText("maxUnavailable"), 5: numberOrText("maxSurge")})}),
		3: number("replicas"), 8: podTemplate,
	}),
	"HorizontalPodAutoscaler": withSpec(schema{1: message("scaleTargetRef", schema{1: str("kind"), 2: str("name"), 3: str("apiVersion")})}),
	"HostSubnet":              {2: str("host"), 3: str("hostIP"), 4: str("subnet"), 5: strs("egressIPs")},
	"Identity":                {2: str("providerName"), 3: str("providerUserName"), 4: message("user", reference), 5: textMap("extra")},
	"ImageStream": {
		2: message("spec", schema{1: str("dockerImageRepository"), 2: messages("tags", streamTag), 3: message("lookupPolicy", schema{3: flag("local")})}),
		3: message("status", schema{2: messages("tags", schema{1: str("tag"), 2: messages("items", schema{3: str("image")})})}),
	},
	"Ingress":      withSpec(nil),
	"Job":          withSpec(nil),
	"Namespace":    withSpec(schema{1: strs("finalizers")}),
	"NetNamespace": {4: strs("egressIPs")},
	"Node": {
		2: message("spec", schema{1: str("podCIDR"), 2: str("externalID"), 3: str("providerID"), 4: flag("unschedulable"), 5: messages("taints", schema{1: str("key")})}),
		3: message("status", schema{7: message("nodeInfo", schema{7: str("kubeletVersion")})}),
	},
	"OAuthAccessToken":      {2: str("clientName"), 3: number("expiresIn"), 6: str("userName"), 10: number("inactivityTimeoutSeconds")},
	"PersistentVolume":      withSpec(nil),
	"PersistentVolumeClaim": withSpec(nil),
	"Pod":                   {2: message("spec", podSpec), 3: message("status", schema{1: str("phase")})},
	"PodDisruptionBudget":   withSpec(nil),
	"PodSecurityPolicy":     {2: message("spec", schema{17: messages("allowedHostPaths", schema{2: flag("readOnly")})})},
	"PriorityClass":         {2: number("value"), 3: flag("globalDefault"), 4: str("description")},
	"ReplicaSet":            scaled,
	"ReplicationController": scaled,
	"ResourceQuota":         withSpec(nil),
	"Role":                  role,
	"RoleBinding":           binding,
	"Route":                 withSpec(nil),
	"Secret":                {2: {name: "data", form: asBytesMap}, 3: str("type")},
	"SecurityContextConstraints": {
		2: number("priority"), 18: strs("users"), 19: strs("groups"), 23: {name: "allowPrivilegeEscalation", form: asOptionalBool}, 24: strs("allowedUnsafeSysctls"),
	},
	"Service": withSpec(schema{
		1: messages("ports", schema{3: number("port"), 4: numberOrText("targetPort")}), 2: textMap("selector"), 4: str("type"), 5: strs("externalIPs"),
	}),
	"ServiceAccount":   {2: messages("secrets", reference), 3: messages("imagePullSecrets", schema{1: str("name")})},
	"StatefulSet":      scaled,
	"StorageClass":     {7: str("volumeBindingMode")},
	"Template":         {2: str("message"), 3: {name: "objects", form: asJSON, repeated: true}, 4: messages("parameters", parameter), 5: textMap("labels")},
	"TemplateInstance": withSpec(nil),
	"User":             {2: str("fullName"), 3: strs("identities"), 4: strs("groups")},
}

// decode gives the named fields the form that they have in JSON.
func (s schema) decode(data []byte) (tree, error) {
	fields, err := wire.Parse(data)
	if err != nil {
		return nil, err
	}
	t := tree{}
	for _, found := range fields {
		f, named := s[found.Number]
		if !named {
			f = strs(strconv.Itoa(int(found.Number)))
		}
		value, err := f.decode(found, t[f.name])
		if err != nil {
			return nil, err
		}
		if inner, isTree := value.(tree); isTree && f.form == asInline {
			maps.Copy(t, inner)
		} else if f.repeated {
			earlier, _ := t[f.name].([]any)
			t[f.name] = append(earlier, value)
		} else if value != "" && value != false || f.form == asOptionalBool {
			t[f.name] = value
		}
	}
	return t, nil
}

// decode reads one field. For a map, earlier holds the entries so far, since protobuf has a field for each entry.
func (f field) decode(found wire.Field, earlier any) (any, error) {
	switch f.form {
	case asMessage, asInline:
		return f.of.decode(found.Bytes)
	case asText:
		return string(found.Bytes), nil
	case asNumber:
		return json.Number(strconv.FormatInt(found.Int, 10)), nil
	case asBool, asOptionalBool:
		return found.Int != 0, nil
	case asNumberOrText:
		either, err := schema{2: number("number"), 3: str("text")}.decode(found.Bytes)
		return cmp.Or(either["text"], either["number"]), err
	case asJSON:
		wrapper, err := wire.Parse(found.Bytes)
		var value any
		// What is no JSON is compared as bytes.
		if json.Unmarshal(wrapper.Get(1).Bytes, &value) != nil {
			value = string(found.Bytes)
		}
		return value, err
	case asTextMap, asBytesMap:
	}
	entry, err := wire.Parse(found.Bytes)
	entries, begun := earlier.(tree)
	if !begun {
		entries = tree{}
	}
	value := string(entry.Get(2).Bytes)
	if f.form == asBytesMap {
		value = base64.StdEncoding.EncodeToString(entry.Get(2).Bytes)
	}
	entries[string(entry.Get(1).Bytes)] = value
	return entries, err
}
