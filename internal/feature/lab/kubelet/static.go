package kubelet

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const (
	mirrorAnnotation = "kubernetes.io/config.mirror"
	sourceAnnotation = "kubernetes.io/config.source"
)

// manifest remembers what a file's content parsed to.
type manifest struct {
	content string
	pod     apiserver.Object
}

// staticPods reads every file in the manifest folder but dot-files, whatever its name ends in.
func (k *kubelet) staticPods() (pods []apiserver.Object) {
	dir := k.flags.Get("pod-manifest-path", "")
	if dir == "" {
		return nil
	}
	entries, err := k.p.FS.ReadDir(dir)
	k.failed("Unable to read manifest path", err)
	known := map[string]manifest{}
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		content, err := k.p.FS.ReadFile(file)
		if strings.HasPrefix(entry.Name(), ".") || err != nil {
			continue
		}
		m, seen := k.manifests[file]
		if !seen || m.content != string(content) {
			m.content = string(content)
			m.pod, err = parseStatic(content, k.name, k.release)
			k.failed("Can't process manifest file "+file, err)
		}
		known[file] = m
		if m.pod != nil && !slices.ContainsFunc(pods, func(other apiserver.Object) bool { return other.Key() == m.pod.Key() }) {
			pods = append(pods, m.pod)
		}
	}
	k.manifests = known
	return pods
}

func parseStatic(content []byte, node, release string) (apiserver.Object, error) {
	objects, err := apiserver.ParseObjects(content)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 || objects[0].Kind() != "Pod" || objects[0].Name() == "" || len(objects[0].List("spec", "containers")) == 0 {
		return nil, errors.New("invalid pod: a Pod with a name and a container is required")
	}
	pod := objects[0].Clone()
	if err := pod.Map("spec").Decode(&podSpec{}); err != nil {
		return nil, err
	}
	pod.Set(pod.Name()+"-"+node, "metadata", "name")
	pod.Set(cmp.Or(pod.Namespace(), "default"), "metadata", "namespace")
	pod.Set("file", "metadata", "annotations", sourceAnnotation)
	pod.Set(node, "spec", "nodeName")
	identify(pod, release)
	return pod, nil
}

// identify gives a static pod its UID. The real hash covers every field that the kubelet's release has, set or
// not, so a kubelet of another release takes each static pod for a new one, and restarts it.
func identify(pod apiserver.Object, release string) {
	hash := fmt.Sprintf("%.16x", sha256.Sum256(append(pod.JSON(), release...)))
	pod.Set(hash, "metadata", "uid")
	pod.Set(hash, "metadata", "annotations", "kubernetes.io/config.hash")
}

// syncMirrors makes the API show the static pods, and nothing that is left of earlier ones.
func (k *kubelet) syncMirrors(static, inAPI []apiserver.Object) {
	mirrored := map[string]bool{}
	for _, mirror := range inAPI {
		hash := mirror.Annotation(mirrorAnnotation)
		switch {
		case hash == "":
		case !mirror.Terminating() && slices.ContainsFunc(static, func(p apiserver.Object) bool { return p.UID() == hash }):
			mirrored[hash] = true
		default:
			k.finishDeletion(mirror)
		}
	}
	for _, pod := range static {
		if !mirrored[pod.UID()] {
			mirror := pod.Clone()
			mirror.Remove("metadata", "uid")
			mirror.Set(pod.UID(), "metadata", "annotations", mirrorAnnotation)
			_, err := k.writer.Create(mirror)
			k.failed("Failed creating a mirror pod for "+pod.Name(), err)
		}
	}
}

func (k *kubelet) finishDeletion(pod apiserver.Object) {
	if err := k.writer.Delete(apiserver.Pods, pod.Namespace(), pod.Name(), apiserver.DeleteOptions{Now: true, UID: pod.UID()}); !apiserver.IsNotFound(err) {
		k.failed("Failed to delete pod "+pod.Key(), err)
	}
}
