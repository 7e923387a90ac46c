package kube

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"
)

// requestWatch follows the certificate requests that are not settled. The API cannot select those, and
// each converted node adds two to the list.
type requestWatch struct {
	mu   sync.Mutex
	open map[string]SigningRequest
	// ended is done once open is no longer kept current.
	ended context.Context
}

// OpenRequests lists the certificate requests that are pending or still unsigned, by name. All callers
// share one list and one watch, so the answer may lag by a moment.
func (c *Client) OpenRequests(ctx context.Context) ([]SigningRequest, error) {
	if err := c.lockWatch(ctx); err != nil {
		return nil, err
	}
	defer func() { <-c.watching }()
	if c.requests == nil || c.requests.ended.Err() != nil {
		watch, err := c.watchRequests(ctx)
		if err != nil {
			return nil, err
		}
		c.requests = watch
	}
	w := c.requests
	w.mu.Lock()
	defer w.mu.Unlock()
	var open []SigningRequest
	for _, name := range slices.Sorted(maps.Keys(w.open)) {
		open = append(open, w.open[name])
	}
	return open, nil
}

func (c *Client) lockWatch(ctx context.Context) error {
	select {
	case c.watching <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Client) watchRequests(ctx context.Context) (*requestWatch, error) {
	all, version, err := listAt[SigningRequest](ctx, c, SigningRequests.In(""), nil)
	if err != nil {
		return nil, err
	}
	w := &requestWatch{open: map[string]SigningRequest{}}
	for _, request := range all {
		w.note(request, false)
	}
	// A master that has lost etcd keeps its watches open and silent. So none is trusted for long, and
	// a short list, which is cheap to read again, for least.
	life := min(3*time.Second+time.Duration(len(all))*10*time.Millisecond, 45*time.Second)
	var end context.CancelFunc
	w.ended, end = context.WithTimeout(context.WithoutCancel(ctx), life)
	servers := *c.servers.Load()
	server := servers[int(c.preferred.Load())%len(servers)]
	query := url.Values{"watch": {"true"}, "resourceVersion": {version}, "timeoutSeconds": {strconv.Itoa(int(life.Seconds()))}}
	path := SigningRequests.In("") + "?" + query.Encode()
	c.log.Printf("%s %s api GET %s: begun", time.Now().UTC().Format(time.RFC3339), server.name, path)
	go func() {
		defer end()
		w.follow(server, path)
	}()
	return w, nil
}

// follow returns at any failure, and the next caller lists again.
func (w *requestWatch) follow(server *Server, path string) {
	response, err := server.open(w.ended, http.MethodGet, path, "", nil)
	if err != nil {
		return
	}
	defer response.Body.Close()
	for events := json.NewDecoder(response.Body); response.StatusCode == http.StatusOK; {
		var event struct {
			Type   string
			Object SigningRequest
		}
		if events.Decode(&event) != nil || !slices.Contains([]string{"ADDED", "MODIFIED", "DELETED"}, event.Type) {
			return
		}
		w.note(event.Object, event.Type == "DELETED")
	}
}

func (w *requestWatch) note(request SigningRequest, deleted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open[request.Metadata.Name] = request; deleted || !request.Pending() && !request.Unsigned() {
		delete(w.open, request.Metadata.Name)
	}
}
