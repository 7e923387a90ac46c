//go:build linux

package master

import (
	"bufio"
	"io"
	"net/http"
	"strings"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
)

// OpenShift's objects are kept as custom resources of their own groups, so they are in the real etcd,
// in its snapshots, and under real RBAC. Kubernetes 1.9 counts no generations for those, so the
// number is kept in this field of the status.
const generationField = "storedGeneration"

func custom(r *api.Resource) bool { return r.OpenShift() && r.Stored() }

func definitionOf(r *api.Resource) api.Object {
	scope := "Cluster"
	if r.Namespaced {
		scope = "Namespaced"
	}
	return api.Object{
		"apiVersion": "apiextensions.k8s.io/v1beta1", "kind": "CustomResourceDefinition", "metadata": api.Object{"name": r.String()},
		"spec": api.Object{"group": r.Group(), "version": "v1", "scope": scope, "names": api.Object{"plural": r.Name, "kind": r.Kind}},
	}
}

// fromStorage undoes what storage and Kubernetes 1.9 did to a custom resource.
func fromStorage(object api.Object) api.Object {
	if object == nil || !strings.Contains(object.Str("apiVersion"), ".openshift.io/") {
		return object
	}
	object.Set(object.Get("status", generationField), "metadata", "generation")
	object.Remove("status", generationField)
	for field, value := range object.Map("metadata") {
		if value == nil || value == "" {
			object.Remove("metadata", field)
		}
	}
	return object
}

// storage is kube-apiserver as the origin of the replica that serves one request.
type storage struct{ kubeapi.Origin }

func (s storage) Get(r *api.Resource, namespace, name string) (api.Object, error) {
	object, err := s.Origin.Get(r, namespace, name)
	return fromStorage(object), err
}

func (s storage) Write(event api.Event) (api.Object, error) {
	if custom(event.Resource) {
		event.Object, event.Subresource = event.Object.Clone(), ""
		if generation := event.Object.Get("metadata", "generation"); generation != nil {
			event.Object.Set(generation, "status", generationField)
		}
		event.Object.Remove("metadata", "generation")
	}
	object, err := s.Origin.Write(event)
	return fromStorage(object), err
}

// load gives the replica the objects that a request is about.
func (s storage) load(replica *api.Store, access api.Access) error {
	r := access.Resource.Source()
	var objects []api.Object
	var err error
	if access.Name == "" && access.Verb == "create" && r != api.ImageStreams {
		return nil
	} else if access.Name == "" || access.Resource == api.ImageStreamTags {
		var version string
		objects, version, err = s.Client.ListAt(s.Context, r, kubeapi.Path(r, access.Namespace, ""))
		replica.Reach(version)
	} else {
		objects = make([]api.Object, 1)
		objects[0], err = s.Client.Get(s.Context, r, access.Namespace, access.Name)
	}
	if err != nil {
		return err
	}
	for _, object := range objects {
		replica.Mirror(api.Added, r, fromStorage(object))
	}
	return nil
}

// convertWatch applies fromStorage to each event of a watch.
func convertWatch(response *http.Response) {
	stored := response.Body
	reader, writer := io.Pipe()
	response.Body = reader
	go func() {
		defer stored.Close()
		lines := bufio.NewReader(stored)
		for {
			line, err := lines.ReadBytes('\n')
			var event api.Object
			if err == nil {
				event, err = api.ParseJSON(line)
			}
			if err == nil {
				fromStorage(event.Map("object"))
				_, err = writer.Write(append(event.JSON(), '\n'))
			}
			if err != nil {
				writer.CloseWithError(err)
				return
			}
		}
	}()
}
