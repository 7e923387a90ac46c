package loss

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/kube"
)

// NeedsAPI reports whether only the API can turn the stored object into a manifest.
func (w Write) NeedsAPI() bool { return w.hasManifest() && !decode(w.key, w.value).whole }

func (w Write) hasManifest() bool { return w.Verb != Deleted && w.Kind != rawKind }

// listName ends in .txt, so that "oc apply -f FOLDER" skips it.
const listName = "list.txt"

// Folder holds discarded objects, a manifest each, and a list of all writes.
type Folder struct {
	Dir string
	// saved has the value that each file was made from.
	saved map[string][]byte
}

// Save makes the folder match the writes. api is nil if none answers, and then the list says what has no manifest.
func (f *Folder) Save(ctx context.Context, writes []Write, api *kube.Client) error {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	var index bytes.Buffer
	saved := map[string][]byte{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.RequestsAtOnce)
	for _, w := range writes {
		if !w.hasManifest() || api == nil && w.NeedsAPI() {
			fmt.Fprintf(&index, "%s %s: no manifest\n", w.Verb, w.ID)
			continue
		}
		name := w.fileName()
		fmt.Fprintf(&index, "%s %s: %s\n", w.Verb, w.ID, name)
		saved[name] = w.value
		if !bytes.Equal(f.saved[name], w.value) {
			group.Go(func() error { return w.save(ctx, api, filepath.Join(f.Dir, name)) })
		}
	}
	err := group.Wait()
	for name := range f.saved {
		if saved[name] == nil {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.Dir, name)))
		}
	}
	f.saved = saved
	return errors.Join(err, os.WriteFile(filepath.Join(f.Dir, listName), index.Bytes(), 0o600))
}

// fileName sorts an object after those that it needs, since oc applies a folder in that order.
func (w Write) fileName() string {
	const longest = 200
	rank := 3
	switch w.Kind {
	case "Namespace", "CustomResourceDefinition":
		rank = 1
	case "Secret", "ConfigMap", "ServiceAccount", "Role", "ClusterRole", "PersistentVolume", "Image":
		rank = 2
	}
	name := url.QueryEscape(fmt.Sprintf("%d_%s_%s_%s", rank, w.Namespace, strings.ToLower(w.Kind), w.Name))
	return name[:min(len(name), longest)] + "_" + w.Mark()[:8] + ".yaml"
}

func (w Write) save(ctx context.Context, api *kube.Client, file string) error {
	o := decode(w.key, w.value)
	if !o.whole {
		served, err := fetch(ctx, api, o)
		if kube.HasStatus(err, http.StatusNotFound) {
			// Somebody has just deleted it.
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.ID, err)
		}
		o = decode(w.key, served)
		if o.body == nil {
			return fmt.Errorf("%s: the API's answer is no object", w.ID)
		}
	}
	manifest, err := yaml.Marshal(manifestOf(o))
	if err != nil {
		return err
	}
	return os.WriteFile(file, manifest, 0o600)
}

func fetch(ctx context.Context, api *kube.Client, o *object) ([]byte, error) {
	path := kube.ResourceOf(o.apiVersion, o.Kind, strings.ToLower(Plural(o.Kind))).Ref(o.Namespace, o.Name).Path()
	served, err := api.GetRaw(ctx, path)
	// 3.9 stores OpenShift's kinds without their group.
	if rest, ungrouped := strings.CutPrefix(path, "/api/"); ungrouped && kube.HasStatus(err, http.StatusNotFound) {
		return api.GetRaw(ctx, "/oapi/"+rest)
	}
	return served, err
}

// Plural is the plural of a kind's name.
func Plural(name string) string {
	switch {
	case strings.HasSuffix(name, "ss"):
		return name + "es"
	case strings.HasSuffix(name, "s"):
		return name
	case strings.HasSuffix(name, "y") && !strings.HasSuffix(name, "ey"):
		return strings.TrimSuffix(name, "y") + "ies"
	}
	return name + "s"
}

// manifestOf leaves out what ties an object to the etcd that is discarded. An owner's uid would have it collected as garbage.
func manifestOf(o *object) tree {
	maps.DeleteFunc(o.meta.Annotations, func(key, _ string) bool {
		return hasPrefix(key, systemAnnotations...) ||
			hasPrefix(key, "kubectl.kubernetes.io/last-applied-configuration", "pv.kubernetes.io/bind-completed")
	})
	manifest := o.body
	if !strings.Contains(o.Kind, ".") {
		remove(manifest, "status")
	}
	switch o.Kind {
	case "Service":
		if text(manifest, "spec.clusterIP") != "None" {
			remove(manifest, "spec.clusterIP")
		}
	case "PersistentVolume":
		remove(manifest, "spec.claimRef.uid", "spec.claimRef.resourceVersion")
	case "ServiceAccount":
		forgetGeneratedSecrets(o)
	case "DaemonSet":
		remove(manifest, "spec.templateGeneration")
	case "ImageStream":
		for _, tag := range children(manifest, "spec.tags") {
			remove(tag, "generation")
		}
	case "Job":
		if get(manifest, "spec.manualSelector") != true {
			remove(manifest, "spec.selector", "spec.template.metadata.labels.controller-uid")
		}
	case "Pod":
		unbind(manifest)
	}
	kind, _, _ := strings.Cut(o.Kind, ".")
	manifest["apiVersion"] = o.apiVersion
	manifest["kind"] = kind
	manifest["metadata"] = metav1.ObjectMeta{Name: o.Name, Namespace: o.Namespace, Labels: o.meta.Labels, Annotations: o.meta.Annotations}
	return manifest
}

// unbind removes a pod's node and its service account's generated Secrets. The cluster assigns both again.
func unbind(pod tree) {
	generated := func(item tree) bool { return generatedSecret.MatchString(text(item, "name")) }
	remove(pod, "spec.nodeName")
	removeItems(pod, "spec.volumes", generated)
	removeItems(pod, "spec.imagePullSecrets", generated)
	for _, container := range slices.Concat(children(pod, "spec.containers"), children(pod, "spec.initContainers")) {
		removeItems(container, "volumeMounts", generated)
	}
}
