package master

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/url"
	"strconv"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

func kubeletExec(p *proc.Process, config *tls.Config) func(node, pod apiserver.Object, command []string) ([]byte, error) {
	return func(node, pod apiserver.Object, command []string) ([]byte, error) {
		port := cmp.Or(node.Int("status", "daemonEndpoints", "kubeletEndpoint", "Port"), 10250)
		kubelet := link.New(p, "https://"+net.JoinHostPort(node.Name(), strconv.Itoa(port)), config)
		defer kubelet.Close()
		return kubelet.Get("/exec?" + url.Values{"pod": {pod.Key()}, "command": command}.Encode())
	}
}
