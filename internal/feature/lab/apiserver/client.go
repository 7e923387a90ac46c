package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"
)

// Client writes to a store as one user. Its writes are defaulted, validated and
// admitted like those that come over HTTP, but not authorized.
type Client struct {
	// DefaultNodeSelector is the master's projectConfig.defaultNodeSelector.
	DefaultNodeSelector string

	store   *Store
	user    User
	release string // of the server that the write came through, if any
	// withoutPriorities says that this server has the gate PodPriority off.
	withoutPriorities bool
}

// As returns a client for a user.
func (s *Store) As(user User) *Client { return &Client{store: s, user: user} }

// write is one object on its way into the store.
type write struct {
	*Client
	resource    *Resource
	apiVersion  string // what the writer speaks, which decides some defaults and rules
	subresource string
	object, old Object
}

// Create stores a new object, whose kind and apiVersion choose the resource.
func (c *Client) Create(object Object) (Object, error) {
	r, err := resourceFor(object)
	if err != nil {
		return nil, err
	}
	return c.create(r, object.Str("apiVersion"), object.Clone())
}

func resourceFor(object Object) (*Resource, error) {
	if r := ResourceOf(object.Str("apiVersion"), object.Kind()); r != nil {
		return r, nil
	}
	return nil, badRequest("no kind %q is registered for version %q", object.Kind(), object.Str("apiVersion"))
}

