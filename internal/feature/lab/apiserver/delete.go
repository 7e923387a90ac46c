package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// DeleteOptions qualifies a deletion. There is no resourceVersion precondition: 1.9 has none.
type DeleteOptions struct {
	Now          bool   // remove a pod without waiting for its kubelet
	GraceSeconds int    // zero is the pod's own grace period
	UID          string // refuse unless the object has this uid
	Orphan       bool   // let dependents live on without their owner
}

// Delete removes an object. A running pod and a namespace with content are only
// marked, and stay until their kubelet or controller has finished with them.
func (c *Client) Delete(r *Resource, namespace, name string, options DeleteOptions) error {
	_, err := c.delete(r, namespace, name, "delete", options)
	return err
}

func (c *Client) delete(r *Resource, namespace, name, verb string, options DeleteOptions) (Object, error) {
	if r.computed {
		return c.deleteInView(r, namespace, name, options)
	}
	for {
		old := c.store.Get(r, namespace, name)
		if old == nil {
			return nil, notFound(r, name)
		}
		if err := errors.Join(checkUID(r, old, options.UID), c.admitDeletion(r, old)); err != nil {
			return nil, err
		}
		event := Event{Type: Deleted, Resource: r, Object: old.Clone(), Old: old, User: c.user, Verb: verb}
		switch {
		case r == Pods && len(old.Strings("metadata", "finalizers")) > 0:
			event.Type = Modified
			event.Object.Set(Timestamp(time.Now().Add(time.Duration(options.GraceSeconds)*time.Second)), "metadata", "deletionTimestamp")
		case r == Pods && !options.Now && old.Str("spec", "nodeName") != "" && !old.Finished():
			grace := options.GraceSeconds
			if grace == 0 {
				grace = old.Int("spec", "terminationGracePeriodSeconds")
			}
			if grace > 0 {
				event.Type = Modified
				event.Object.Set(Timestamp(time.Now().Add(time.Duration(grace)*time.Second)), "metadata", "deletionTimestamp")
				event.Object.Set(grace, "metadata", "deletionGracePeriodSeconds")
			}
		case r == Namespaces && !options.Now:
			event.Type = Modified
			event.Object.Set(Timestamp(time.Now()), "metadata", "deletionTimestamp")
			event.Object.Set("Terminating", "status", "phase")
		case options.Orphan:
			c.orphanDependents(old.UID())
		}
		if event.Type == Modified && old.Terminating() {
			return old, nil
		}
		if err := c.store.commit(event, c.release); !errors.Is(err, errChanged) {
			return event.Object, err
		}
	}
}

func (c *Client) orphanDependents(uid string) {
	for _, r := range resources {
		for _, dependent := range c.store.Owned(r, uid) {
			// The only failure is a dependent that has gone meanwhile.
			_, _ = c.Update(r, dependent.Namespace(), dependent.Name(), func(object Object) {
				owners := slices.DeleteFunc(object.List("metadata", "ownerReferences"), func(owner Object) bool { return owner.Str("uid") == uid })
				object.Set(owners, "metadata", "ownerReferences")
			})
		}
	}
}

// Evict deletes a pod if its disruption budget allows. As in 1.9, the budget is
// asked even about a pod that is pending, finished or already on its way out.
func (c *Client) Evict(namespace, name string, options DeleteOptions) error {
	c.store.admissions.Lock()
	defer c.store.admissions.Unlock()
	pod := c.store.Get(Pods, namespace, name)
	if pod == nil {
		return notFound(Pods, name)
	}
	budgets := c.store.BudgetsOf(pod)
	if len(budgets) > 1 {
		return &StatusError{Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."}
	}
	if len(budgets) == 1 {
		if err := c.spend(budgets[0], name); err != nil {
			return err
		}
	}
	_, err := c.delete(Pods, namespace, name, "evict", options)
	return err
}

// BudgetsOf returns the disruption budgets that cover a pod. An empty selector covers none.
func (s *Store) BudgetsOf(pod Object) []Object {
	return slices.DeleteFunc(s.List(DisruptionBudgets, pod.Namespace()), func(budget Object) bool {
		selector, err := ParseSelector(budget.Map("spec", "selector"))
		return err != nil || selector.Empty() || !selector.Matches(pod.LabelSet())
	})
}

func (c *Client) spend(budget Object, pod string) error {
	r := DisruptionBudgets
	_, err := c.update(r, r.Versions[0], budget.Namespace(), budget.Name(), "status", func(budget Object) (Object, error) {
		status := budget.Map("status")
		if status.Int("observedGeneration") < budget.Int("metadata", "generation") {
			return nil, budgetRefusal("The disruption budget %s is still being processed by the server.", budget.Name())
		}
		if status.Int("disruptionsAllowed") <= 0 {
			return nil, budgetRefusal("The disruption budget %s needs %d healthy pods and has %d currently",
				budget.Name(), status.Int("desiredHealthy"), status.Int("currentHealthy"))
		}
		budget = budget.Clone()
		budget.Set(status.Int("disruptionsAllowed")-1, "status", "disruptionsAllowed")
		budget.Set(Timestamp(time.Now()), "status", "disruptedPods", pod)
		return budget, nil
	})
	return err
}

func budgetRefusal(format string, args ...any) error {
	cause := Object{"reason": "DisruptionBudget", "message": fmt.Sprintf(format, args...)}
	return &StatusError{http.StatusTooManyRequests, "TooManyRequests",
		"Cannot evict pod as it would violate the pod's disruption budget.", Object{"causes": []Object{cause}}}
}
