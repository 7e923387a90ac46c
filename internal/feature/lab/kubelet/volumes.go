package kubelet

import (
	"fmt"
	"path"
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

func (k *kubelet) podDir(p *pod) string {
	return path.Join(k.flags.Get("root-dir", "/var/lib/kubelet"), "pods", p.object.UID())
}

// makeEmptyDirs comes before any container starts, also for an application, which runs nothing here.
func (k *kubelet) makeEmptyDirs(p *pod) {
	for _, v := range p.spec.Volumes {
		if v.EmptyDir != nil {
			_, err := k.prepare(p, v)
			k.failed("MountVolume.SetUp failed for volume "+v.Name, err)
		}
	}
}

// mounts prepares the container's volumes on the host.
func (k *kubelet) mounts(p *pod, c *container) (mounts []vfs.Mount, err error) {
	for _, mount := range c.VolumeMounts {
		i := slices.IndexFunc(p.spec.Volumes, func(v volume) bool { return v.Name == mount.Name })
		if i < 0 {
			return nil, fmt.Errorf("cannot find volume %q to mount into container %q", mount.Name, c.Name)
		}
		v := p.spec.Volumes[i]
		source, err := k.prepare(p, v)
		if err != nil {
			return nil, fmt.Errorf("MountVolume.SetUp failed for volume %q: %w", v.Name, err)
		}
		// SELinux lets only a privileged container write to the host's own files.
		readOnly := mount.ReadOnly || v.HostPath != nil && !c.SecurityContext.Privileged
		mounts = append(mounts, vfs.Mount{Source: path.Join(source, mount.SubPath), Target: mount.MountPath, ReadOnly: readOnly})
	}
	if p.static || slices.ContainsFunc(mounts, func(m vfs.Mount) bool { return m.Target == serviceAccountDir }) {
		return mounts, nil
	}
	token := k.Store.Token(p.object.Namespace(), p.spec.ServiceAccountName)
	if token == "" || k.api == nil {
		return nil, fmt.Errorf("no API token found for service account %q", p.spec.ServiceAccountName)
	}
	dir := path.Join(k.podDir(p), "volumes", "kubernetes.io~secret", "token")
	err = k.fill(dir, map[string][]byte{"token": []byte(token), "ca.crt": k.api.CA, "namespace": []byte(p.object.Namespace())})
	return append(mounts, vfs.Mount{Source: dir, Target: serviceAccountDir, ReadOnly: true}), err
}

func (k *kubelet) prepare(p *pod, v volume) (string, error) {
	if v.HostPath != nil {
		return v.HostPath.Path, k.checkHostPath(v.HostPath.Path, v.HostPath.Type)
	}
	files := map[string][]byte{}
	switch namespace := p.object.Namespace(); {
	case v.ConfigMap != nil:
		source := k.Store.Get(apiserver.ConfigMaps, namespace, v.ConfigMap.Name)
		if source == nil {
			return "", fmt.Errorf("configmaps %q not found", v.ConfigMap.Name)
		}
		for name, text := range source.StringMap("data") {
			files[name] = []byte(text)
		}
	case v.Secret != nil:
		source := k.Store.Get(apiserver.Secrets, namespace, v.Secret.SecretName)
		if source == nil || source.Map("data").Decode(&files) != nil {
			return "", fmt.Errorf("secrets %q not found", v.Secret.SecretName)
		}
	}
	dir := path.Join(k.podDir(p), v.Folder())
	return dir, k.fill(dir, files)
}

func (k *kubelet) fill(dir string, files map[string][]byte) error {
	entries := []vfs.Entry{vfs.Dir(dir, 0o777)}
	for name, content := range files {
		entries = append(entries, vfs.File(path.Join(dir, name), 0o644, string(content)))
	}
	return k.p.FS.Put(entries...)
}

func (k *kubelet) checkHostPath(name, kind string) error {
	exists, isDir := k.p.FS.Exists(name), k.p.FS.IsDir(name)
	switch {
	case kind == "FileOrCreate" && !exists:
		return k.p.FS.WriteFile(name, nil, 0o644)
	case kind == "Directory" && !isDir, kind == "DirectoryOrCreate" && exists && !isDir:
		return fmt.Errorf("hostPath type check failed: %s is not a directory", name)
	case (kind == "File" || kind == "FileOrCreate" || kind == "Socket") && (!exists || isDir):
		return fmt.Errorf("hostPath type check failed: %s is not a file", name)
	}
	return nil
}
