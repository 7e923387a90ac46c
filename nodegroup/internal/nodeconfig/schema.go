package nodeconfig

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/suggest"
)

// schema is what one release's node accepts. Each is in a file named after its release.
type schema struct {
	nodeConfig field
	// quotedNumbers has, for each kind of number field, the strings that the decoder reads as a number.
	quotedNumbers map[pyvalue.Kind]*regexp.Regexp
	// gatesOn lists the feature gates that are on by default, of those that relations asks about.
	gatesOn []string
	// gates lists all the feature gates.
	gates []string
	// renamed lists the kubelet's flags that the release before spelled otherwise.
	renamed []rename
	// readsFirstGates is set if the serving certificate rotates only when the first element of feature-gates has its gate.
	readsFirstGates bool
}

// schemas has an entry for each release with node groups.
var schemas = map[*release.Release]schema{
	release.V310: schema310,
	release.V311: schema311,
}

// field is what one key of NodeConfig may hold. Null is the zero value of every type.
type field struct {
	// kind is None for a quantity, which may be a string or a number.
	kind pyvalue.Kind
	// rule judges a scalar, or each string of a list.
	rule rule
	// required fields have a zero value that the node refuses.
	required bool
	// unusable, unless it is empty, says why the field must stay empty.
	unusable string
	// fields are the keys of a map.
	fields fields
	// flags is set on a map of command-line flags.
	flags flagSet
}

type fields map[string]field

func text(r rule) field     { return field{kind: pyvalue.String, rule: r} }
func texts(r rule) field    { return field{kind: pyvalue.List, rule: r} }
func whole(r rule) field    { return field{kind: pyvalue.Int, rule: r} }
func object(f fields) field { return field{kind: pyvalue.Dict, fields: f} }

func required(f field) field {
	f.required = true
	return f
}

var (
	onOff = field{kind: pyvalue.Bool, rule: boolean}
	quota = object(fields{"perFSGroup": {rule: quantity}})
)

// nodeConfig follows the NodeConfig type and its validation in openshift/origin.
var nodeConfig = object(fields{
	"kind":                required(text(oneOf("NodeConfig"))),
	"apiVersion":          required(text(oneOf("v1"))),
	"allowDisabledDocker": onOff,
	"authConfig": object(fields{
		"authenticationCacheSize": whole(count),
		"authenticationCacheTTL":  text(optional(duration)),
		"authorizationCacheSize":  whole(count),
		"authorizationCacheTTL":   text(optional(duration)),
	}),
	"dnsBindAddress":         text(optional(hostPort)),
	"dnsDomain":              text(optional(word)),
	"dnsIP":                  text(optional(dnsAddress)),
	"dnsNameservers":         texts(nameserver),
	"dnsRecursiveResolvConf": text(optional(seenByNetworkPod)),
	"dockerConfig": object(fields{
		"dockerShimRootDirectory": text(anyText),
		"dockerShimSocket":        text(anyText),
		"execHandlerName":         text(optional(oneOf("native", "nsenter"))),
	}),
	"enableUnidling":     onOff,
	"imageConfig":        required(object(fields{"format": required(text(imageFormat)), "latest": onOff})),
	"iptablesSyncPeriod": text(optional(duration)),
	"kubeletArguments":   required(field{kind: pyvalue.Dict, flags: kubeletFlags}),
	"masterClientConnectionOverrides": object(fields{
		"acceptContentTypes": text(anyText),
		"burst":              whole(anyInt),
		"contentType":        text(anyText),
		"qps":                {kind: pyvalue.Float, rule: number},
	}),
	"masterKubeConfig":  text(anyText),
	"networkConfig":     object(fields{"mtu": whole(between(0, math.MaxUint16)), "networkPluginName": text(networkPlugin)}),
	"networkPluginName": text(networkPlugin),
	"nodeIP":            text(optional(specifiedAddress)),
	"nodeName":          text(optional(word)),
	"podManifestConfig": object(fields{"fileCheckIntervalSeconds": required(whole(positive)), "path": required(text(seenByNetworkPod))}),
	"proxyArguments":    {kind: pyvalue.Dict, flags: proxyFlags},
	"servingInfo": required(object(fields{
		"bindAddress":       required(text(servingAddress)),
		"bindNetwork":       text(optional(oneOf("tcp", "tcp4"))),
		"certFile":          text(anyText),
		"cipherSuites":      texts(cipherSuite),
		"clientCA":          text(anyText),
		"keyFile":           text(anyText),
		"minTLSVersion":     text(tlsVersion),
		"namedCertificates": {kind: pyvalue.List, unusable: "it needs a certFile, and a node that gets its certificates from the cluster has none"},
	})),
	"volumeConfig":    object(fields{"localQuota": quota}),
	"volumeDirectory": text(anyText),
})

var volumeConfig = object(fields{
	"kind":       required(text(oneOf("VolumeConfig"))),
	"apiVersion": required(text(oneOf("kubelet.config.openshift.io/v1"))),
	"localQuota": quota,
})

var imageName = regexp.MustCompile(`^[A-Za-z0-9][\w./:@-]*$`)

func imageFormat(format string) *flaw {
	if f := word(format); f != nil {
		return f
	}
	var unknown []string
	image := os.Expand(format, func(variable string) string {
		if !slices.Contains([]string{"component", "version", "shortcommit"}, variable) {
			unknown = append(unknown, variable)
		}
		return "x"
	})
	if len(unknown) > 0 {
		return flawf("", "%q has ${%s}, and OKD fills in only ${component}, ${version} and ${shortcommit}", format, unknown[0])
	}
	if !imageName.MatchString(image) {
		return flawf("", "%q is not the name of an image", format)
	}
	return nil
}

// networkPlugin allows any vendor's plugin, but not a misspelling of OpenShift's own.
func networkPlugin(name string) *flaw {
	own := []string{"redhat/openshift-ovs-subnet", "redhat/openshift-ovs-multitenant", "redhat/openshift-ovs-networkpolicy"}
	if f := optional(word)(name); f != nil {
		return f
	}
	if strings.HasPrefix(name, "redhat/") || suggest.Closest(name, own) != "" {
		return oneOf(own...)(strings.ToLower(name))
	}
	return nil
}
