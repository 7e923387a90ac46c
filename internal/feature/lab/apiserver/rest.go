package apiserver

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// maxBody is about what etcd takes in one request.
const maxBody = 3 << 20

// call is one request for a resource. Its dryRun parameter is never read: these
// releases do not know it, so the write really happens.
type call struct {
	Access
	apiVersion string
	rest       string // the path after the subresource

	server  *Server
	client  *Client
	writer  http.ResponseWriter
	request *http.Request
}

func route(method, path string) (*call, bool) {
	c := &call{}
	parts := strings.Split(path[1:], "/")
	root := parts[0]
	switch {
	case len(parts) > 2 && (root == "api" || root == "oapi") && parts[1] == "v1":
		c.apiVersion, parts = "v1", parts[2:]
	case len(parts) > 3 && root == "apis":
		c.apiVersion, parts = parts[1]+"/"+parts[2], parts[3:]
	default:
		return nil, false
	}
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" {
		c.Namespace, parts = parts[1], parts[2:]
	}
	for _, r := range resources {
		// Constraints began in Kubernetes' own group, and are still served there too.
		if r.Name == parts[0] && slices.Contains(r.Versions, c.apiVersion) && (root == "apis" || r.openShift == (root == "oapi") || r == SCCs) {
			c.Resource = r
		}
	}
	parts = append(parts, "", "")
	c.Name, c.Subresource, c.rest = parts[1], parts[2], strings.Trim(strings.Join(parts[3:], "/"), "/")
	c.Verb = map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}[method]
	if c.Resource == nil || c.rest != "" && c.Subresource != "proxy" {
		return nil, false
	}
	if c.Resource.Namespaced {
		return c, c.Namespace != "" || c.Name == ""
	}
	return c, c.Namespace == ""
}

func (c *call) serve() error {
	if c.Verb == "get" && c.Name == "" {
		c.Verb = "list"
		if watch, _ := strconv.ParseBool(c.request.URL.Query().Get("watch")); watch {
			c.Verb = "watch"
		}
	}
	user := c.client.user
	if c.Resource == Users && c.Name == "~" && c.Verb == "get" && user.in(authenticated) {
		return c.reply(http.StatusOK, stock(Users, "", user.Name, Object{"groups": user.Groups}), nil)
	}
	if !c.server.store.Authorize(user, c.Access) {
		scope := "at the cluster scope"
		if c.Namespace != "" {
			scope = fmt.Sprintf("in the namespace %q", c.Namespace)
		}
		return forbidden(c.Resource, c.Name, "User %q cannot %s %s %s", user.Name, c.Verb, c.path(), scope)
	}
	switch subresource := c.path(); {
	case subresource == "pods/eviction":
		return c.only("create", c.evict)
	case subresource == "pods/exec":
		return c.only("create", c.exec)
	case subresource == "deploymentconfigs/instantiate":
		return c.only("create", c.instantiate)
	case subresource == "nodes/proxy" && c.rest == "healthz":
		return c.only("get", c.probeKubelet)
	case subresource == "certificatesigningrequests/approval":
		return c.only("update", c.put)
	case c.Subresource != "" && (c.Subresource != "status" || !c.Resource.status):
		return errNoSuchPath
	case c.Verb == "list":
		return c.list()
	case c.Verb == "watch":
		return c.watch()
	case c.Name == "" && (c.Namespace != "" || !c.Resource.Namespaced):
		return c.only("create", c.post)
	case c.Name == "":
		return errMethod
	case c.Verb == "get":
		return c.get()
	case c.Verb == "update":
		return c.put()
	case c.Verb == "patch":
		return c.patch()
	case c.Subresource == "":
		return c.only("delete", c.delete)
	}
	return errMethod
}

func (c *call) only(verb string, serve func() error) error {
	if c.Verb != verb {
		return errMethod
	}
	return serve()
}

