// Package templates renders the files that the upgrade to 3.10 puts on hosts
// and the objects that it puts into the API. It does no I/O.
//
// The sources are under files/. Scripts are constant: a value reaches one
// through its environment or a file, never through its text.
package templates

import (
	"fmt"
	"io/fs"

	"github.com/okdup/okdup/internal/release"
)

// File is a file for a host. It belongs to root.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// Object is an object for the API. Lists of them are in the order of creation.
type Object struct {
	APIVersion string
	Kind       string
	Namespace  string // empty if the kind has none
	Name       string
	JSON       []byte // the whole object
}

// Product is a value of openshift_deployment_type.
type Product = release.Product

// The products that can be upgraded.
const (
	Origin     = release.Origin
	Enterprise = release.Enterprise
)

// nodeUnit is the name of the node's unit and of its file in /etc/sysconfig.
func nodeUnit(p Product) (string, error) {
	switch p {
	case Origin:
		return "origin-node", nil
	case Enterprise:
		return "atomic-openshift-node", nil
	}
	return "", unknownProduct(p)
}

func unknownProduct(p Product) error {
	return fmt.Errorf("unknown product %q: use %s or %s", string(p), Origin, Enterprise)
}