// CreateAll creates the objects in a YAML text, in order.
func (c *Client) CreateAll(manifests string) error {
	objects, err := ParseObjects([]byte(manifests))
	if err != nil {
		return err
	}
	for _, object := range objects {
		if _, err := c.Create(object); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) create(r *Resource, apiVersion string, object Object) (Object, error) {
	if r.computed {
		return c.createInView(r, object)
	}
	if r == Services {
		c.store.admissions.Lock()
		defer c.store.admissions.Unlock()
	}
	if err := c.prepareNew(r, apiVersion, object); err != nil {
		return nil, err
	}
	if err := c.store.commit(Event{Type: Added, Resource: r, Object: object, User: c.user, Verb: "create"}, c.release); errors.Is(err, errChanged) {
		return nil, alreadyExists(r, object.Name())
	} else if err != nil {
		return nil, err
	}
	return object, nil
}

func (c *Client) prepareNew(r *Resource, apiVersion string, object Object) error {
	if versionOf(object) != "" {
		return errors.New("resourceVersion should not be set on objects to be created")
	}
	if err := conform(r, object, c.release); err != nil {
		return err
	}
	if prefix := object.Str("metadata", "generateName"); prefix != "" {
		for taken := object.Name() == ""; taken; taken = c.store.Get(r, object.Namespace(), object.Name()) != nil {
			object.Set(prefix[:min(len(prefix), 58)]+RandomSuffix(), "metadata", "name")
		}
	}
	if !r.Namespaced {
		object.Remove("metadata", "namespace")
	}
	if r.status && r != Nodes {
		object.Set(Object{}, "status")
	}
	for _, field := range systemFields {
		object.Remove("metadata", field)
	}
	object.Set(newUID(), "metadata", "uid")
	object.Set(Timestamp(time.Now()), "metadata", "creationTimestamp")
	if r.generation {
		object.Set(1, "metadata", "generation")
	}
	w := write{Client: c, resource: r, apiVersion: apiVersion, object: object}
	return w.prepare()
}

// systemFields is the metadata that only the server sets.
var systemFields = []string{"uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "generation", "resourceVersion"}

func (w *write) prepare() error {
	w.object["kind"], w.object["apiVersion"] = w.resource.Kind, w.resource.Versions[0]
	w.dropPriority()
	if w.subresource == "" {
		w.setDefaults()
	}
	if err := w.admit(); err != nil || w.subresource != "" {
		return err
	}
	return w.validate()
}

// Update changes everything but an object's status. The change is made on a
// copy, and made again if someone else wrote in between.
func (c *Client) Update(r *Resource, namespace, name string, change func(Object)) (Object, error) {
	return c.UpdateSubresource(r, namespace, name, "", change)
}

// UpdateStatus is Update for the status.
func (c *Client) UpdateStatus(r *Resource, namespace, name string, change func(Object)) (Object, error) {
	return c.UpdateSubresource(r, namespace, name, "status", change)
}

// UpdateSubresource is Update for a part with a door of its own: "status", a
// request's "approval" or a pod's "binding".
func (c *Client) UpdateSubresource(r *Resource, namespace, name, subresource string, change func(Object)) (Object, error) {
	return c.update(r, r.Versions[0], namespace, name, subresource, func(old Object) (Object, error) {
		object := old.Clone()
		change(object)
		if same(object, old) {
			return nil, nil
		}
		return object.Clone(), nil
	})
}

// update stores what next makes of the current object, which must be a private
// copy, or nil to leave it alone.
func (c *Client) update(r *Resource, apiVersion, namespace, name, subresource string, next func(old Object) (Object, error)) (Object, error) {
	if r.computed {
		return c.updateInView(r, namespace, name, next)
	}
	for {
		old := c.store.Get(r, namespace, name)
		if old == nil {
			return nil, notFound(r, name)
		}
		object, err := next(old)
		if err != nil {
			return nil, err
		} else if object == nil {
			return old, nil
		}
		w := write{c, r, apiVersion, subresource, object, c.decoded(r, old)}
		if err := w.inherit(); err != nil {
			return nil, err
		}
		if err := w.prepare(); err != nil {
			return nil, err
		}
		if r.generation && !same(w.object["spec"], w.old["spec"]) {
			w.object.Set(old.Int("metadata", "generation")+1, "metadata", "generation")
		}
		if same(w.object, old) {
			c.store.rewrite(r, old.Key(), c.release)
			return old, nil
		}
		if err := c.store.commit(Event{Type: Modified, Resource: r, Object: w.object, Old: old, User: c.user, Verb: "update", Subresource: subresource}, c.release); !errors.Is(err, errChanged) {
			return w.object, err
		}
	}
}

// same is reflect.DeepEqual, quicker for JSON's own types.
func same(a, b any) bool {
	switch first := a.(type) {
	case nil, string, bool, int64:
		return a == b
	case Object:
		second, ok := b.(Object)
		return ok && same(map[string]any(first), map[string]any(second))
	case map[string]any:
		second, ok := b.(map[string]any)
		return ok && (first == nil) == (second == nil) && maps.EqualFunc(first, second, same)
	case []any:
		second, ok := b.([]any)
		return ok && (first == nil) == (second == nil) && slices.EqualFunc(first, second, same)
	}
	return reflect.DeepEqual(a, b)
}

// inherit checks an update's preconditions and puts back whatever it may not change.
func (w *write) inherit() error {
	r, old, given := w.resource, w.old, w.object
	if err := conform(r, given, w.release); err != nil {
		return err
	}
	if given.Name() != old.Name() {
		return badRequest("the name of the object (%s) does not match the name on the URL (%s)", given.Name(), old.Name())
	}
	if version := versionOf(given); version != "" && version != versionOf(old) {
		return conflict(r, old.Name(), "the object has been modified; please apply your changes to the latest version and try again")
	} else if version == "" && needsVersion(r) {
		var found problems
		found.invalid("metadata.resourceVersion", 0, "must be specified for an update")
		return found.err(r, old.Name())
	}
	if err := checkUID(r, old, given.UID()); err != nil {
		return err
	}
	switch w.subresource {
	case "":
		if r.status {
			given.Set(old["status"], "status")
		}
		if r == CSRs {
			given.Set(old["spec"], "spec")
		}
	case "status":
		given.Set(old["spec"], "spec")
		if r == CSRs {
			given.Set(old.Get("status", "conditions"), "status", "conditions")
		}
	case "approval":
		w.object = old.Clone()
		for _, condition := range given.List("status", "conditions") {
			condition.setDefault(Timestamp(time.Now()), "lastUpdateTime")
		}
		w.object.Set(given.Get("status", "conditions"), "status", "conditions")
	case "binding":
		if node := old.Str("spec", "nodeName"); node != "" {
			return conflict(r, old.Name(), fmt.Sprintf("pod %s is already assigned to node %q", old.Name(), node))
		}
		w.object = old.Clone()
		w.object.Set(given.Str("spec", "nodeName"), "spec", "nodeName")
		w.object.SetCondition("PodScheduled", "True", "", "")
	}
	for _, field := range append([]string{"namespace"}, systemFields...) {
		w.object.Set(old.Get("metadata", field), "metadata", field)
	}
	return nil
}

// needsVersion names the exceptions to the rule that an update without a resourceVersion overwrites.
func needsVersion(r *Resource) bool {
	return slices.Contains([]*Resource{DisruptionBudgets, APIServices, DeploymentConfigs, ImageStreams, Templates, Routes}, r)
}

func checkUID(r *Resource, object Object, uid string) error {
	if uid == "" || uid == object.UID() {
		return nil
	}
	return conflict(r, object.Name(), fmt.Sprintf("Precondition failed: UID in precondition: %s, UID in object meta: %s", uid, object.UID()))
}

// RandomSuffix returns the five characters that follow a generateName.
func RandomSuffix() string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	suffix := make([]byte, 5)
	for i := range suffix {
		suffix[i] = alphabet[rand.N(len(alphabet))]
	}
	return string(suffix)
}

func newUID() string {
	return fmt.Sprintf("%08x-%04x-11e8-%04x-%012x", rand.Uint32(), rand.N(1<<16), 1<<15|rand.N(1<<14), rand.N(int64(1)<<48))
}