// present returns an object as the requested version shows it. Only its top level is a copy.
func (c *call) present(stored Object) Object {
	stored = c.client.decoded(c.Resource, stored)
	object := maps.Clone(stored)
	object["apiVersion"] = c.apiVersion
	meta := maps.Clone(stored.Map("metadata"))
	meta["selfLink"] = c.Resource.Path(c.apiVersion, stored.Namespace(), stored.Name())
	object["metadata"] = map[string]any(meta)
	if c.Resource == DaemonSets && c.apiVersion != DaemonSets.Versions[0] {
		spec := maps.Clone(stored.Map("spec"))
		delete(spec, "templateGeneration")
		object["spec"] = map[string]any(spec)
	}
	return object
}

func (c *call) reply(code int, object Object, err error) error {
	if err == nil {
		respond(c.writer, code, c.present(object))
	}
	return err
}

func (c *call) succeed(code int, details Object) error {
	respond(c.writer, code, Object{"kind": "Status", "apiVersion": "v1", "metadata": Object{}, "status": "Success", "code": code, "details": details})
	return nil
}

func (c *call) body() (data []byte, mediaType string, err error) {
	if data, err = io.ReadAll(http.MaxBytesReader(c.writer, c.request.Body, maxBody)); err != nil {
		return nil, "", badRequest("%v", err)
	}
	mediaType, _, _ = mime.ParseMediaType(c.request.Header.Get("Content-Type")) // a bad one counts as none
	return data, mediaType, nil
}

func unsupportedMedia(accepted string) error {
	return &StatusError{Code: http.StatusUnsupportedMediaType, Reason: "UnsupportedMediaType",
		Message: "the body of the request was in an unknown format - accepted media types include: " + accepted}
}

// decode reads the request's object, which is nil if there is no body.
func (c *call) decode() (Object, error) {
	data, mediaType, err := c.body()
	if err != nil || len(data) == 0 {
		return nil, err
	}
	if mediaType == "application/yaml" {
		data, err = yaml.YAMLToJSON(data)
	} else if mediaType != "" && mediaType != "application/json" {
		return nil, unsupportedMedia("application/json, application/yaml")
	}
	object, parseErr := ParseJSON(data)
	if err = errors.Join(err, parseErr); err != nil {
		return nil, badRequest("the object provided is unrecognized: %v", err)
	}
	return object, nil
}

// object reads the request's object and checks it against the URL.
func (c *call) object() (Object, error) {
	object, err := c.decode()
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, badRequest("the request has no object")
	}
	if kind := object.Kind(); kind != "" && kind != c.Resource.Kind {
		return nil, badRequest("%s cannot be handled as a %s", kind, c.Resource.Kind)
	}
	if version := object.Str("apiVersion"); version != "" && version != c.apiVersion {
		return nil, badRequest("the API version in the data (%s) does not match the expected API version (%s)", version, c.apiVersion)
	}
	if c.Resource.Namespaced {
		if object.setDefault(c.Namespace, "metadata", "namespace"); object.Namespace() != c.Namespace {
			return nil, badRequest("the namespace of the provided object does not match the namespace sent on the request")
		}
	}
	return object, nil
}

func (c *call) get() error {
	object := c.server.store.read(c.Resource, c.Namespace, c.Name)
	if object == nil {
		return notFound(c.Resource, c.Name)
	}
	return c.reply(http.StatusOK, object, nil)
}

func (c *call) post() error {
	object, err := c.object()
	if err != nil {
		return err
	}
	created, err := c.client.create(c.Resource, c.apiVersion, object)
	return c.reply(http.StatusCreated, created, err)
}

func (c *call) put() error {
	object, err := c.object()
	if err != nil {
		return err
	}
	updated, err := c.client.update(c.Resource, c.apiVersion, c.Namespace, c.Name, c.Subresource, func(Object) (Object, error) {
		return object.Clone(), nil
	})
	return c.reply(http.StatusOK, updated, err)
}

