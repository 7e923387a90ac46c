package upgrade

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	// lastingState is what an upgrade is about: configuration, software, services and the API's own objects.
	lastingState = regexp.MustCompile(`^\S+ (file /(etc|usr|opt)/|package |unit )|^api `)
	// passingState comes and goes with restarts and rollouts.
	passingState = regexp.MustCompile(`^api \S*(pods|events|certificatesigningrequests|replicationcontrollers|replicasets|endpoints|secrets|controllerrevisions)\b| unit okdup-`)
	// ownContent holds keys or times, and so differs from lab to lab.
	ownContent = regexp.MustCompile(`^api |(kubeconfig|\.crt|\.key|\.pem|\.db|/session-secrets\.yaml)$`)
	starts     = regexp.MustCompile(`, started \d+ times`)
	dated      = regexp.MustCompile(`\d{4}(-\d\d){5}`)
)

func (r *rehearsal) lasting() map[string]string {
	state := map[string]string{}
	for key, value := range r.State() {
		// A restore of etcd gives it a new token, and must change nothing else in that file.
		if host, is := strings.CutSuffix(key, " file /etc/etcd/etcd.conf"); is {
			rest, _ := r.Exec(host, "grep -v ^ETCD_INITIAL_CLUSTER_TOKEN= /etc/etcd/etcd.conf")
			value = value[:strings.LastIndex(value, " ")+1] + rest
		}
		if value = starts.ReplaceAllString(value, ""); lastingState.MatchString(key) && !passingState.MatchString(key) && value != "not-found inactive" {
			state[dated.ReplaceAllString(key, "DATE")] = value
		}
	}
	return state
}

// effect is how a lab has changed, in a form that is the same for two labs that changed alike.
type effect map[string]string

func effectOf(before, after map[string]string) effect {
	changes := effect{}
	for key := range before {
		if _, stays := after[key]; !stays {
			changes[key] = "removed"
		}
	}
	for key, value := range after {
		_, existed := before[key]
		switch {
		case strings.HasPrefix(key, "api nodes"):
			changes[key] = strings.Join(nodeMarks.FindAllString(value, -1), " ")
		// At the first look a failing unit may be in any state, and a host that has just booted may not have made
		// Open vSwitch's database again. So these count by their last state.
		case strings.Contains(key, " unit ") || strings.HasSuffix(key, " file /etc/origin/openvswitch/conf.db"):
			changes[key] = value
		case value == before[key] || strings.HasPrefix(key, "api ") && existed:
		case ownContent.MatchString(key):
			changes[key] = "written"
		default:
			changes[key] = value
		}
	}
	return changes
}

var nodeMarks = regexp.MustCompile(`"(unschedulable":true|okdup/hold"|kubeletVersion":"[^"]*"|node-role[^,}]*)`)

func (r *rehearsal) mustBeClean(t *testing.T) {
	t.Helper()
	if violations := r.Violations(); len(violations) > 0 {
		t.Errorf("violations: %v", violations)
	}
}

// mustBeAsBefore compares every file's content, mode, owner and label, every package and unit, and the Nodes.
func (r *rehearsal) mustBeAsBefore(t *testing.T, before map[string]string) {
	t.Helper()
	got := effectOf(before, r.lasting())
	// A rollback that leaves etcd alone leaves the node groups' ConfigMaps, which 3.9 does not read.
	// Docker makes a folder for each of a pod's mounts that is missing, and those stay, empty.
	maps.DeleteFunc(got, func(key, value string) bool {
		return strings.HasPrefix(key, "api configmaps/openshift-node/") || before[key] == "" && strings.HasPrefix(value, "drwx")
	})
	if diff := cmp.Diff(effectOf(before, before), got); diff != "" {
		t.Errorf("the cluster is not as it was:\n%s", diff)
	}
	r.mustBeClean(t)
}
