package etcd

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// The two interfaces of etcdctl spell their TLS flags differently, and each refuses the other's.
const (
	version2Flags = "version|v endpoints|C= endpoint= ca-file= cert-file= key-file= timeout= total-timeout= no-sync debug"
	version3Flags = "endpoints= cacert= cert= key= dial-timeout= command-timeout= w|write-out= debug peer-urls="
)

type control struct {
	p         *proc.Process
	config    *tls.Config
	endpoints []string
}

// Control is the etcdctl program.
func (c *Cluster) Control(p *proc.Process) int {
	version3 := p.Getenv("ETCDCTL_API") == "3"
	spec, files := version2Flags, [3]string{"ca-file", "cert-file", "key-file"}
	if version3 {
		spec, files = version3Flags+restoreFlags, [3]string{"cacert", "cert", "key"}
	}
	options, err := getopt.Parse(p.Args[1:], spec)
	if err != nil {
		return p.Complain(1, "Error:  %v", err)
	}
	s := settings{options, p, "ETCDCTL_"}
	ctl := control{p: p, endpoints: strings.Split(cmp.Or(s.get("endpoints"), s.get("endpoint"), "http://127.0.0.1:2379"), ",")}
	if ctl.config, err = link.TLS(p.FS, s.get(files[0]), s.get(files[1]), s.get(files[2])); err != nil {
		return p.Complain(1, "Error:  %v", err)
	}

	words := options.Args
	switch command := strings.Join(words, " "); {
	case options.Has("version") || version3 && command == "version":
		p.Printf("etcdctl version: %s\n", p.Version)
	case command == "member list":
		err = ctl.listMembers(version3)
	case version3 && len(words) == 3 && strings.HasPrefix(command, "member add ") && options.Has("peer-urls"):
		_, err = ctl.anyEndpoint(http.MethodPost, membersPath+"?add="+url.QueryEscape(options.Value("peer-urls")))
	case version3 && len(words) == 3 && strings.HasPrefix(command, "member remove "):
		_, err = ctl.anyEndpoint(http.MethodPost, membersPath+"?remove="+url.QueryEscape(words[2]))
	case !version3 && command == "cluster-health":
		return ctl.clusterHealth()
	case version3 && command == "endpoint health":
		err = ctl.endpointHealth()
	case version3 && len(words) == 3 && strings.HasPrefix(command, "snapshot save "):
		if err = ctl.saveSnapshot(words[2]); err == nil {
			c.snapshotted.Store(true)
		}
	case version3 && len(words) == 3 && strings.HasPrefix(command, "snapshot restore "):
		return c.restore(p, options, words[2])
	default:
		return p.Complain(3, "No help topic for '%s'", command)
	}
	if err != nil {
		return p.Complain(1, "Error:  %v", err)
	}
	return 0
}

func (ctl control) request(endpoint, method, path string) ([]byte, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	client := link.New(ctl.p, strings.TrimSuffix(endpoint, "/"), ctl.config)
	defer client.Close()
	return client.Do(method, path, nil)
}

// anyEndpoint returns the first answer.
func (ctl control) anyEndpoint(method, path string) ([]byte, error) {
	var failures error
	for _, endpoint := range ctl.endpoints {
		answer, err := ctl.request(endpoint, method, path)
		if err == nil {
			return answer, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

func (ctl control) members() ([]member, error) {
	var list struct{ Members []member }
	answer, err := ctl.anyEndpoint(http.MethodGet, "/v2/members")
	if err == nil {
		err = json.Unmarshal(answer, &list)
	}
	return list.Members, err
}

func (ctl control) listMembers(version3 bool) error {
	format := "%s: name=%s peerURLs=%s clientURLs=%s\n"
	if version3 {
		format = "%s, started, %s, %s, %s\n"
	}
	members, err := ctl.members()
	for _, m := range members {
		ctl.p.Printf(format, m.ID, m.Name, strings.Join(m.PeerURLs, ","), strings.Join(m.ClientURLs, ","))
	}
	return err
}

// clusterHealth keeps a trap of etcdctl 3.2: one healthy member is enough for success.
func (ctl control) clusterHealth() int {
	members, err := ctl.members()
	if err != nil {
		ctl.p.Println("cluster may be unhealthy: failed to list members")
		return ctl.p.Complain(4, "Error:  client: etcd cluster is unavailable or misconfigured; %v", err)
	}
	healthy := false
	for _, m := range members {
		at := strings.Join(m.ClientURLs, ",")
		switch _, err := (control{ctl.p, ctl.config, m.ClientURLs}).anyEndpoint(http.MethodGet, "/health"); {
		case err == nil && at != "":
			healthy = true
			ctl.p.Printf("member %s is healthy: got healthy result from %s\n", m.ID, at)
		case link.Status(err) != 0:
			ctl.p.Printf("member %s is unhealthy: got unhealthy result from %s\n", m.ID, at)
		default:
			ctl.p.Printf("member %s is unreachable: [%s] are all unreachable\n", m.ID, at)
		}
	}
	if !healthy {
		ctl.p.Println("cluster is unhealthy")
		return 5
	}
	ctl.p.Println("cluster is healthy")
	return 0
}

func (ctl control) endpointHealth() (failures error) {
	for _, endpoint := range ctl.endpoints {
		if _, err := ctl.request(endpoint, http.MethodGet, "/health"); err != nil {
			ctl.p.Printf("%s is unhealthy: %v\n", endpoint, err)
			failures = errors.New("unhealthy cluster")
			continue
		}
		ctl.p.Printf("%s is healthy: successfully committed proposal\n", endpoint)
	}
	return failures
}

func (ctl control) saveSnapshot(file string) error {
	snapshot, err := ctl.anyEndpoint(http.MethodPost, snapshotPath)
	if err == nil {
		err = ctl.p.FS.WriteFile(file+".part", snapshot, 0o666)
	}
	if err == nil {
		err = ctl.p.FS.Rename(file+".part", file)
	}
	if err == nil {
		ctl.p.Printf("Snapshot saved at %s\n", file)
	}
	return err
}
