package oc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// session is one run: its global flags and, once it needs one, its connection.
type session struct {
	Process
	ctx context.Context

	configFlag, contextFlag, namespaceFlag, serverFlag, tokenFlag, timeoutFlag string

	client           *http.Client
	cluster          pki.Cluster
	server, token    string
	contextNamespace string
}

// globalFlags all take a value. These releases have --config, and no --kubeconfig.
func (s *session) globalFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("oc", pflag.ContinueOnError)
	flags.StringVar(&s.configFlag, "config", "", "the kubeconfig")
	flags.StringVar(&s.contextFlag, "context", "", "the kubeconfig's context")
	flags.StringVarP(&s.namespaceFlag, "namespace", "n", "", "the namespace")
	flags.StringVar(&s.serverFlag, "server", "", "the API's URL")
	flags.StringVar(&s.tokenFlag, "token", "", "a bearer token")
	flags.StringVar(&s.timeoutFlag, "request-timeout", "0", "how long one request may take")
	flags.Int("loglevel", 0, "accepted; the lab's oc does not log")
	return flags
}

func (s *session) configPath() string {
	if s.Getenv == nil {
		return s.configFlag
	}
	return cmp.Or(s.configFlag, s.Getenv("KUBECONFIG"), path.Join(cmp.Or(s.Getenv("HOME"), "/root"), ".kube/config"))
}

// loadConfig treats a missing file as empty, unless --config names it and it is only to be read.
func (s *session) loadConfig(toChange bool) (*pki.Kubeconfig, error) {
	data, err := s.Files.ReadFile(s.configPath())
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || s.configFlag != "" && !toChange) {
		return nil, err
	}
	config, err := pki.ParseKubeconfig(data)
	if err != nil {
		return nil, fmt.Errorf("loading config file %q: %w", s.configPath(), err)
	}
	if !toChange {
		config.CurrentContext = cmp.Or(s.contextFlag, config.CurrentContext)
	}
	return config, nil
}

func (s *session) flatten(config *pki.Kubeconfig) error {
	return config.Flatten(path.Dir(s.configPath()), s.Files.ReadFile)
}

// minify drops all but the current context, its cluster and its user.
func minify(config *pki.Kubeconfig) error {
	if config.CurrentContext == "" {
		return errors.New("missing or incomplete configuration info: there is no current context")
	}
	cluster, user, current, err := config.Current()
	config.Clusters = []pki.NamedCluster{{Name: current.Cluster, Cluster: cluster}}
	config.Users = []pki.NamedUser{{Name: current.User, User: user}}
	config.Contexts = []pki.NamedContext{{Name: config.CurrentContext, Context: current}}
	return err
}

func (s *session) connect() error {
	if s.client != nil {
		return nil
	}
	timeout, err := time.ParseDuration(s.timeoutFlag)
	if seconds, notNumber := strconv.Atoi(s.timeoutFlag); notNumber == nil {
		timeout = time.Duration(seconds) * time.Second
	} else if err != nil {
		return fmt.Errorf("invalid timeout value %q: give a number and a unit, such as 10s", s.timeoutFlag)
	}
	config, err := s.loadConfig(false)
	if err != nil {
		return err
	}
	if err := minify(config); err != nil {
		return err
	}
	if err := s.flatten(config); err != nil {
		return err
	}
	cluster, user := &config.Clusters[0].Cluster, &config.Users[0].User
	cluster.Server, user.Token = cmp.Or(s.serverFlag, cluster.Server), cmp.Or(s.tokenFlag, user.Token)
	if s.client, s.server, err = config.Client(s.Dial); err != nil {
		return err
	}
	s.client.Timeout = timeout
	s.cluster, s.token, s.contextNamespace = *cluster, user.Token, config.Contexts[0].Context.Namespace
	return nil
}

func (s *session) close() {
	if s.client != nil {
		s.client.CloseIdleConnections()
	}
}

// connected wraps a command that needs the server, and so knows its namespace.
func (s *session) connected(run func(args []string) error) func([]string) error {
	return func(args []string) error {
		if err := s.connect(); err != nil {
			return err
		}
		return run(args)
	}
}

func (s *session) namespace() string { return cmp.Or(s.namespaceFlag, s.contextNamespace, "default") }

func (s *session) raw(method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(s.ctx, method, s.server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, */*")
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("unable to connect to the server: %w", err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return data, err
	}
	status := &api.StatusError{Code: response.StatusCode}
	if json.Unmarshal(data, status) != nil || status.Message == "" {
		status.Message = fmt.Sprintf("%s: %s", response.Status, bytes.TrimSpace(data))
	}
	return nil, status
}

func (s *session) do(method, path string, body api.Object) (api.Object, error) {
	var data []byte
	if body != nil {
		data = body.JSON()
	}
	data, err := s.raw(method, path, data)
	if err != nil {
		return nil, err
	}
	return api.ParseJSON(data)
}

func (s *session) get(r *api.Resource, namespace, name string) (api.Object, error) {
	return s.do(http.MethodGet, r.Path(r.Versions[0], namespace, url.PathEscape(name)), nil)
}

func (s *session) list(r *api.Resource, namespace string, query url.Values) ([]api.Object, error) {
	var objects []api.Object
	query.Set("limit", "500")
	for {
		page, err := s.do(http.MethodGet, r.Path(r.Versions[0], namespace, "")+"?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		for _, item := range page.List("items") {
			item["apiVersion"], item["kind"] = r.Versions[0], r.Kind
			objects = append(objects, item)
		}
		if query.Set("continue", page.Str("metadata", "continue")); query.Get("continue") == "" {
			return objects, nil
		}
	}
}

// resourceOf is for objects already known to be of a served kind.
func resourceOf(object api.Object) *api.Resource {
	return api.ResourceOf(object.Str("apiVersion"), object.Kind())
}

func pathOf(object api.Object) string {
	return resourceOf(object).Path(object.Str("apiVersion"), object.Namespace(), url.PathEscape(object.Name()))
}

func (s *session) post(object api.Object) error {
	_, err := s.do(http.MethodPost, resourceOf(object).Path(object.Str("apiVersion"), object.Namespace(), ""), object)
	return err
}

// change writes back a changed object, starting again from the server's if someone else got there first.
func (s *session) change(object api.Object, subresource string, edit func(api.Object)) (api.Object, error) {
	for attempt := 1; ; attempt++ {
		edit(object)
		written, err := s.do(http.MethodPut, pathOf(object)+subresource, object)
		if !api.IsConflict(err) || attempt == 10 {
			return written, err
		}
		if object, err = s.do(http.MethodGet, pathOf(object), nil); err != nil {
			return nil, err
		}
	}
}
