// Package controller simulates the controllers process of a master. Every
// controller reacts to the store's events and looks only at what they touch.
package controller

import (
	"sync"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// Config is what the controllers take from master-config.yaml.
type Config struct {
	Signer              *pki.CA       // nil leaves approved requests without a certificate
	SigningDuration     time.Duration // zero is a year
	RootCA              []byte        // the ca.crt of token secrets
	DefaultNodeSelector string
	OnlyOpenShift       bool   // leave out Kubernetes' own controllers, and the SDN's
	DaemonSetVersion    string // the apiVersion by which pods name their DaemonSet; empty is the stored one
	DaemonsMustFit      bool   // as in 3.9, which makes no exception for OpenShift's critical pods
	DropsFinalizer      bool   // as in 3.11, which leaves no project with OpenShift's finalizer
}

// A controller turns events into tasks. At start it sees every object as Added.
type controller func(api.Event)

func kubernetesControllers(m *Manager) []controller {
	return []controller{
		namespaceController(m), tokenController(m), garbageCollector(m), certificateController(m),
		daemonSetController(m), deploymentController(m), replicaController(m), scheduler(m), disruptionController(m),
	}
}

func openShiftControllers(m *Manager) []controller {
	return []controller{imageController(m), deploymentConfigController(m)}
}

// job is a kind of work; a task is that work on one object, and for some jobs one node.
type job struct{ run func(task) error }

type task struct {
	job                   *job
	namespace, name, node string
}

func (j *job) on(object api.Object) task {
	return task{job: j, namespace: object.Namespace(), name: object.Name()}
}

// Manager runs the controllers, all on one goroutine.
type Manager struct {
	store  *api.Store
	client *api.Client
	config Config

	controllers []controller
	events      *api.Subscription
	queue       []task
	queued      map[task]bool
	refused     map[task]bool // failed, and waiting for a change that might let them through
	timers      map[task]*time.Timer

	due     chan task
	settled chan struct{}
	stop    func()
	stopped chan struct{} // closed when asked to stop
	done    chan struct{}
}

// Start runs the controllers on a store until Stop.
func Start(store *api.Store, config Config) *Manager {
	m := &Manager{
		store: store, config: config, events: store.Watch(),
		// The controllers hold no constraint of their own, so their pods depend on their service accounts'.
		client: store.As(api.ServiceAccountUser("openshift-infra", "controllers")),
		queued: map[task]bool{}, refused: map[task]bool{}, timers: map[task]*time.Timer{},
		due: make(chan task), settled: make(chan struct{}), stopped: make(chan struct{}), done: make(chan struct{}),
	}
	m.client.DefaultNodeSelector = config.DefaultNodeSelector
	m.stop = sync.OnceFunc(func() { close(m.stopped) })
	if m.controllers = openShiftControllers(m); !config.OnlyOpenShift {
		m.controllers = append(m.controllers, kubernetesControllers(m)...)
		m.controllers = append(m.controllers, subnetController(m))
	}
	if config.DropsFinalizer {
		m.controllers = append(m.controllers, finalizerController(m))
	}
	go m.run()
	return m
}

// Stop returns when the controllers have made their last write.
func (m *Manager) Stop() {
	m.stop()
	<-m.done
}

// Settle returns when the controllers have dealt with every earlier write, and with their own.
func (m *Manager) Settle() {
	// The first answer may have been waiting since before the last write.
	for range 2 {
		select {
		case <-m.settled:
		case <-m.done:
		}
	}
}

func (m *Manager) run() {
	defer close(m.done)
	defer m.events.Close()
	defer func() {
		for _, timer := range m.timers {
			timer.Stop()
		}
	}()
	for _, r := range api.Resources() {
		for _, object := range m.store.List(r, "") {
			m.observe(api.Event{Type: api.Added, Resource: r, Object: object})
		}
	}
	for m.work() {
		select {
		case <-m.events.Wake():
		case m.settled <- struct{}{}:
		case t := <-m.due:
			delete(m.timers, t)
			m.enqueue(t)
		case <-m.stopped:
		}
	}
}

// work goes on until there is none left, and reports false if it was stopped.
func (m *Manager) work() bool {
	for {
		select {
		case <-m.stopped:
			return false
		default:
		}
		for _, event := range m.events.Take() {
			m.observe(event)
		}
		if len(m.queue) == 0 {
			return true
		}
		t := m.queue[0]
		m.queue = m.queue[1:]
		delete(m.queued, t)
		delete(m.refused, t)
		if t.job.run(t) != nil {
			m.refused[t] = true
		}
	}
}

func (m *Manager) observe(event api.Event) {
	if r := event.Resource; r == api.SCCs || r == api.ServiceAccounts || r == api.Namespaces {
		for t := range m.refused {
			m.enqueue(t)
		}
	}
	for _, observe := range m.controllers {
		observe(event)
	}
}

func (m *Manager) enqueue(t task) {
	if !m.queued[t] {
		m.queued[t] = true
		m.queue = append(m.queue, t)
	}
}

// enqueueAfter does nothing if the task is already waiting for its time.
func (m *Manager) enqueueAfter(delay time.Duration, t task) {
	if m.timers[t] == nil {
		m.timers[t] = time.AfterFunc(delay, func() {
			select {
			case m.due <- t:
			case <-m.stopped:
			}
		})
	}
}

// enqueueOwner queues the controller of the event's object, if it is of the given resource.
func (m *Manager) enqueueOwner(j *job, r *api.Resource, event api.Event) {
	for _, object := range []api.Object{event.Old, event.Object} {
		if kind, name, _ := object.Controller(); kind == r.Kind {
			m.enqueue(task{job: j, namespace: object.Namespace(), name: name})
		}
	}
}

// jobOn makes a job that runs on an object as it then is, unless it has gone.
func (m *Manager) jobOn(r *api.Resource, run func(api.Object) error) *job {
	return &job{func(t task) error {
		if object := m.store.Get(r, t.namespace, t.name); object != nil {
			return run(object)
		}
		return nil
	}}
}

func (m *Manager) update(r *api.Resource, object api.Object, change func(api.Object)) error {
	_, err := m.client.Update(r, object.Namespace(), object.Name(), change)
	return unlessGone(err)
}

func (m *Manager) updateStatus(r *api.Resource, object api.Object, change func(api.Object)) error {
	_, err := m.client.UpdateStatus(r, object.Namespace(), object.Name(), change)
	return unlessGone(err)
}

func (m *Manager) delete(r *api.Resource, object api.Object) error {
	return unlessGone(m.client.Delete(r, object.Namespace(), object.Name(), api.DeleteOptions{UID: object.UID()}))
}

func unlessGone(err error) error {
	if api.IsNotFound(err) {
		return nil
	}
	return err
}