func (c *call) patch() error {
	data, mediaType, err := c.body()
	if err != nil {
		return err
	}
	apply, err := parsePatch(mediaType, data)
	if err != nil {
		return err
	}
	updated, err := c.client.update(c.Resource, c.apiVersion, c.Namespace, c.Name, c.Subresource, func(old Object) (Object, error) {
		return apply(c.present(old).Clone())
	})
	return c.reply(http.StatusOK, updated, err)
}

func deleteOptions(given Object) DeleteOptions {
	return DeleteOptions{
		Now:          given["gracePeriodSeconds"] == int64(0),
		GraceSeconds: given.Int("gracePeriodSeconds"),
		UID:          given.Str("preconditions", "uid"),
		Orphan:       given.Str("propagationPolicy") == "Orphan" || given.Bool("orphanDependents"),
	}
}

func (c *call) delete() error {
	given, err := c.decode()
	if err != nil {
		return err
	}
	if given == nil {
		given = Object{}
		query := c.request.URL.Query()
		if seconds, err := strconv.Atoi(query.Get("gracePeriodSeconds")); err == nil {
			given.Set(seconds, "gracePeriodSeconds")
		}
		given.setDefault(query.Get("propagationPolicy"), "propagationPolicy")
	}
	options := deleteOptions(given)
	options.Now = options.Now && c.Resource == Pods
	// Unless told otherwise, the old workload APIs leave an object's pods running.
	if given.Str("propagationPolicy") == "" && given["orphanDependents"] == nil {
		options.Orphan = c.Resource == ReplicationControllers || c.Resource == Jobs ||
			c.Resource.generation && slices.Contains([]string{"extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"}, c.apiVersion)
	}
	object, err := c.client.delete(c.Resource, c.Namespace, c.Name, "delete", options)
	if err != nil || c.Resource == Pods || c.Resource == Namespaces {
		return c.reply(http.StatusOK, object, err)
	}
	return c.succeed(http.StatusOK, Object{"name": c.Name, "kind": c.Resource.Name, "uid": object.UID()})
}

func (c *call) evict() error {
	eviction, err := c.decode()
	if err != nil {
		return err
	}
	if version := eviction.Str("apiVersion"); version != "policy/v1beta1" || eviction.Kind() != "Eviction" {
		return badRequest("no kind %q is registered for version %q", eviction.Kind(), version)
	}
	if eviction.Name() == "" {
		return badRequest("Name parameter required.")
	}
	options := deleteOptions(eviction.Map("deleteOptions"))
	// With no deleteOptions at all, the pod gets no grace period.
	options.Now = options.Now || eviction.Map("deleteOptions") == nil
	if err := c.client.Evict(c.Namespace, eviction.Name(), options); err != nil {
		return err
	}
	return c.succeed(http.StatusCreated, nil)
}

// instantiate starts a rollout of a DeploymentConfig, as "oc rollout latest" does.
func (c *call) instantiate() error {
	request, err := c.decode()
	if err != nil {
		return err
	}
	if request.Kind() != "DeploymentRequest" || request.Str("name") != c.Name {
		return badRequest("the body must be a DeploymentRequest for %q", c.Name)
	}
	if !request.Bool("force") {
		return c.get()
	}
	config, err := c.client.UpdateStatus(DeploymentConfigs, c.Namespace, c.Name, func(config Object) {
		config.Set(config.Int("status", "latestVersion")+1, "status", "latestVersion")
	})
	return c.reply(http.StatusCreated, config, err)
}

func (c *call) probeKubelet() error {
	node := c.server.store.Get(Nodes, "", c.Name)
	if node == nil {
		return notFound(Nodes, c.Name)
	}
	err := errors.New("connection refused")
	if probe := c.server.config.KubeletHealth; probe != nil {
		err = probe(node)
	}
	c.writer.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if err != nil {
		c.writer.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprintf(c.writer, "Error: '%v'\nTrying to reach: 'https://%s:10250/healthz'", err, c.Name)
	} else {
		fmt.Fprint(c.writer, "ok")
	}
	return nil //nolint:nilerr // the proxy has answered in plain text
}
