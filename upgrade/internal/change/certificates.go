package change

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/renewal"
)

// This file has a renewal's work in the API.

// RenewObject puts successors in the place of an object's certificates.
type RenewObject struct{ renewal.Object }

func (c RenewObject) Describe() Description {
	return Description{Action: "update", Target: c.Ref.String(), Edits: c.Edits}
}

func (c RenewObject) Apply(ctx context.Context, env *Env) error {
	api := env.Observer.API
	return env.Await(ctx, func(ctx context.Context) error {
		old, err := api.GetRaw(ctx, c.Ref.Path())
		if edited := c.Edit(old); err == nil && !bytes.Equal(edited, old) {
			err = api.Replace(ctx, c.Ref.Path(), json.RawMessage(withExpiry(edited)))
		}
		if kube.Transient(err) || kube.HasStatus(err, http.StatusConflict) {
			return err
		}
		return poll.Permanent(unlessGone(err))
	})
}

var expiryAnnotation = regexp.MustCompile(`("` + regexp.QuoteMeta(facts.ServingExpiry) + `":\s*")[^"]*`)

// withExpiry keeps the controllers from replacing a Service's certificate at its forerunner's end.
func withExpiry(object []byte) []byte {
	for _, certificate := range certs.In(object) {
		if !certificate.IsCA {
			return expiryAnnotation.ReplaceAll(object, []byte("${1}"+certificate.NotAfter.UTC().Format(time.RFC3339)))
		}
	}
	return object
}

// ReviveCatalog restarts the service catalog's API until it serves. Its pods cannot be replaced, since the controllers are down with it.
type ReviveCatalog struct{}

func (ReviveCatalog) Describe() Description {
	return Description{Action: "restart", Target: "the containers of the service catalog's API, if that is down"}
}

func (ReviveCatalog) Apply(ctx context.Context, env *Env) error {
	// A kubelet takes up to a minute to bring a Secret into a pod's volume.
	const patience = 45 * time.Second
	var restarted time.Time
	return env.Await(ctx, func(ctx context.Context) error {
		_, err := env.Observer.API.GetRaw(ctx, "/apis/servicecatalog.k8s.io/v1beta1")
		if err == nil || kube.HasStatus(err, http.StatusNotFound) {
			return nil
		}
		if time.Since(restarted) > patience {
			restarted = time.Now()
			for _, h := range env.Cluster.Masters() {
				_, endErr := env.Observer.Conns[h.Name].Run(ctx, h.RunsOn().Runtime.End(facts.CatalogAPI.Namespace, "apiserver"))
				err = errors.Join(err, endErr)
			}
		}
		return fmt.Errorf("the service catalog: %w", err)
	})
}

// AwaitTokens waits until the controllers have put the masters' CAs into every service account's Secret.
type AwaitTokens struct{}

func (AwaitTokens) Describe() Description {
	return waitFor("until the service accounts' Secrets have the masters' CA certificates")
}

func (AwaitTokens) Apply(ctx context.Context, env *Env) error {
	files := env.Host.Files
	current := facts.ParseCertificates(slices.Concat(files[facts.MasterCA].Content, files[facts.ServiceSigner].Content))
	outdated := func(held *x509.Certificate) bool {
		return slices.ContainsFunc(current, func(ca *x509.Certificate) bool { return certs.SameKey(ca, held) && !ca.Equal(held) })
	}
	type token struct {
		Metadata kube.Meta
		Data     map[string][]byte
	}
	behind := func(page []token) (names []string) {
		for _, t := range page {
			if slices.ContainsFunc(facts.ParseCertificates(slices.Concat(t.Data["ca.crt"], t.Data["service-ca.crt"])), outdated) {
				names = append(names, t.Metadata.ID())
			}
		}
		return names
	}
	return env.Await(ctx, func(ctx context.Context) error {
		names, err := kube.Sift(ctx, env.Observer.API, kube.Secrets.In(""), url.Values{"fieldSelector": {"type=kubernetes.io/service-account-token"}}, behind)
		if len(names) > 0 {
			return fmt.Errorf("%d Secrets still have the other one, such as %s", len(names), names[0])
		}
		return err
	})
}

// ReplacePods replaces a workload's pods one at a time, each once the one before is ready.
type ReplacePods struct{ Workload kube.WorkloadName }

func (c ReplacePods) Describe() Description {
	return Description{Action: ActionReplacePods, Target: "the pods of " + c.Workload.String() + ", one at a time"}
}

func (c ReplacePods) Apply(ctx context.Context, env *Env) error {
	var old []kube.Pod
	err := env.request(ctx, func(ctx context.Context, api *kube.Client) (err error) {
		old, err = c.pods(ctx, api)
		return err
	})
	for i := 0; i < len(old) && err == nil; i++ {
		err = env.Await(ctx, func(ctx context.Context) error { return c.replace(ctx, env.Observer.API, old, i) })
	}
	return err
}

func (c ReplacePods) pods(ctx context.Context, api *kube.Client) ([]kube.Pod, error) {
	pods, err := kube.List[kube.Pod](ctx, api, kube.Pods.In(c.Workload.Namespace), nil)
	return slices.DeleteFunc(pods, func(pod kube.Pod) bool {
		return pod.Workload() != c.Workload || pod.Finished() || pod.Spec.NodeName == "" || pod.Metadata.DeletionTimestamp != ""
	}), err
}

// replace returns nil once the old pods up to this one have ready successors.
func (c ReplacePods) replace(ctx context.Context, api *kube.Client, old []kube.Pod, index int) error {
	pods, err := c.pods(ctx, api)
	if err != nil {
		return err
	}
	ready, obstacle := 0, errors.New("no node has taken the next pod of "+c.Workload.String())
	for _, pod := range pods {
		switch at := slices.IndexFunc(old, func(o kube.Pod) bool { return o.Metadata.UID == pod.Metadata.UID }); {
		case at == index:
			return cmp.Or(remove(ctx, api, &pod), obstacle)
		case at >= 0:
		case pod.Ready():
			ready++
		default:
			obstacle = facts.UnreadyPod{Pod: &pod}
		}
	}
	if ready <= index {
		return obstacle
	}
	return nil
}

// remove deletes an unready pod, since a budget would refuse its eviction.
func remove(ctx context.Context, api *kube.Client, pod *kube.Pod) error {
	if pod.Ready() {
		return api.Evict(ctx, pod)
	}
	return api.DeletePod(ctx, pod, nil)
}
