package facts

import (
	"path"
	"slices"

	"github.com/okdup/okdup/internal/yamledit"
)

// fileKeys are the keys by which a webhook's kubeconfig, or an admission plug-in's own file, names another file.
var fileKeys = []string{"certificate-authority", "client-certificate", "client-key", "tokenFile", "kubeConfigFile"}

// NestedReference is a file that is named in one of the files which master-config.yaml names.
type NestedReference struct {
	Holder string
	Key    yamledit.Path
	Path   string
}

// LostReferences lists the nested references that would break in the master's pods: the file is not mounted, or its
// path is relative to a Holder that is copied elsewhere.
func (h *Host) LostReferences() []NestedReference {
	var lost []NestedReference
	moves := h.Moves()
	for _, reference := range h.ControlPlane.References() {
		holder, err := yamledit.Parse(h.Files[reference.Path].Content)
		if err != nil {
			continue // most are certificates and keys
		}
		isCopied := slices.ContainsFunc(moves, func(move Move) bool { return move.Path == reference.Path })
		holder.EachString(func(key yamledit.Path, value string) {
			if value == "" || !slices.Contains(fileKeys, key[len(key)-1]) {
				return
			}
			file := resolve(path.Dir(reference.Path), value)
			if !SeenByPods(file) || isCopied && !path.IsAbs(value) {
				lost = append(lost, NestedReference{Holder: reference.Path, Key: key, Path: file})
			}
		})
	}
	return lost
}
