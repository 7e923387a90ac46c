package kubeapi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// Origin lets a replica of the built-in lab's store write through a client.
type Origin struct {
	Context context.Context
	Client  *Client
}

// Get returns nil if there is no such object.
func (o Origin) Get(r *api.Resource, namespace, name string) (api.Object, error) {
	object, err := o.Client.Get(o.Context, r, namespace, name)
	if api.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Write makes the request that the event describes.
func (o Origin) Write(event api.Event) (api.Object, error) {
	object := event.Object
	path := Path(event.Resource, object.Namespace(), object.Name())
	switch event.Type {
	case api.Added:
		return o.Client.Create(o.Context, object)
	case api.Deleted:
		return o.Client.Do(o.Context, http.MethodDelete, path, DeleteOptions(object, nil))
	}
	return o.Client.Do(o.Context, http.MethodPut, strings.TrimSuffix(path+"/"+event.Subresource, "/"), object)
}

// DeleteOptions delete that very object and no later one of its name. A nil grace leaves the object's own.
func DeleteOptions(object api.Object, grace *int) api.Object {
	return api.Object{"apiVersion": "v1", "kind": "DeleteOptions", "gracePeriodSeconds": grace, "preconditions": api.Object{"uid": object.UID()}}
}

// Load fills a replica with the present objects of some resources.
func (c *Client) Load(ctx context.Context, replica *api.Store, resources ...*api.Resource) error {
	for _, r := range resources {
		objects, err := c.List(ctx, r, "")
		if err != nil {
			return err
		}
		for _, object := range objects {
			replica.Mirror(api.Added, r, object)
		}
	}
	return nil
}

// Feed keeps one resource of a replica up to date.
type Feed struct{ listed atomic.Bool }

// Listed says whether the replica has been filled at least once.
func (f *Feed) Listed() bool { return f.listed.Load() }

// Follow lists and watches the objects that match a field selector, again after each failure, until ctx ends.
func (c *Client) Follow(ctx context.Context, replica *api.Store, r *api.Resource, selector string, report func(error)) *Feed {
	feed := &Feed{}
	go func() {
		for ctx.Err() == nil {
			if err := c.follow(ctx, replica, r, selector, feed); err != nil && ctx.Err() == nil {
				report(err)
			}
			time.Sleep(time.Second)
		}
	}()
	return feed
}

func (c *Client) follow(ctx context.Context, replica *api.Store, r *api.Resource, selector string, feed *Feed) error {
	path := Path(r, "", "") + "?fieldSelector=" + url.QueryEscape(selector)
	gone := map[string]api.Object{}
	for _, object := range replica.List(r, "") {
		gone[object.Key()] = object
	}
	// Kubernetes' reflectors list from the API's cache.
	objects, version, err := c.ListAt(ctx, r, path+"&resourceVersion=0")
	if err != nil {
		return err
	}
	for _, object := range objects {
		delete(gone, object.Key())
		replica.Mirror(api.Added, r, object)
	}
	for _, object := range gone {
		replica.Mirror(api.Deleted, r, object)
	}
	feed.listed.Store(true)

	stream, err := c.open(ctx, http.MethodGet, path+"&watch=true&timeoutSeconds=120&resourceVersion="+version, "application/json", nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   api.EventType
			Object api.Object
		}
		switch err := events.Decode(&event); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case event.Type == "ERROR":
			return errors.New(event.Object.Str("message"))
		}
		replica.Mirror(event.Type, r, event.Object.Clone())
	}
}
