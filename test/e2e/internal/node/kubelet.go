//go:build linux

package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/internal/docker"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const heartbeat = 10 * time.Second

type kubelet struct {
	flags             nodeconfig.Flags
	name, ip, release string

	api     *kubeapi.Client
	serving atomic.Pointer[tls.Certificate]
	// bound holds the pods that the API has given this node.
	bound *api.Store

	wake    chan struct{}
	workers map[string]*worker
	// mirroring is held by the one goroutine that is making mirror pods.
	mirroring sync.Mutex
}

func runKubelet(ctx context.Context, version string, flags nodeconfig.Flags, ready func()) error {
	k := &kubelet{
		flags: flags, name: nodeName(flags.Get("hostname-override", "")), ip: hostIP(), release: blueprint.Release(version),
		bound: api.NewStore(), wake: make(chan struct{}, 1), workers: map[string]*worker{},
	}
	for _, step := range []func(context.Context) error{k.checkHost, k.loadIdentity, k.rotateClientCertificate, k.listen} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("failed to run Kubelet: %w", err)
		}
	}
	ready()
	go k.reportNode(ctx)
	k.runPods(ctx)
	return nil
}

func (k *kubelet) checkHost(context.Context) error {
	if runtime := k.flags.Get("container-runtime", "docker"); runtime != "docker" {
		return fmt.Errorf("the host has no %s container runtime", runtime)
	}
	if ip := k.flags.Get("node-ip", ""); ip != "" && ip != k.ip {
		return fmt.Errorf("node IP %q not found in the host's network interfaces", ip)
	}
	_, err := docker.List()
	return err
}

func (k *kubelet) port() int { return k.flags.Int("port", 10250) }

// listen opens the kubelet's port. Until there is a serving certificate, each handshake fails.
func (k *kubelet) listen(ctx context.Context) error {
	bundle, err := os.ReadFile(k.flags.Get("client-ca-file", ""))
	if err != nil {
		return fmt.Errorf("unable to load client CA file: %w", err)
	}
	clientCAs, err := pki.Pool(bundle)
	if err != nil {
		return fmt.Errorf("unable to load client CA file: %w", err)
	}
	if file := k.flags.Get("tls-cert-file", ""); file != "" {
		certificate, err := tls.LoadX509KeyPair(file, k.flags.Get("tls-private-key-file", ""))
		if err != nil {
			return err
		}
		k.serving.Store(&certificate)
	} else if k.flags.RequestsServingCertificate(k.release) {
		go k.obtainServingCertificate(ctx)
	}
	listener, err := tls.Listen("tcp4", net.JoinHostPort(k.flags.Get("address", "0.0.0.0"), strconv.Itoa(k.port())), &tls.Config{
		ClientCAs: clientCAs, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			if certificate := k.serving.Load(); certificate != nil {
				return certificate, nil
			}
			return nil, errors.New("no serving certificate available for the kubelet")
		},
	})
	if err == nil {
		go serveHealth(listener)
	}
	return err
}

func serveHealth(listener net.Listener) {
	server := &http.Server{Handler: link.Healthy(), ErrorLog: log.New(io.Discard, "", 0)}
	system.Failed("Serving on "+listener.Addr().String(), server.Serve(listener))
}

func (k *kubelet) usesCNI() bool { return k.flags.Get("network-plugin", "") == "cni" }

// reportNode posts the node's status at each heartbeat, and at once when it changes.
func (k *kubelet) reportNode(ctx context.Context) {
	var posted time.Time
	var postedMessage string
	for ok := true; ok; ok = system.Sleep(ctx, time.Second) {
		status, reason, message := "True", "KubeletReady", "kubelet is posting ready status"
		if !accepts("/var/run/docker.sock") {
			status, reason, message = "False", "KubeletNotReady", "container runtime is down"
		} else if _, err := cniPlugin(); err != nil && k.usesCNI() {
			status, reason, message = "False", "KubeletNotReady", "runtime network not ready: "+err.Error()
		}
		if (message != postedMessage || time.Since(posted) > heartbeat) && !system.Failed("Error updating node status", k.postStatus(ctx, status, reason, message)) {
			posted, postedMessage = time.Now(), message
		}
	}
}

func (k *kubelet) postStatus(ctx context.Context, status, reason, message string) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	node, err := k.api.Get(ctx, api.Nodes, "", k.name)
	if api.IsNotFound(err) {
		node, err = k.register(ctx)
	}
	if err != nil {
		return err
	}
	k.describe(node)
	node.SetCondition("OutOfDisk", "False", "KubeletHasSufficientDisk", "")
	node.SetCondition("MemoryPressure", "False", "KubeletHasSufficientMemory", "")
	node.SetCondition("DiskPressure", "False", "KubeletHasNoDiskPressure", "")
	node.SetCondition("Ready", status, reason, message)
	for _, condition := range node.List("status", "conditions") {
		condition.Set(api.Timestamp(time.Now()), "lastHeartbeatTime")
	}
	_, err = k.api.Do(ctx, http.MethodPut, kubeapi.Path(api.Nodes, "", k.name)+"/status", node)
	return err
}

// register makes the Node. Only now do the kubelet's --node-labels and --register-with-taints count.
func (k *kubelet) register(ctx context.Context) (api.Object, error) {
	labels := k.flags.Pairs("node-labels")
	labels["kubernetes.io/hostname"], labels["beta.kubernetes.io/os"], labels["beta.kubernetes.io/arch"] = k.name, "linux", "amd64"
	node := api.Object{"apiVersion": "v1", "kind": "Node", "metadata": api.Object{"name": k.name, "labels": labels}}
	node.Set(k.flags.Get("register-schedulable", "true") == "false", "spec", "unschedulable")
	node.Set(k.flags.Taints(), "spec", "taints")
	k.describe(node)
	return k.api.Create(ctx, node)
}

func (k *kubelet) describe(node api.Object) {
	pods := k.flags.Int("max-pods", 110)
	if perCore := k.flags.Int("pods-per-core", 0); perCore > 0 {
		pods = min(pods, perCore*blueprint.CPUs)
	}
	resources := api.Object{"cpu": strconv.Itoa(blueprint.CPUs), "memory": strconv.Itoa(blueprint.MemoryMB) + "Mi", "pods": strconv.Itoa(pods)}
	node.Set(resources, "status", "capacity")
	node.Set(resources, "status", "allocatable")
	node.Set([]api.Object{{"type": "InternalIP", "address": k.ip}, {"type": "Hostname", "address": k.name}}, "status", "addresses")
	node.Set(k.port(), "status", "daemonEndpoints", "kubeletEndpoint", "Port")
	version := blueprint.Kubernetes(k.release)
	node.Set(api.Object{
		"kubeletVersion": version, "kubeProxyVersion": version, "containerRuntimeVersion": "docker://1.13.1", "operatingSystem": "linux", "architecture": "amd64",
	}, "status", "nodeInfo")
}
